package graph

import (
	"iter"
	"strings"

	"github.com/hoptrail/hoptrail/internal/flat"
)

// vocabulary numbers ids and holds the names of each.
type vocabulary struct {
	ids   flat.Dictionary
	names flat.Strings // one nameList for each id
}

// A nameList is a label, which may be empty, and then each alias after a NUL.
type nameList string

const nameSeparator = "\x00"

func (n nameList) label() string {
	label, _, _ := strings.Cut(string(n), nameSeparator)
	return label
}

func (n nameList) aliases() []string {
	_, aliases, ok := strings.Cut(string(n), nameSeparator)
	if !ok {
		return nil
	}
	return strings.Split(strings.Clone(aliases), nameSeparator)
}

func (v *vocabulary) namesAt(i int32) nameList { return nameList(v.names.At(i)) }

func (v *vocabulary) label(i int32) string {
	if label := v.namesAt(i).label(); label != "" {
		return strings.Clone(label)
	}
	return strings.Clone(DefaultLabel(v.ids.At(i)))
}

// add returns the number of id, which gets these names if it is new.
func (v *vocabulary) add(id string, names nameList) int32 {
	i := v.ids.Add(id)
	if int(i) == v.names.Len() {
		v.names.Append(string(names))
	}
	return i
}

// keep adds id if it has any name.
func (v *vocabulary) keep(id string, names nameList) {
	if names != "" {
		v.add(id, names)
	}
}

func (g *Graph) namesOf(id string) nameList {
	for _, v := range []*vocabulary{&g.entities, &g.relations, &g.spare} {
		if i, ok := v.ids.Find(id); ok && v.namesAt(i) != "" {
			return v.namesAt(i)
		}
	}
	return ""
}

// Names are the names that were given to an id. Label is empty if it has only aliases.
type Names struct {
	ID, Label string
	Aliases   []string
}

// GivenNames yields each id that was given a name, also those that are in no fact.
func (g *Graph) GivenNames() iter.Seq[Names] {
	return func(yield func(Names) bool) {
		for _, v := range []*vocabulary{&g.entities, &g.relations, &g.spare} {
			for i := range int32(v.ids.Len()) {
				names := v.namesAt(i)
				if names != "" && !yield(Names{strings.Clone(v.ids.At(i)), strings.Clone(names.label()), names.aliases()}) {
					return
				}
			}
		}
	}
}

// NumSpareNames returns the number of ids that have a name but are in no fact.
func (g *Graph) NumSpareNames() int { return g.spare.ids.Len() }

// Extends reports whether all of base's entities have the same numbers, ids and names in g.
func (g *Graph) Extends(base *Graph) bool {
	return g.entities.ids.HasPrefix(&base.entities.ids.Strings) && g.entities.names.HasPrefix(&base.entities.names)
}

// ID returns the id that e was imported with.
func (g *Graph) ID(e Entity) string { return strings.Clone(g.entities.ids.At(e)) }

// Label returns e's label, or else the DefaultLabel of its id.
func (g *Graph) Label(e Entity) string { return g.entities.label(e) }

// Aliases returns e's other names.
func (g *Graph) Aliases(e Entity) []string { return g.entities.namesAt(e).aliases() }

// Lookup returns the entity with exactly this id.
func (g *Graph) Lookup(id string) (Entity, bool) { return g.entities.ids.Find(id) }

// RelationID returns the id that r was imported with.
func (g *Graph) RelationID(r Relation) string { return strings.Clone(g.relations.ids.At(r)) }

// RelationLabel returns r's label, or else the DefaultLabel of its id.
func (g *Graph) RelationLabel(r Relation) string { return g.relations.label(r) }

// RelationAliases returns r's other names.
func (g *Graph) RelationAliases(r Relation) []string { return g.relations.namesAt(r).aliases() }

// LookupRelation returns the relation with exactly this id.
func (g *Graph) LookupRelation(id string) (Relation, bool) { return g.relations.ids.Find(id) }

// LookupFact numbers a triple of ids. It reports whether all three are known, not whether the graph has the fact.
func (g *Graph) LookupFact(head, relation, tail string) (Fact, bool) {
	h, okHead := g.Lookup(head)
	r, okRelation := g.LookupRelation(relation)
	t, okTail := g.Lookup(tail)
	return Fact{h, r, t}, okHead && okRelation && okTail
}

// NumNamed returns the number of ids that GivenNames yields.
func (g *Graph) NumNamed() (n int) {
	for _, v := range g.vocabularies() {
		for i := range int32(v.ids.Len()) {
			if v.namesAt(i) != "" {
				n++
			}
		}
	}
	return n
}
