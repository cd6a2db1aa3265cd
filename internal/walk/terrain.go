package walk

import (
	"iter"
	"slices"
	"sync"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// Terrain is a graph with what all walks on it share. It is safe for concurrent use.
type Terrain struct {
	graph   *graph.Graph
	surveys func() []survey // by step
}

// NewTerrain returns at once; its first use scans the graph's slots.
func NewTerrain(g *graph.Graph) *Terrain {
	return &Terrain{g, sync.OnceValue(func() []survey { return surveySteps(g) })}
}

const (
	popularSize = 96 // of a step's most frequent targets are always candidates
	sizesKept   = 8
)

// survey sums up the slots of one step.
type survey struct {
	// largest has the largest slots, each as its size above its inverted entity, so that ties favour
	// the earlier entity. A slot must exceed least to join them.
	largest []uint64
	least   uint32
	ofSize  [sizesKept + 1]uint32 // the last counts the larger ones too
}

func surveySteps(g *graph.Graph) []survey {
	surveys := make([]survey, 2*g.NumRelations())
	for e := range graph.Entity(g.NumEntities()) {
		steps, bounds := g.Slots(e)
		for i, step := range steps {
			s, size := &surveys[step], bounds[i+1]-bounds[i]
			if s.ofSize[min(size, sizesKept)]++; size <= s.least {
				continue
			}
			if s.largest = append(s.largest, uint64(size)<<32|uint64(^uint32(e))); len(s.largest) == 2*popularSize {
				s.trim()
			}
		}
	}
	for i := range surveys {
		surveys[i].trim()
	}
	return surveys
}

func (s *survey) trim() {
	slices.Sort(s.largest)
	slices.Reverse(s.largest)
	if len(s.largest) >= popularSize {
		s.largest, s.least = s.largest[:popularSize], uint32(s.largest[popularSize-1]>>32)
	}
}

// ShareWithMore estimates how many of the entities that step leads from n times or more have more
// than n such facts. It is 1 where n is 0 or large.
func (t *Terrain) ShareWithMore(step graph.Step, n int) float64 {
	if n == 0 || n >= sizesKept {
		return 1
	}
	ofSize, more := t.surveys()[step].ofSize, 0.5 // half a case either way, for want of data
	for _, count := range ofSize[n+1:] {
		more += float64(count)
	}
	return more / (more + 0.5 + float64(ofSize[n]))
}

// popular yields up to n of a step's most frequent targets, without those that owe it to a hidden fact.
func (w *Walker) popular(step graph.Step, n int) iter.Seq[graph.Entity] {
	return func(yield func(graph.Entity) bool) {
		largest := w.terrain.surveys()[step^1].largest
		for _, entry := range largest[:min(n, len(largest))] {
			e := graph.Entity(^uint32(entry))
			if s := w.slots(e); (s == &w.plain || s.follow(step^1) != nil) && !yield(e) {
				return
			}
		}
	}
}
