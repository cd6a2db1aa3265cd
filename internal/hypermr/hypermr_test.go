package hypermr

import (
	"testing"

	"github.com/hoptrail/hoptrail/internal/manifold"
	"github.com/hoptrail/hoptrail/internal/nn"
)

func TestGradientsInEveryGeometry(t *testing.T) {
	for _, geometry := range []manifold.Geometry{manifold.Poincare, manifold.Hyperboloid, manifold.Euclidean} {
		ps := nn.NewParams(4)
		q, k := ps.Normal("q", 5, 6, 0.3), ps.Normal("k", 4, 3, 0.3)
		n := New(ps, Config{Width: 8, Heads: 2, Stages: 2, Depth: 1, Feed: 1, Dropout: 0.1, Geometry: geometry, Curvature: PerStage}, 6, 3)
		err := nn.CheckGradients(ps, func(t *nn.Tape) float64 {
			out := n.Forward(t, Hyperedges{t.Use(q), nn.Segments{0, 2, 5}}, Hyperedges{t.Use(k), nn.Segments{0, 3, 4}}, nil)
			return nn.Probe(t, out.Joint) + nn.Probe(t, out.Knowledge)
		})
		if err != nil {
			t.Errorf("%s: %v", geometry, err)
		}
	}
}

func TestCurvatureSettingsDecideWhatIsTrained(t *testing.T) {
	for curvature, want := range map[Curvature]int{Fixed: 0, Shared: 1, PerStage: 4} {
		ps := nn.NewParams(1)
		New(ps, Config{Width: 4, Heads: 1, Stages: 3, Depth: 1, Feed: 1, Geometry: manifold.Poincare, Curvature: curvature}, 2, 2)
		trained := 0
		for _, p := range ps.All {
			if len(p.Data) == 1 && p.Rate > 0 {
				trained++
			}
		}
		if trained != want {
			t.Errorf("%s trains %d curvatures, want %d", curvature, trained, want)
		}
	}
}
