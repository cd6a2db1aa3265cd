package walk

import (
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// slots is an entity's adjacency: step i leads to targets[bounds[i]:bounds[i+1]].
type slots struct {
	steps   []graph.Step
	bounds  []uint32
	targets []graph.Entity
}

func (s *slots) follow(step graph.Step) []graph.Entity {
	if i, ok := slices.BinarySearch(s.steps, step); ok {
		return s.targets[s.bounds[i]:s.bounds[i+1]]
	}
	return nil
}

// view is a graph without a few hidden facts. The entities in those facts get private copies of
// their slots, so that nothing a walk reads, not even a count, betrays what is hidden.
type view struct {
	graph   *graph.Graph
	patched []graph.Entity
	patches []slots
	maybe   [64]uint64 // a Bloom filter over patched
	arcs    []arc
	plain   slots
}

// arc is one direction of a fact.
type arc struct {
	from graph.Entity
	step graph.Step
	to   graph.Entity
}

// slots returns what leaves e. The result holds until the next call.
func (v *view) slots(e graph.Entity) *slots {
	if v.maybe[e>>6&63]>>(e&63)&1 != 0 {
		if i := slices.Index(v.patched, e); i >= 0 {
			return &v.patches[i]
		}
	}
	v.plain.steps, v.plain.bounds = v.graph.Slots(e)
	return &v.plain
}

// hide replaces the set of hidden facts.
func (v *view) hide(facts []graph.Fact) {
	v.plain.targets = v.graph.Targets()
	v.patched, v.arcs, v.maybe = v.patched[:0], v.arcs[:0], [64]uint64{}
	for _, f := range facts {
		v.arcs = append(v.arcs, arc{f.Head, 2 * f.Relation, f.Tail}, arc{f.Tail, 2*f.Relation + 1, f.Head})
	}
	slices.SortFunc(v.arcs, compareArcs)
	for rest := v.arcs; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].from == rest[0].from {
			n++
		}
		v.patch(rest[:n])
		rest = rest[n:]
	}
}

func compareArcs(a, b arc) int {
	return slices.Compare([]int32{a.from, a.step, a.to}, []int32{b.from, b.step, b.to})
}

// patch copies one entity's slots without the given sorted arcs.
func (v *view) patch(hidden []arc) {
	e := hidden[0].from
	if len(v.patches) == len(v.patched) {
		v.patches = append(v.patches, slots{})
	}
	p := &v.patches[len(v.patched)]
	v.patched = append(v.patched, e)
	v.maybe[e>>6&63] |= 1 << (e & 63)
	p.steps, p.bounds, p.targets = p.steps[:0], append(p.bounds[:0], 0), p.targets[:0]

	steps, bounds := v.graph.Slots(e)
	for i, step := range steps {
		targets := v.plain.targets[bounds[i]:bounds[i+1]]
		for ; len(hidden) > 0 && hidden[0].step <= step; hidden = hidden[1:] {
			if at, ok := slices.BinarySearch(targets, hidden[0].to); ok && hidden[0].step == step {
				p.targets = append(p.targets, targets[:at]...)
				targets = targets[at+1:]
			}
		}
		p.targets = append(p.targets, targets...)
		if end := uint32(len(p.targets)); end > p.bounds[len(p.steps)] {
			p.steps, p.bounds = append(p.steps, step), append(p.bounds, end)
		}
	}
}
