package graph

import (
	"errors"
	"sync"

	"github.com/hoptrail/hoptrail/internal/flat"
)

// Save adds the graph's arrays to dst without copying them.
func (g *Graph) Save(dst flat.Sections) {
	for name, v := range g.vocabularies() {
		v.ids.Save(dst, name+".ids")
		v.names.Save(dst, name+".names")
	}
	dst["facts.first_slot"] = flat.Bytes(g.firstSlot)
	dst["facts.first_step"] = flat.Bytes(g.firstStep)
	dst["facts.steps"] = flat.Bytes(g.steps)
	dst["facts.bounds"] = flat.Bytes(g.bounds)
	dst["facts.targets"] = flat.Bytes(g.targets)
	dst["facts.counts"] = flat.Bytes(g.counts)
	g.census().save(dst)
}

func (g *Graph) vocabularies() map[string]*vocabulary {
	return map[string]*vocabulary{"entities": &g.entities, "relations": &g.relations, "spare": &g.spare}
}

// Load returns the graph that Save stored, in constant time: it uses src's memory, and checks
// only that the arrays agree in length. Their contents are for a checksum to guard.
func Load(src flat.Sections) (*Graph, error) {
	g := &Graph{adjacency: adjacency{
		firstSlot: flat.View[uint32](src["facts.first_slot"]),
		firstStep: flat.View[uint32](src["facts.first_step"]),
		steps:     flat.View[Step](src["facts.steps"]),
		bounds:    flat.View[uint32](src["facts.bounds"]),
		targets:   flat.View[Entity](src["facts.targets"]),
		counts:    flat.View[uint32](src["facts.counts"]),
	}}
	whole := true
	for name, v := range g.vocabularies() {
		var okIDs, okNames bool
		v.ids, okIDs = flat.LoadDictionary(src, name+".ids")
		v.names, okNames = flat.LoadStrings(src, name+".names")
		whole = whole && okIDs && okNames && v.ids.Len() == v.names.Len()
	}
	n := g.NumEntities()
	if !whole || len(g.firstSlot) != n+1 || len(g.firstStep) != n || len(g.counts) != g.NumRelations() ||
		len(g.bounds) != int(g.firstSlot[n])+1 || len(g.targets) != int(g.bounds[len(g.bounds)-1]) {
		return nil, errors.New("the graph's arrays do not fit together")
	}
	g.census = sync.OnceValue(func() *census { return g.loadCensus(src) })
	return g, nil
}
