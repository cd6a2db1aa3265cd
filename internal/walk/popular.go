package walk

import (
	"iter"
	"slices"
	"sync"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// popularSize is how many of a step's most frequent targets are always candidates.
const popularSize = 96

// popularTargets lists, for each step, the entities that it most often leads to.
func popularTargets(g *graph.Graph) [][]graph.Entity {
	// An entry is a count above an inverted entity, so that ties favour the earlier entity.
	entries := make([][]uint64, 2*g.NumRelations())
	least := make([]uint32, len(entries))
	trim := func(step graph.Step) {
		slices.Sort(entries[step])
		if extra := len(entries[step]) - popularSize; extra > 0 {
			entries[step] = slices.Delete(entries[step], 0, extra)
			least[step] = uint32(entries[step][0] >> 32)
		}
	}
	for e := range graph.Entity(g.NumEntities()) {
		steps, bounds := g.Slots(e)
		for i, back := range steps {
			if step, n := back^1, bounds[i+1]-bounds[i]; n > least[step] {
				entries[step] = append(entries[step], uint64(n)<<32|uint64(^uint32(e)))
				if len(entries[step]) == 2*popularSize {
					trim(step)
				}
			}
		}
	}
	popular := make([][]graph.Entity, len(entries))
	for step := range entries {
		trim(graph.Step(step))
		for _, entry := range slices.Backward(entries[step]) {
			popular[step] = append(popular[step], graph.Entity(^uint32(entry)))
		}
	}
	return popular
}

// Terrain is a graph with what all walks on it share.
type Terrain struct {
	graph   *graph.Graph
	popular func() [][]graph.Entity
}

// NewTerrain returns at once; the first walk scans the graph's slots.
func NewTerrain(g *graph.Graph) *Terrain {
	return &Terrain{g, sync.OnceValue(func() [][]graph.Entity { return popularTargets(g) })}
}

// popular yields up to n of a step's most frequent targets, without those that owe it to a hidden fact.
func (w *Walker) popular(step graph.Step, n int) iter.Seq[graph.Entity] {
	return func(yield func(graph.Entity) bool) {
		all := w.terrain.popular()[step]
		for _, e := range all[:min(n, len(all))] {
			if s := w.slots(e); (s == &w.plain || s.follow(step^1) != nil) && !yield(e) {
				return
			}
		}
	}
}
