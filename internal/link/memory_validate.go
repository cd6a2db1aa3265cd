package link

import (
	"context"
	"slices"
	"time"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/train"
)

// validator returns a function for the filtered MRR on as many validation facts as the length of training allows.
func (t *memoryTrainer) validator(s train.Settings) func(context.Context) float64 {
	const scoresASecond, scoresAStep, least, most = 2e5, 2e3, 32, 4000
	g, scores := t.deck.graph, scoresASecond*time.Until(s.Deadline).Seconds()*float64(s.Workers())
	if s.Steps > 0 || s.Deadline.IsZero() {
		scores = scoresAStep * float64(s.Steps)
	}
	return t.validatorOf(min(max(int(scores)/g.NumEntities(), least), most, len(t.valid)), s.Workers())
}

func (t *memoryTrainer) validatorOf(n, threads int) func(context.Context) float64 {
	g := t.deck.graph
	others := map[[2]int32][]graph.Entity{}
	for _, f := range slices.Concat(t.valid, zzKnown) {
		for _, q := range [][3]int32{{f.Head, 2 * f.Relation, f.Tail}, {f.Tail, 2*f.Relation + 1, f.Head}} {
			others[[2]int32{q[0], q[1]}] = append(others[[2]int32{q[0], q[1]}], q[2])
		}
	}
	var from, steps, answers []int32
	for i := range n {
		f := t.valid[i*len(t.valid)/n]
		from, steps, answers = append(from, f.Head, f.Tail), append(steps, 2*f.Relation, 2*f.Relation+1), append(answers, f.Tail, f.Head)
	}
	batch, width := min(max(1<<24/g.NumEntities(), 8), 96), g.NumEntities()
	return func(context.Context) float64 {
		t.freeze()
		ranks, rows := make([]float64, len(from)), make([][]float32, threads)
		kernel.Parallel(threads, (len(from)+batch-1)/batch, func(worker, b int) {
			first, last := b*batch, min((b+1)*batch, len(from))
			rows[worker] = slices.Grow(rows[worker][:0], batch*width)[:batch*width]
			t.Score(rows[worker], from[first:last], steps[first:last])
			for i := first; i < last; i++ {
				row := rows[worker][(i-first)*width:][:width]
				gold := row[answers[i]]
				for _, e := range slices.Concat(g.Follow(from[i], steps[i]), others[[2]int32{from[i], steps[i]}]) {
					memoryUnknown(row[e : e+1])
				}
				ranks[i] = 1
				for _, score := range row {
					if !(score < gold) {
						ranks[i]++
					}
				}
			}
		})
		var sum float64
		for _, rank := range ranks {
			sum += 1 / rank
		}
		return sum / float64(len(ranks))
	}
}

var zzKnown []graph.Fact
