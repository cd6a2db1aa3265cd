package train

import (
	"context"
	"math"
	"slices"
	"time"
)

// checks remembers the latest validation.
type checks struct {
	step int
	done float64
	at   time.Time
}

func (r *run) validationDue() bool {
	due := r.state.Step-r.checks.step >= r.CheckEvery || r.state.Done-r.checks.done >= 0.1 && r.clock.windTo == 0
	return due && (r.clock.fixed || time.Since(r.checks.at) >= 7*r.clock.validating && r.state.Done < 0.97)
}

// validate adds a point to the curve and keeps the weights if they are the best. Later weights win a tie.
func (r *run) validate(ctx context.Context) {
	began, report := time.Now(), &r.state.Report
	point := Point{Step: r.state.Updates, Seconds: report.Seconds, Loss: r.state.Loss}
	if r.Validate != nil {
		point.Score = r.Validate(ctx)
	}
	r.checks = checks{r.state.Step, r.state.Done, time.Now()}
	if ctx.Err() != nil || math.IsNaN(point.Score) || math.IsInf(point.Score, 0) {
		return
	}
	if r.Watch != nil {
		point.Values = r.Watch()
	}
	report.Curve = append(report.Curve, point)
	if r.Validate == nil {
		return
	}
	r.state.Stalls++
	if r.best == nil || point.Score > r.state.Peak+r.MinGain {
		r.state.Stalls = 0
	}
	if r.best == nil || point.Score > r.state.Peak {
		r.state.Peak = point.Score
	}
	if point.Score >= r.state.Peak-r.Noise {
		report.Best = point.Score
		r.keepBest()
	}
	if r.Patience > 0 && r.state.Stalls >= r.Patience {
		r.clock.windDown(r.state.Step, r.state.Done)
	}
	r.clock.validating = time.Since(began)
}

// validateLast scores the final weights; after an interrupt, only if that is quick.
func (r *run) validateLast(ctx context.Context) {
	if r.state.Step == r.checks.step {
		return
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	r.validate(ctx)
}

func (r *run) keepBest() {
	for i, p := range r.Params.All {
		if i == len(r.best) {
			r.best = append(r.best, slices.Clone(p.Data))
		}
		copy(r.best[i], p.Data)
	}
}

func (r *run) restoreBest() {
	for i, weights := range r.best {
		copy(r.Params.All[i].Data, weights)
	}
}
