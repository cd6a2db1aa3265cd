package graph

import (
	"slices"
	"sync/atomic"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// An edge is a step above its target, so that edges sort into slots.
type edge = uint64

func edgeOf(step Step, to Entity) edge { return uint64(step)<<32 | uint64(to) }

// A merger appends to dst what an entity has after a change, given its sorted old edges and changed ones.
type merger func(dst, old, changed []edge) []edge

func union(dst, old, added []edge) []edge {
	for _, e := range added {
		before, _ := slices.BinarySearch(old, e)
		dst, old = append(append(dst, old[:before]...), e), old[before:]
	}
	return append(dst, old...)
}

func difference(dst, old, removed []edge) []edge {
	for _, e := range removed {
		before, found := slices.BinarySearch(old, e)
		if dst, old = append(dst, old[:before]...), old[before:]; found {
			old = old[1:]
		}
	}
	return append(dst, old...)
}

// relink returns the adjacency of base after a change of facts. Only their edges are sorted, so a
// small change to a large graph costs little more than a copy.
func relink(base *adjacency, facts [][]Fact, merge merger, entities, relations int) adjacency {
	edges, ends := edgesByEntity(facts, entities)
	slots := sortEdges(edges, ends)
	w := newAdjacencyWriter(entities, relations, len(base.bounds)+slots, len(base.targets)+len(edges))
	var start uint32
	var old, merged []edge
	for e, end := range ends {
		own := edges[start:end]
		start = end
		if e < len(base.firstStep) {
			if len(own) == 0 {
				w.copyEntity(base, Entity(e))
				continue
			}
			old = base.appendEdges(old[:0], Entity(e))
			merged = merge(merged[:0], old, own)
			own = merged
		}
		w.addEntity(slices.Compact(own))
	}
	return w.finish()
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
	var slots atomic.Int64
	kernel.Split(len(ends), 1024, func(from, to int) {
		var found int64
		for e := from; e < to; e++ {
			own := edges[:ends[e]]
			if e > 0 {
				own = own[ends[e-1]:]
			}
			slices.Sort(own)
			found += countSteps(own)
		}
		slots.Add(found)
	})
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
