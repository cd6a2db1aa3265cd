package walk

import (
	"iter"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// popularSize of a step's most frequent targets are always candidates.
const popularSize = graph.BusiestKept

// ShareWithMore estimates how many of the entities that step leads from n times or more have more
// than n such facts. It is 1 where n is 0 or large.
func ShareWithMore(g *graph.Graph, step graph.Step, n int) float64 {
	if n == 0 || n >= graph.SizesCounted {
		return 1
	}
	ofSize, more := g.SlotSizes(step), 0.5 // half a case either way, for want of data
	for _, count := range ofSize[n+1:] {
		more += float64(count)
	}
	return more / (more + 0.5 + float64(ofSize[n]))
}

// popular yields up to n of a step's most frequent targets, without those that owe it to a hidden fact.
func (w *Walker) popular(step graph.Step, n int) iter.Seq[graph.Entity] {
	return func(yield func(graph.Entity) bool) {
		busiest := w.graph.Busiest(step ^ 1)
		for _, e := range busiest[:min(n, len(busiest))] {
			if s := w.slots(e); (s == &w.plain || s.follow(step^1) != nil) && !yield(e) {
				return
			}
		}
	}
}
