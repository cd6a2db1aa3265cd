// Package graph holds an immutable knowledge graph as flat adjacency arrays that can be used
// straight from a mapped file. A Graph is safe for concurrent reads. Slices that it returns are
// its own memory and must not be changed; strings are copies.
package graph

import (
	"iter"
	"slices"
)

type (
	// Entity numbers an entity, from 0. Numbers hold within one Graph only: store ids, not numbers.
	Entity = int32
	// Relation numbers a relation, from 0.
	Relation = int32
	// Step is a relation with a direction: 2*relation from head to tail, 2*relation+1 back.
	// The inverse of a step is step^1.
	Step = int32
)

// Fact is one stored triple.
type Fact struct {
	Head     Entity
	Relation Relation
	Tail     Entity
}

// FactOf returns the fact that is walked by taking step from one entity to another.
func FactOf(from Entity, step Step, to Entity) Fact {
	if step&1 == 1 {
		from, to = to, from
	}
	return Fact{from, step >> 1, to}
}

// Graph is a set of facts with the ids and names of their entities and relations.
type Graph struct {
	entities, relations vocabulary
	// spare has the names of ids that are in no fact, so that labels may arrive before their facts.
	spare vocabulary
	adjacency
}

// adjacency groups each entity's neighbours into slots, one for each step that it has.
type adjacency struct {
	firstSlot []uint32 // for each entity, and one more: where its slots start in bounds
	firstStep []uint32 // for each entity: where its steps start in steps
	steps     []Step   // entities with the same steps share one run
	bounds    []uint32 // for each slot, and one more: where it starts in targets
	targets   []Entity
	counts    []uint32 // facts of each relation
	census    func() *census
}

// NumEntities returns the number of entities.
func (g *Graph) NumEntities() int { return g.entities.ids.Len() }

// NumRelations returns the number of relations. There are twice as many steps.
func (g *Graph) NumRelations() int { return g.relations.ids.Len() }

// NumFacts returns the number of distinct facts.
func (g *Graph) NumFacts() int { return len(g.targets) / 2 }

// NumSlots returns the number of pairs of an entity and a step that leaves it.
func (g *Graph) NumSlots() int { return len(g.bounds) - 1 }

// StepCount returns the number of facts of the step's relation.
func (g *Graph) StepCount(step Step) int { return int(g.counts[step>>1]) }

// Degree returns the number of facts that e is in; one that joins e to itself counts twice.
func (g *Graph) Degree(e Entity) int {
	return int(g.bounds[g.firstSlot[e+1]] - g.bounds[g.firstSlot[e]])
}

// Slots returns the distinct steps that leave e, in order. Step i leads to
// Targets()[bounds[i]:bounds[i+1]].
func (a *adjacency) Slots(e Entity) (steps []Step, bounds []uint32) {
	from, to, first := a.firstSlot[e], a.firstSlot[e+1], a.firstStep[e]
	last := first + to - from
	return a.steps[first:last:last], a.bounds[from : to+1 : to+1]
}

// Targets returns the entities that all slots lead to, sorted within each slot.
func (g *Graph) Targets() []Entity { return g.targets }

// Neighbours returns the targets of all of e's slots. An entity appears once for each step that reaches it.
func (g *Graph) Neighbours(e Entity) []Entity {
	from, to := g.bounds[g.firstSlot[e]], g.bounds[g.firstSlot[e+1]]
	return g.targets[from:to:to]
}

// Follow returns the sorted entities that step leads to from e.
func (g *Graph) Follow(e Entity, step Step) []Entity {
	steps, bounds := g.Slots(e)
	i, ok := slices.BinarySearch(steps, step)
	if !ok {
		return nil
	}
	return g.targets[bounds[i]:bounds[i+1]:bounds[i+1]]
}

// Has reports whether f is in the graph, in logarithmic time.
func (g *Graph) Has(f Fact) bool {
	_, ok := slices.BinarySearch(g.Follow(f.Head, 2*f.Relation), f.Tail)
	return ok
}

// Facts yields every fact once, ordered by head, relation and tail.
func (g *Graph) Facts() iter.Seq[Fact] {
	return func(yield func(Fact) bool) {
		for head := range Entity(g.NumEntities()) {
			steps, bounds := g.Slots(head)
			for i, step := range steps {
				if step&1 == 1 {
					continue
				}
				for _, tail := range g.targets[bounds[i]:bounds[i+1]] {
					if !yield(Fact{head, step >> 1, tail}) {
						return
					}
				}
			}
		}
	}
}

// Without returns the graph without the facts, with the same numbering and names. It is g itself
// if g has none of them.
func (g *Graph) Without(facts []Fact) *Graph {
	if !slices.ContainsFunc(facts, g.Has) {
		return g
	}
	rest := *g
	rest.adjacency = relink(&g.adjacency, [][]Fact{facts}, difference, g.NumEntities(), g.NumRelations())
	return &rest
}
