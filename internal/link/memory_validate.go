package link

import (
	"context"
	"slices"
	"time"

	"github.com/hoptrail/hoptrail/internal/eval"
	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/train"
)

// memoryExam returns as many of the validation facts as the length of training can afford to rank again and again.
func memoryExam(g *graph.Graph, valid []graph.Fact, s train.Settings) exam {
	const scoresASecond, scoresAStep, least, most = 3e5, 2e4, 24, 4000
	scores := scoresASecond * s.Left().Seconds() * float64(s.Workers())
	if s.Steps > 0 {
		scores = scoresAStep * float64(s.Steps)
	}
	n := min(max(int(scores)/g.NumEntities(), least), most, len(valid))
	return newExam(g, valid[:n], valid)
}

// validate returns the filtered MRR of the memory alone.
func (t *memoryTrainer) validate(ctx context.Context) float64 {
	defer func(began time.Time) { t.validating = time.Since(began) }(time.Now())
	t.freeze()
	model, ranks := &Model{graph: t.deck.graph, memory: t.Memory, fitted: fitted{MemoryShare: 1}}, make([][]float64, len(t.exam.queries))
	_ = model.each(ctx, t.exam.queries, func(i int, s *scorer) { // the caller sees for itself that ctx has ended
		for _, answer := range t.exam.answers[i] {
			ranks[i] = append(ranks[i], s.rank(answer, t.exam.truths[i]))
		}
	})
	var metrics eval.LinkMetrics
	for _, rank := range slices.Concat(ranks...) {
		metrics.Add(rank)
	}
	return metrics.MRR
}

// memoryTrusts are the network's parts in a prediction that validation chooses among; without any, it is the first.
var memoryTrusts = []float32{0.3, 0.5, 0.15, 0.75, 1, 0.05}

// fitTrust chooses the network's part in a prediction, among those that there is time to try.
func (t *memoryTrainer) fitTrust(ctx context.Context) {
	chosen, best := memoryTrusts[0], 0.0
	for _, t.network.Trust = range memoryTrusts {
		if score := t.validate(ctx); ctx.Err() == nil && score > best {
			chosen, best = t.network.Trust, score
		}
	}
	t.network.Trust = chosen
}
