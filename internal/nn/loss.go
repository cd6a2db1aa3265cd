package nn

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// MarginalLoss returns -log Σ weights[i]·softmax(scores)[i], and adds its gradient to dst. Some weight must be
// positive. With a single weight of 1 it is cross-entropy.
func (t *Tape) MarginalLoss(dst, scores, weights []float32) float64 {
	all, wanted := t.Floats(len(scores)), t.Floats(len(scores))
	for i, weight := range weights {
		wanted[i] = float32(math.Inf(-1))
		if weight > 0 {
			wanted[i] = scores[i] + float32(math.Log(float64(weight)))
		}
	}
	loss := kernel.Softmax(all, scores) - kernel.Softmax(wanted, wanted)
	kernel.Add(dst, dst, all)
	kernel.Axpy(dst, -1, wanted)
	return float64(loss)
}

// Softmax sets dst = softmax(scores) and returns log Σ exp(scores). It is not recorded: losses use it.
func Softmax(dst, scores []float32) float32 { return kernel.Softmax(dst, scores) }
