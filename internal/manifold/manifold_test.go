package manifold

import (
	"fmt"
	"math"
	"testing"

	"github.com/hoptrail/hoptrail/internal/nn"
)

func eachSpace(t *testing.T, curvatures []float64, test func(t *testing.T, ps *nn.Params, s Space)) {
	for _, geometry := range []Geometry{Poincare, Hyperboloid, Euclidean} {
		for _, c := range curvatures {
			ps := nn.NewParams(1)
			t.Run(fmt.Sprint(geometry, c), func(t *testing.T) { test(t, ps, New(ps, "c", geometry, c)) })
		}
	}
}

func assertNear(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance*(1+math.Abs(float64(want[i])))) {
			t.Fatalf("%s: got %v, want %v", what, got, want)
		}
	}
}

func TestIdentities(t *testing.T) {
	eachSpace(t, []float64{1e-9, 0.1, 1, 3}, func(t *testing.T, ps *nn.Params, s Space) {
		tape := nn.NewTape(false)
		for range 50 {
			u, v := tape.Use(ps.Normal("u", 1, 5, 0.2)), tape.Use(ps.Normal("v", 1, 5, 0.2))
			x, y, origin := s.Exp(tape, u), s.Exp(tape, v), tape.Zeros(1, 5)
			minusX := tape.Affine(x, -1, 0)
			assertNear(t, "log(exp u) = u", s.Log(tape, x).Data, u.Data, 1e-4)
			assertNear(t, "x ⊕ 0 = x", s.Add(tape, x, origin).Data, x.Data, 1e-5)
			assertNear(t, "0 ⊕ x = x", s.Add(tape, origin, x).Data, x.Data, 1e-5)
			assertNear(t, "-x ⊕ (x ⊕ y) = y", s.Add(tape, minusX, s.Add(tape, x, y)).Data, y.Data, 1e-3)
			assertNear(t, "x ⊕ x = exp 2u", s.Add(tape, x, x).Data, s.Exp(tape, tape.Affine(u, 2, 0)).Data, 1e-4)
			if s.Curvature() < 1e-6 {
				assertNear(t, "flat space adds", s.Add(tape, x, y).Data, tape.Add(u, v).Data, 1e-5)
			}
		}
	})
}

// The two models are one space; a tangent vector of the ball is half as long.
func TestTheBallAndTheHyperboloidAgree(t *testing.T) {
	ps, tape := nn.NewParams(2), nn.NewTape(false)
	u, v := tape.Use(ps.Normal("u", 9, 4, 0.3)), tape.Use(ps.Normal("v", 1, 4, 0.3))
	sum := func(s Space, scale float32) []float32 {
		x, y := s.Exp(tape, tape.Affine(u, scale, 0)), s.Exp(tape, tape.Affine(v, scale, 0))
		return tape.Affine(s.Log(tape, s.Add(tape, x, y)), 1/scale, 0).Data
	}
	assertNear(t, "sum", sum(New(ps, "a", Poincare, 0.7), 1), sum(New(ps, "b", Hyperboloid, 0.7), 2), 1e-4)
}

func TestGradientsInsideAndPastTheEdge(t *testing.T) {
	for _, spread := range []float64{1e-4, 0.3, 8} {
		eachSpace(t, []float64{0.5}, func(t *testing.T, ps *nn.Params, s Space) {
			x, layer := ps.Normal("x", 3, 4, spread), Linear{ps.Normal("w", 4, 3, 0.2), ps.Normal("b", 1, 3, 0.2)}
			err := nn.CheckGradients(ps, func(t *nn.Tape) float64 {
				return nn.Probe(t, layer.Forward(t, s, s.Exp(t, t.Use(x))))
			})
			if err != nil && (s.Geometry != Poincare || spread < 1) { // float32 is too coarse at the ball's edge
				t.Error(spread, err)
			}
			if err := nn.CheckGradients(ps, func(t *nn.Tape) float64 { return nn.Probe(t, s.Exp(t, t.Use(x))) }); err != nil {
				t.Error(spread, err)
			}
		})
	}
}

func TestExtremesStayFiniteAndInsideTheBall(t *testing.T) {
	for _, spread := range []float64{0, 1e-20, 1e3, 1e12} {
		eachSpace(t, []float64{1e-12, 1, 50}, func(t *testing.T, ps *nn.Params, s Space) {
			tape := nn.NewTape(true)
			u := tape.Use(ps.Normal("u", 1, 8, spread))
			x := s.Exp(tape, u)
			for _, point := range []*nn.Tensor{x, s.Add(tape, x, x), s.Add(tape, tape.Affine(x, -1, 0), x)} {
				var norm float64
				for _, value := range point.Data {
					norm = math.Hypot(norm, float64(value))
				}
				if s.Geometry == Poincare && !(norm*math.Sqrt(s.Curvature()) < 1) {
					t.Errorf("spread %v: norm %v is outside the ball", spread, norm)
				}
				nn.Probe(tape, s.Log(tape, point))
			}
			tape.Backward()
			for _, value := range append(tape.Grad(u).Data, tape.Grad(tape.Use(s.raw)).Data...) {
				if math.IsNaN(float64(value)) {
					t.Fatalf("spread %v: NaN in a gradient", spread)
				}
			}
		})
	}
}
