package graph

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/hoptrail/hoptrail/internal/flat"
)

// An edge is a step above its target, so that edges sort into slots.
type edge = uint64

func edgeOf(step Step, to Entity) edge { return uint64(step)<<32 | uint64(to) }

// link returns the adjacency of base plus the added facts. Only the entities that gain a fact
// are sorted, so a small addition to a large graph costs little more than a copy.
func link(base *adjacency, added [][]Fact, entities, relations int) adjacency {
	edges, ends := edgesByEntity(added, entities)
	slots := sortEdges(edges, ends)
	w := adjacencyWriter{runs: map[uint64]uint32{}, adjacency: adjacency{
		firstSlot: make([]uint32, 1, entities+1),
		firstStep: make([]uint32, 0, entities),
		steps:     make([]Step, 0, len(base.steps)+slots),
		bounds:    make([]uint32, 1, 1+len(base.bounds)+slots),
		targets:   make([]Entity, 0, len(base.targets)+len(edges)),
		counts:    make([]uint32, relations),
	}}
	var start uint32
	var merged []edge
	for e, end := range ends {
		own := edges[start:end]
		start = end
		if e < len(base.firstStep) {
			if len(own) == 0 {
				w.copyEntity(base, Entity(e))
				continue
			}
			merged = base.appendEdges(append(merged[:0], own...), Entity(e))
			own = merged
			slices.Sort(own)
		}
		w.addEntity(slices.Compact(own))
	}
	return w.adjacency
}

// edgesByEntity sorts both directions of each fact by the entity they leave. Entity e's end at ends[e].
func edgesByEntity(facts [][]Fact, entities int) (edges []edge, ends []uint32) {
	next := make([]uint32, entities)
	for _, block := range facts {
		for _, f := range block {
			next[f.Head]++
			next[f.Tail]++
		}
	}
	var total uint32
	for e, n := range next {
		next[e] = total
		total += n
	}
	edges = make([]edge, total)
	for _, block := range facts {
		for _, f := range block {
			edges[next[f.Head]] = edgeOf(2*f.Relation, f.Tail)
			next[f.Head]++
			edges[next[f.Tail]] = edgeOf(2*f.Relation+1, f.Head)
			next[f.Tail]++
		}
	}
	return edges, next
}

// sortEdges sorts each entity's edges, on all cores, and returns the number of slots that they make.
func sortEdges(edges []edge, ends []uint32) int {
	const run = 1024 // entities that a worker takes at a time
	var next, slots atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 1+len(ends)/run) {
		workers.Go(func() {
			var found int64
			for to := int(next.Add(run)); to-run < len(ends); to = int(next.Add(run)) {
				for e := to - run; e < min(to, len(ends)); e++ {
					own := edges[:ends[e]]
					if e > 0 {
						own = own[ends[e-1]:]
					}
					slices.Sort(own)
					found += countSteps(own)
				}
			}
			slots.Add(found)
		})
	}
	workers.Wait()
	return int(slots.Load())
}

func countSteps(sorted []edge) (n int64) {
	for i, e := range sorted {
		if i == 0 || sorted[i-1]>>32 != e>>32 {
			n++
		}
	}
	return n
}

func (a *adjacency) appendEdges(dst []edge, e Entity) []edge {
	steps, bounds := a.Slots(e)
	for i, step := range steps {
		for _, to := range a.targets[bounds[i]:bounds[i+1]] {
			dst = append(dst, edgeOf(step, to))
		}
	}
	return dst
}

// adjacencyWriter fills an adjacency one entity at a time.
type adjacencyWriter struct {
	adjacency
	runs    map[uint64]uint32 // where a run of steps with this hash starts
	scratch []Step
}

// maxSharedRuns keeps the table of runs in the cache. Common runs turn up early.
const maxSharedRuns = 1 << 16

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
	for _, bound := range bounds[1:] {
		w.bounds = append(w.bounds, bound+shift)
	}
	w.endEntity(steps)
}

// endEntity records the steps of the slots that were just written.
func (w *adjacencyWriter) endEntity(steps []Step) {
	bounds := w.bounds[len(w.bounds)-1-len(steps):]
	for i, step := range steps {
		if step&1 == 0 {
			w.counts[step>>1] += bounds[i+1] - bounds[i]
		}
	}
	w.firstSlot = append(w.firstSlot, uint32(len(w.bounds)-1))
	w.firstStep = append(w.firstStep, w.share(steps))
}

// share returns where steps lie in w.steps, adding them unless an earlier entity had the same.
func (w *adjacencyWriter) share(steps []Step) uint32 {
	hash := xxhash.Sum64(flat.Bytes(steps))
	if at, ok := w.runs[hash]; ok && slices.Equal(w.steps[at:min(int(at)+len(steps), len(w.steps))], steps) {
		return at
	}
	at := uint32(len(w.steps))
	w.steps = append(w.steps, steps...)
	if len(w.runs) < maxSharedRuns {
		w.runs[hash] = at
	}
	return at
}
