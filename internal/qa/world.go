package qa

import (
	"math/bits"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/text"
)

// A set is a sorted slice of distinct entities. It may be the graph's own memory, so it is never changed.
type set = []graph.Entity

// world is the graph with one question's scene laid over it. It holds scratch space, so each goroutine has its own.
type world struct {
	graph *graph.Graph
	scene scene
	// work counts the facts visited, so that a search can be bounded in a way that does not depend on the clock.
	work   int
	marks  []uint64
	values map[graph.Entity]parsedValue
}

type parsedValue struct {
	text.Value
	ok bool
}

func newWorld(g *graph.Graph) *world {
	return &world{graph: g, marks: make([]uint64, (g.NumEntities()+1+MaxScene)/64+1), values: map[graph.Entity]parsedValue{}}
}

func (w *world) inGraph(e graph.Entity) bool { return int(e) < w.graph.NumEntities() }

// hasUnknown reports whether the set holds someone in the scene who was not recognised. They sort last.
func (w *world) hasUnknown(s set) bool { return len(s) > 0 && int(s[len(s)-1]) > w.graph.NumEntities() }

// next returns what one step leads to from one entity.
func (w *world) next(e graph.Entity, step graph.Step) set {
	if int(step) >= 2*w.graph.NumRelations() {
		return w.scene.next(e, step)
	}
	if !w.inGraph(e) {
		return nil
	}
	return w.graph.Follow(e, step)
}

// eachSlot visits every step that leaves e, with what it leads to.
func (w *world) eachSlot(e graph.Entity, visit func(graph.Step, set)) {
	if w.inGraph(e) {
		steps, bounds := w.graph.Slots(e)
		for i, step := range steps {
			visit(step, w.graph.Targets()[bounds[i]:bounds[i+1]])
		}
	}
	for _, slot := range w.scene {
		if slot.from == e {
			visit(slot.step, slot.to)
		}
	}
}

// follow returns what a step leads to from any of the set. It gives up, returning nil, past limit entities.
func (w *world) follow(from set, step graph.Step, limit int) set {
	if len(from) == 1 {
		if to := w.next(from[0], step); len(to) <= limit {
			return to
		}
		return nil
	}
	var found set
	for _, e := range from {
		w.work += 4
		if found = w.collect(found, w.next(e, step)); len(found) > limit {
			w.finish(found)
			return nil
		}
	}
	return w.finish(found)
}

// collect appends the entities that it has not seen since the last finish.
func (w *world) collect(found set, more []graph.Entity) set {
	w.work += len(more)
	for _, e := range more {
		if word, bit := &w.marks[e>>6], uint64(1)<<(e&63); *word&bit == 0 {
			*word |= bit
			found = append(found, e)
		}
	}
	return found
}

// finish sorts what collect found.
func (w *world) finish(found set) set {
	if len(found)*32 < len(w.marks) {
		for _, e := range found {
			w.marks[e>>6] = 0
		}
		slices.Sort(found)
		return found
	}
	found = found[:0]
	for i, word := range w.marks {
		for ; word != 0; word &= word - 1 {
			found = append(found, graph.Entity(i<<6+bits.TrailingZeros64(word)))
		}
	}
	clear(w.marks)
	return found
}

func (w *world) union(a, b set) set { return w.finish(w.collect(w.collect(nil, a), b)) }

// value returns the number or date that an entity's label spells.
func (w *world) value(e graph.Entity) (text.Value, bool) {
	const mostCached = 1 << 16
	v, cached := w.values[e]
	if !cached && w.inGraph(e) {
		if len(w.values) == mostCached {
			clear(w.values)
		}
		v.Value, v.ok = text.ParseValue(w.graph.Label(e))
		w.values[e] = v
	}
	return v.Value, v.ok
}

func contains(s set, e graph.Entity) bool {
	_, found := slices.BinarySearch(s, e)
	return found
}

func without(s set, e graph.Entity) set {
	if i, found := slices.BinarySearch(s, e); found {
		return slices.Concat(s[:i], s[i+1:])
	}
	return s
}

// eachCommon visits the entities of both sets, in time that depends mostly on the smaller one.
func eachCommon(a, b set, visit func(graph.Entity)) {
	if len(a) > len(b) {
		a, b = b, a
	}
	for _, e := range a {
		i, found := slices.BinarySearch(b, e)
		if b = b[i:]; found {
			visit(e)
		}
	}
}

func intersect(a, b set) (common set) {
	eachCommon(a, b, func(e graph.Entity) { common = append(common, e) })
	return common
}

func countCommon(a, b set) (n int) {
	eachCommon(a, b, func(graph.Entity) { n++ })
	return n
}
