package graph

import (
	"slices"
	"strings"
	"sync"
)

// Removal collects facts and names to take out of a graph.
type Removal struct {
	from  *Graph
	facts []Fact
	names map[string]nameList // what is left of each id's names
}

// NewRemoval returns an empty removal from g.
func NewRemoval(g *Graph) *Removal {
	return &Removal{from: g, names: map[string]nameList{}}
}

// Fact marks a fact for removal, and reports whether the graph has it.
func (r *Removal) Fact(head, relation, tail string) bool {
	f, ok := r.from.LookupFact(head, relation, tail)
	if ok = ok && r.from.Has(f); ok {
		r.facts = append(r.facts, f)
	}
	return ok
}

// Name marks a label or alias of id for removal, and reports whether id still had it.
func (r *Removal) Name(id, name string) bool {
	names := r.left(id, r.from.namesOf(id))
	d, name := draft{label: names.label(), aliases: names.aliases()}, cleanName(name)
	if d.label == name {
		d.label = ""
	}
	d.aliases = slices.DeleteFunc(d.aliases, func(alias string) bool { return alias == name })
	if d.list() == names {
		return false
	}
	r.names[strings.Clone(id)] = d.list()
	return true
}

func (r *Removal) left(id string, names nameList) nameList {
	if left, ok := r.names[id]; ok {
		return left
	}
	return names
}

// Apply returns the graph without what was marked. Entities and relations that are left in no
// fact go too, so numbers may change; their names are kept in case they come back. The result may
// share memory with the old graph.
func (r *Removal) Apply() *Graph {
	old := r.from.Without(r.facts)
	emptied := func(f Fact) bool {
		return old.Degree(f.Head) == 0 || old.Degree(f.Tail) == 0 || old.counts[f.Relation] == 0
	}
	renumbers := slices.ContainsFunc(r.facts, emptied)
	if !renumbers && len(r.names) == 0 {
		return old
	}
	g := &Graph{adjacency: old.adjacency}
	entity := r.carry(&g.entities, &g.spare, &old.entities, func(e Entity) bool { return old.Degree(e) > 0 })
	relation := r.carry(&g.relations, &g.spare, &old.relations, func(r Relation) bool { return old.counts[r] > 0 })
	r.carry(nil, &g.spare, &old.spare, func(int32) bool { return false })
	if renumbers {
		g.renumber(entity, relation)
	}
	return g
}

// carry copies the ids of old that stay to dst, and returns the new number of each, or -1. The names
// of the others go to spare.
func (r *Removal) carry(dst, spare, old *vocabulary, stays func(int32) bool) []int32 {
	numbers := make([]int32, old.ids.Len())
	for i := range int32(len(numbers)) {
		id := old.ids.At(i)
		if names := r.left(id, old.namesAt(i)); stays(i) {
			numbers[i] = dst.add(id, names)
		} else {
			numbers[i] = -1
			spare.keep(id, names)
		}
	}
	return numbers
}

// renumber drops, in place, the entities and relations that are in no fact. The others keep their
// order, so nothing needs sorting.
func (a *adjacency) renumber(entity, relation []int32) {
	for i, to := range a.targets {
		a.targets[i] = entity[to]
	}
	for i, step := range a.steps {
		a.steps[i] = relation[step>>1]<<1 | step&1
	}
	n := 0
	for e, number := range entity {
		if number >= 0 {
			a.firstSlot[n+1], a.firstStep[n] = a.firstSlot[e+1], a.firstStep[e]
			n++
		}
	}
	a.firstSlot, a.firstStep = a.firstSlot[:n+1], a.firstStep[:n]
	a.counts = slices.DeleteFunc(a.counts, func(facts uint32) bool { return facts == 0 })
	a.census = sync.OnceValue(a.takeCensus)
}
