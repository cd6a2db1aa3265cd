package link

import (
	"context"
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

	best := 0
	for k := range tried {
		if sumUp(x, trials[k]).Both.MRR > sumUp(x, trials[best]).Both.MRR {
			best = k
		}
	}
	t.MemoryShare = tried[best]
	t.Alone, t.Blended = calibrate(trials[0]), calibrate(trials[best])
	return sumUp(x, trials[best]).Both
}

// calibrate fits all the outcomes: the top ones alone would say nothing of low probabilities.
func calibrate(trials []trial) eval.Calibration {
	var outcomes []eval.Outcome
	for _, t := range trials {
		outcomes = append(outcomes, t.best...)
	}
	return eval.Calibrate(outcomes)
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
