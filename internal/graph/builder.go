package graph

import (
	"math"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/flat"
)

// MaxFacts is the most facts that a graph can hold: both directions of each are indexed by 32 bits,
// and their entities by 31.
const MaxFacts = math.MaxInt32 / 2

// Builder collects facts and names. The zero value is an empty builder. It copies the strings it
// is given. Entities and relations are numbered in order of first appearance.
type Builder struct {
	base                *Graph
	entities, relations flat.Dictionary
	facts               [][]Fact // in blocks, so that growing never copies
	named               flat.Dictionary
	drafts              []draft // one for each id in named
}

// NewBuilder returns an empty builder.
func NewBuilder() *Builder { return &Builder{} }

// Extend returns a builder that starts with all of g and keeps its numbering.
func (g *Graph) Extend() *Builder {
	b := &Builder{base: g, entities: g.entities.ids.Clone(), relations: g.relations.ids.Clone()}
	for i := range int32(g.spare.ids.Len()) {
		b.draft(g.spare.ids.At(i))
	}
	return b
}

// Add adds a fact. A repeated fact counts once.
func (b *Builder) Add(head, relation, tail string) {
	last := len(b.facts) - 1
	if last < 0 || len(b.facts[last]) == cap(b.facts[last]) {
		last++
		b.facts = append(b.facts, make([]Fact, 0, 256<<min(last, 10)))
	}
	b.facts[last] = append(b.facts[last], Fact{b.entities.Add(head), b.relations.Add(relation), b.entities.Add(tail)})
}

// Build returns the graph. The builder must not be used afterwards.
func (b *Builder) Build() *Graph {
	base := b.base
	if base == nil {
		base = &Graph{}
	}
	g := &Graph{adjacency: link(&base.adjacency, b.facts, b.entities.Len(), b.relations.Len())}
	used := make([]bool, len(b.drafts))
	g.entities = b.vocabulary(b.entities, &base.entities, used)
	g.relations = b.vocabulary(b.relations, &base.relations, used)
	for i, d := range b.drafts {
		if !used[i] {
			g.spare.keep(b.named.At(int32(i)), d.list())
		}
	}
	*b = Builder{}
	return g
}

// vocabulary gives each id its drafted names, or else its old ones, and marks the drafts that it used.
func (b *Builder) vocabulary(ids flat.Dictionary, old *vocabulary, used []bool) vocabulary {
	v := vocabulary{ids: ids}
	for i := range int32(ids.Len()) {
		var names nameList
		if d, ok := b.named.Find(ids.At(i)); ok {
			names, used[d] = b.drafts[d].list(), true
		} else if int(i) < old.ids.Len() {
			names = old.namesAt(i)
		}
		v.names.Append(string(names))
	}
	return v
}

// keep adds a new id if it has any name.
func (v *vocabulary) keep(id string, names nameList) {
	if names != "" {
		v.add(id, names)
	}
}

func (v *vocabulary) add(id string, names nameList) int32 {
	i := v.ids.Add(id)
	if int(i) == v.names.Len() {
		v.names.Append(string(names))
	}
	return i
}

// draft holds the names of one id while they are collected.
type draft struct {
	label   string
	aliases []string
	rank    int
}

// draft returns the names of id, starting from those that the base graph has.
func (b *Builder) draft(id string) *draft {
	i := b.named.Add(id)
	if int(i) == len(b.drafts) {
		names := b.base.namesOf(id)
		b.drafts = append(b.drafts, draft{label: names.label(), aliases: names.aliases()})
	}
	return &b.drafts[i]
}

func (g *Graph) namesOf(id string) nameList {
	if g == nil {
		return ""
	}
	for _, v := range []*vocabulary{&g.entities, &g.relations, &g.spare} {
		if i, ok := v.ids.Find(id); ok && v.namesAt(i) != "" {
			return v.namesAt(i)
		}
	}
	return ""
}

func (d *draft) list() nameList {
	slices.Sort(d.aliases)
	d.aliases = slices.DeleteFunc(slices.Compact(d.aliases), func(a string) bool { return a == "" || a == d.label })
	if len(d.aliases) == 0 {
		return nameList(d.label)
	}
	return nameList(d.label + nameSeparator + strings.Join(d.aliases, nameSeparator))
}

func cleanName(name string) string {
	return strings.Clone(strings.TrimSpace(strings.ReplaceAll(name, nameSeparator, " ")))
}

// SetLabel replaces the label of the entity or relation with this id. It may come before the id's first fact.
func (b *Builder) SetLabel(id, label string) {
	d := b.draft(id)
	d.label, d.rank = cleanName(label), math.MaxInt
}

// OfferLabel proposes a label. The first of the highest rank wins, and the others become aliases.
// A label that the graph already had has rank 0.
func (b *Builder) OfferLabel(id, label string, rank int) {
	d := b.draft(id)
	label = cleanName(label)
	if label != "" && (d.label == "" || rank > d.rank) {
		d.label, d.rank, label = label, rank, d.label
	}
	if label != "" {
		d.aliases = append(d.aliases, label)
	}
}

// AddAlias gives the entity or relation with this id another name.
func (b *Builder) AddAlias(id, alias string) {
	d := b.draft(id)
	d.aliases = append(d.aliases, cleanName(alias))
}

// RemoveName takes a label or alias from id, and reports whether it had that name.
func (b *Builder) RemoveName(id, name string) bool {
	d := b.draft(id)
	name = cleanName(name)
	had := name != "" && (d.label == name || slices.Contains(d.aliases, name))
	if d.label == name {
		d.label = ""
	}
	d.aliases = slices.DeleteFunc(d.aliases, func(a string) bool { return a == name })
	return had
}
