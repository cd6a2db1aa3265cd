package graph

import (
	"slices"
	"strings"
)

// Removal collects facts and names to take out of a graph.
type Removal struct {
	from  *Graph
	facts map[Fact]bool
	names map[string]nameList // what is left of each id's names
}

// NewRemoval returns an empty removal from g.
func NewRemoval(g *Graph) *Removal {
	return &Removal{from: g, facts: map[Fact]bool{}, names: map[string]nameList{}}
}

// Fact marks a fact for removal, and reports whether the graph has it.
func (r *Removal) Fact(head, relation, tail string) bool {
	f, ok := r.from.LookupFact(head, relation, tail)
	if ok = ok && r.from.Has(f); ok {
		r.facts[f] = true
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
// fact go too, so numbers change; their names are kept in case they come back.
func (r *Removal) Apply() *Graph {
	old, g := r.from, &Graph{}
	entity, relation := make([]int32, old.NumEntities()), make([]int32, old.NumRelations())
	kept := make([]Fact, 0, old.NumFacts()-len(r.facts))
	for f := range old.Facts() {
		if !r.facts[f] {
			kept = append(kept, f)
			entity[f.Head], relation[f.Relation], entity[f.Tail] = 1, 1, 1
		}
	}
	r.carry(&g.entities, &g.spare, &old.entities, entity)
	r.carry(&g.relations, &g.spare, &old.relations, relation)
	r.carry(nil, &g.spare, &old.spare, make([]int32, old.spare.ids.Len()))
	for i, f := range kept {
		kept[i] = Fact{entity[f.Head], relation[f.Relation], entity[f.Tail]}
	}
	g.adjacency = link(&adjacency{}, [][]Fact{kept}, g.NumEntities(), g.NumRelations())
	return g
}

// carry copies the ids of old that are marked in numbers to dst, replacing each mark by the new
// number. The names of the others go to spare.
func (r *Removal) carry(dst, spare, old *vocabulary, numbers []int32) {
	for i, mark := range numbers {
		id := old.ids.At(int32(i))
		names := r.left(id, old.namesAt(int32(i)))
		if mark == 0 {
			spare.keep(id, names)
		} else {
			numbers[i] = dst.add(id, names)
		}
	}
}
