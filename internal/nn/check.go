package nn

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// CheckGradients compares a loss's gradients with central differences, at a sample of each parameter's weights.
// loss computes on the tape and adds to the gradients of its outputs; CheckGradients calls Backward.
func CheckGradients(ps *Params, loss func(t *Tape) float64) error {
	const samples = 12
	evaluate := func(t *Tape) float64 {
		t.Reset()
		t.Seed(1, 1)
		return loss(t)
	}
	analytic, probe, rng := NewTape(true), NewTape(true), rand.New(rand.NewPCG(1, 1))
	analytic.Precision, probe.Precision = kernel.Float32, kernel.Float32
	scale := math.Abs(evaluate(analytic))
	analytic.Backward()
	for _, p := range ps.All {
		gradient := analytic.gradientOf(p).data
		for _, i := range rng.Perm(len(p.Data))[:min(samples, len(p.Data))] {
			var numeric float64
			agrees, weight := false, p.Data[i]
			for _, step := range []float32{1e-2, 2e-3, 4e-4} { // a shorter step avoids a kink
				p.Data[i] = weight + step
				above := evaluate(probe)
				p.Data[i] = weight - step
				numeric = (above - evaluate(probe)) / float64(2*step)
				p.Data[i] = weight
				rounding := 2e-7 * (1 + scale) / float64(step)
				if agrees = math.Abs(numeric-float64(gradient[i])) <= 0.02*math.Abs(numeric)+rounding; agrees {
					break
				}
			}
			if !agrees {
				return fmt.Errorf("%s[%d]: the gradient is %g, finite differences give %g", p.Name, i, gradient[i], numeric)
			}
		}
	}
	return nil
}

// Probe is a loss for CheckGradients: a fixed, uneven weighting of y's elements.
func Probe(t *Tape, y *Tensor) (loss float64) {
	dy := t.Grad(y)
	for i, value := range y.Data {
		weight := math.Sin(float64(3*i + 1))
		loss += weight * float64(value)
		dy.Data[i] += float32(weight)
	}
	return loss
}
