package graph

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/hoptrail/hoptrail/internal/flat"
)

// adjacencyWriter fills an adjacency one entity at a time.
type adjacencyWriter struct {
	adjacency
	runs    []run // by hash
	scratch []Step
}

// run is where the latest steps with this hash start.
type run struct{ hash, at uint32 }

// maxSharedRuns keeps the table of runs in the cache.
const maxSharedRuns = 1 << 16

func newAdjacencyWriter(entities, relations, mostSlots, mostTargets int) *adjacencyWriter {
	return &adjacencyWriter{runs: make([]run, min(1<<bits.Len(uint(4*entities)), maxSharedRuns)), adjacency: adjacency{
		firstSlot: make([]uint32, 1, entities+1),
		firstStep: make([]uint32, 0, entities),
		steps:     make([]Step, 0, mostSlots),
		bounds:    make([]uint32, 1, mostSlots+1),
		targets:   make([]Entity, 0, mostTargets),
		counts:    make([]uint32, relations),
	}}
}

func (w *adjacencyWriter) finish() adjacency {
	a := w.adjacency
	a.census = sync.OnceValue(a.takeCensus)
	return a
}

func (w *adjacencyWriter) addEntity(sorted []edge) {
	w.scratch = w.scratch[:0]
	for i, e := range sorted {
		w.targets = append(w.targets, Entity(uint32(e)))
		if i+1 == len(sorted) || sorted[i+1]>>32 != e>>32 {
			w.scratch = append(w.scratch, Step(e>>32))
			w.bounds = append(w.bounds, uint32(len(w.targets)))
		}
	}
	w.endEntity(w.scratch)
}

func (w *adjacencyWriter) copyEntity(from *adjacency, e Entity) {
	steps, bounds := from.Slots(e)
	shift := uint32(len(w.targets)) - bounds[0]
	w.targets = append(w.targets, from.targets[bounds[0]:bounds[len(steps)]]...)
	shifted := w.bounds
	for _, bound := range bounds[1:] {
		shifted = append(shifted, bound+shift)
	}
	w.bounds = shifted
	w.endEntity(steps)
}

// endEntity records the steps of the slots that were just written.
func (w *adjacencyWriter) endEntity(steps []Step) {
	bounds := w.bounds[len(w.bounds)-1-len(steps):]
	for i, step := range steps {
		w.counts[step>>1] += (bounds[i+1] - bounds[i]) * uint32(^step&1) // forwards only
	}
	w.firstSlot = append(w.firstSlot, uint32(len(w.bounds)-1))
	w.firstStep = append(w.firstStep, w.share(steps))
}

// share returns where steps lie in w.steps, adding them unless an earlier entity had the same.
func (w *adjacencyWriter) share(steps []Step) uint32 {
	hash := xxhash.Sum64(flat.Bytes(steps))
	r := &w.runs[hash&uint64(len(w.runs)-1)]
	if r.hash != uint32(hash>>32) || !slices.Equal(w.steps[r.at:min(int(r.at)+len(steps), len(w.steps))], steps) {
		*r = run{uint32(hash >> 32), uint32(len(w.steps))}
		w.steps = append(w.steps, steps...)
	}
	return r.at
}
