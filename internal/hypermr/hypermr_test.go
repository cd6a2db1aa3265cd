package hypermr

import (
	"slices"
	"testing"

	"github.com/hoptrail/hoptrail/internal/kernel"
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
		New(ps, Config{Width: 4, Heads: 1, Stages: 3, Depth: 1, Feed: 1, Geometry: manifold.Poincare, Curvature: curvature}, 2, 2).Hasten()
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

func TestACopierCarriesItsColumnsToBothHalvesOfTheOutput(t *testing.T) {
	const width, choices = 256, 20
	ps, tape := nn.NewParams(2), nn.NewTape(false)
	words := ps.Normal("words", choices+3, width, 0.03)
	n := New(ps, Config{Width: width, Heads: 4, Stages: 3, Depth: 2, Feed: 1, Geometry: manifold.Poincare, Curvature: PerStage}, width, 3*width)
	n.StartAsCopier(2*width, width)
	closer := 0
	for end := range int32(choices) {
		question := Hyperedges{tape.Embed(words, []int32{choices}), nn.Segments{0, 1}}
		walk := Hyperedges{tape.Reshape(tape.Embed(words, []int32{choices + 1, choices + 2, end}), 3*width), nn.Segments{0, 1}}
		for half := range slices.Chunk(n.Forward(tape, question, walk, nil).Joint.Data, width) {
			for other := range choices {
				if kernel.Dot(half, words.Row(other)) > kernel.Dot(half, words.Row(int(end))) {
					closer++
				}
			}
		}
	}
	if byChance := choices * (choices - 1); closer > byChance/4 {
		t.Errorf("%d other words are closer to an output than its walk's end, where chance gives %d", closer, byChance)
	}
}
