package link

import (
	"context"
	"slices"
	"time"

	"github.com/hoptrail/hoptrail/internal/eval"
)

// shares are the memory's weights that validation chooses among.
var shares = []float32{0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8}

// fit chooses the blend and the calibration on the validation facts that there is time for, and
// returns the score there.
func (t *trainer) fit(ctx context.Context) eval.LinkMetrics {
	ctx, cancel := t.lastCall(ctx)
	defer cancel()
	x, tried := t.exam(len(t.valid)), shares
	t.MorePerKnown = t.morePerKnown(x)
	switch {
	case t.memory == nil:
		tried = shares[:1]
	case t.walker == nil:
		tried = []float32{1}
	}
	t.MemoryShare = tried[len(tried)-1]
	const most = 8000
	x = x.sample(most)
	x = x.filter(func(i int) bool { return t.check(x.queries[i]) == nil })
	trials := make([][]trial, len(tried))
	for k := range trials {
		trials[k] = make([]trial, len(x.queries))
	}
	_ = t.each(ctx, x.queries, func(i int, s *scorer) { // what is done by the deadline will do
		for k, share := range tried {
			s.blend(share)
			trials[k][i] = s.try(x.answers[i], x.truths[i])
		}
	})

	best, calibrations := chooseBlend(x, trials)
	t.MemoryShare, t.Alone, t.Blended = tried[best], calibrations[0], calibrations[best]
	return sumUp(x, trials[best]).Both
}

// chooseBlend returns the blend that ranks best, and the calibration of each. A blend pays for any clear rise in the
// squared error of its probabilities: a large share of a barely trained memory keeps the walker's order, and so can
// win by chance, but flattens them past mending.
func chooseBlend(x exam, trials [][]trial) (best int, calibrations []eval.Calibration) {
	const tolerated = 0.01
	var errs, merits []float64
	for k := range trials {
		calibrations = append(calibrations, calibrate(x, trials[k]))
		errs = append(errs, squaredError(trials[k], calibrations[k]))
		merits = append(merits, sumUp(x, trials[k]).Both.MRR-max(errs[k]-errs[0]-tolerated, 0))
	}
	return slices.Index(merits, slices.Max(merits)), calibrations
}

// squaredError is the Brier score of the top predictions.
func squaredError(trials []trial, c eval.Calibration) float64 {
	var sum, n float64
	for _, t := range trials {
		if len(t.best) == 0 {
			continue
		}
		miss := c.Apply(t.best[0].Probability)
		if t.best[0].Right {
			miss = 1 - miss
		}
		sum, n = sum+miss*miss, n+1
	}
	return sum / max(n, 1)
}

// calibrate fits each query's first few predictions, as the top ones alone would say nothing of low probabilities.
// The top one, which people act on, weighs as much as the others together.
func calibrate(x exam, trials []trial) eval.Calibration {
	var guesses []eval.Guess
	scored := 0
	for i, t := range trials {
		scored += min(len(t.best), 1)
		for rank, outcome := range t.best {
			guess := eval.Guess{Outcome: outcome, Accompanied: outcome.Right && len(x.truths[i]) > 1, Weight: 1}
			if rank == 0 {
				guess.Weight = max(len(t.best)-1, 1)
			}
			guesses = append(guesses, guess)
		}
	}
	c := eval.Calibrate(eval.WithoutUnlisted(guesses))
	c.Withheld = 1 / float64(scored+2) // the rule of succession: with no validation, nothing is likelier than not
	return c
}

// lastCall returns a context that ends at the deadline or, after an interrupt, within a second.
func (t *trainer) lastCall(ctx context.Context) (context.Context, context.CancelFunc) {
	const least = 100 * time.Millisecond // without any validation there would be no calibration
	if ctx.Err() != nil {
		return context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	}
	return context.WithTimeout(ctx, max(time.Until(t.settings.Deadline), least))
}

// morePerKnown compares the held-out answers beyond each query's first with those in the graph.
func (t *trainer) morePerKnown(x exam) float64 {
	more, known := 0, 1
	for i, q := range x.queries {
		more, known = more+len(x.truths[i])-1, known+len(t.graph.Follow(q.Source, q.Step))
	}
	return float64(more) / float64(known)
}
