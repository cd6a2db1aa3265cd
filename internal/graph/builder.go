package graph

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/hoptrail/hoptrail/internal/flat"
)

// MaxFacts is the most facts that a graph can hold: both directions of each are indexed by 32 bits,
// and their entities by 31.
const MaxFacts = math.MaxInt32 / 2

// Builder collects facts and names. The zero value is an empty builder. It copies the strings it
// is given. Entities and relations are numbered in order of first appearance.
type Builder struct {
	waiting idBlock
	named   flat.Dictionary
	drafts  []draft // one for each id in named
	counted int     // entities, at the last flush

	// The rest belongs to flush's goroutine until numbering is waited for.
	numbering           sync.WaitGroup
	entities, relations flat.Dictionary
	facts               [][]Fact // in blocks, so that growing never copies
	flushed             idBlock
	numbers             []int32
}

// NewBuilder returns an empty builder.
func NewBuilder() *Builder { return &Builder{} }

// Add adds a fact. A repeated fact counts once.
func (b *Builder) Add(head, relation, tail string) {
	b.waiting.ends.Append(head)
	b.waiting.ends.Append(tail)
	b.waiting.relations.Append(relation)
	if b.waiting.ends.Size()+b.waiting.relations.Size() >= blockBytes {
		b.flush()
	}
}

// NumEntities counts the entities so far, but for those of the last few MB of facts.
func (b *Builder) NumEntities() int { return b.counted }

const blockBytes = 1 << 20

// idBlock holds facts as ids: two ends for each relation.
type idBlock struct{ ends, relations flat.Strings }

// flush starts to number the waiting facts on another core, while the caller reads on.
func (b *Builder) flush() {
	b.numbering.Wait()
	b.counted = b.entities.Len()
	b.waiting, b.flushed = b.flushed, b.waiting
	b.waiting.ends.Reset()
	b.waiting.relations.Reset()
	b.numbering.Go(func() {
		b.numbers = b.entities.AddAll(b.numbers[:0], &b.flushed.ends)
		block := make([]Fact, b.flushed.relations.Len())
		for i := range block {
			block[i] = Fact{b.numbers[2*i], b.relations.Add(b.flushed.relations.At(int32(i))), b.numbers[2*i+1]}
		}
		b.facts = append(b.facts, block)
	})
}

// Build returns the graph, and leaves the builder empty.
func (b *Builder) Build() *Graph { return b.BuildOn(&Graph{}) }

// BuildOn returns base with the builder's facts and names added, and leaves the builder empty.
// What base has keeps its numbers. The result shares no memory with base.
func (b *Builder) BuildOn(base *Graph) *Graph {
	g, link := b.BeginOn(base)
	link()
	return g
}

// BeginOn is BuildOn in two stages. The graph has its ids and names at once, and its facts once
// link has returned. Meanwhile the ids and names may be read.
func (b *Builder) BeginOn(base *Graph) (g *Graph, link func()) {
	b.flush()
	b.numbering.Wait()
	if base.NumEntities() > 0 {
		b.renumberAfter(base)
	}
	b.inheritNames(base)
	g = &Graph{}
	used := make([]bool, len(b.drafts))
	g.entities = b.vocabulary(b.entities, &base.entities, used)
	g.relations = b.vocabulary(b.relations, &base.relations, used)
	for i := range b.drafts {
		if !used[i] {
			g.spare.keep(b.named.At(int32(i)), b.drafts[i].list())
		}
	}
	facts := b.facts
	*b = Builder{}
	return g, func() {
		taken := facts
		facts = nil // so that they are freed as soon as they are sorted
		g.adjacency = relink(&base.adjacency, taken, union, g.NumEntities(), g.NumRelations())
	}
}

// renumberAfter moves the builder's ids and facts into base's numbering.
func (b *Builder) renumberAfter(base *Graph) {
	extend := func(old, added *flat.Dictionary) []int32 {
		all, numbers := old.Clone(), make([]int32, added.Len())
		for i := range numbers {
			numbers[i] = all.Add(added.At(int32(i)))
		}
		*added = all
		return numbers
	}
	entity, relation := extend(&base.entities.ids, &b.entities), extend(&base.relations.ids, &b.relations)
	for _, block := range b.facts {
		for i, f := range block {
			block[i] = Fact{entity[f.Head], relation[f.Relation], entity[f.Tail]}
		}
	}
}

// inheritNames merges the names that base has into the drafts.
func (b *Builder) inheritNames(base *Graph) {
	for i := range int32(base.spare.ids.Len()) {
		b.draft(base.spare.ids.At(i))
	}
	for i := range b.drafts {
		d, old := &b.drafts[i], base.namesOf(b.named.At(int32(i)))
		d.aliases = append(d.aliases, old.aliases()...)
		if d.rank != replacing {
			d.offer(old.label(), storedRank)
		}
	}
}

// vocabulary gives each id its drafted names, or else its old ones, and marks the drafts that it used.
func (b *Builder) vocabulary(ids flat.Dictionary, old *vocabulary, used []bool) vocabulary {
	v := vocabulary{ids: ids}
	if len(b.drafts) == 0 {
		v.names = old.names.Clone()
	}
	for i := int32(v.names.Len()); int(i) < ids.Len(); i++ {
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

// SetLabel replaces the label of the entity or relation with this id. It may come before the id's first fact.
func (b *Builder) SetLabel(id, label string) {
	if label = cleanName(label); label != "" {
		d := b.draft(id)
		d.label, d.rank = label, replacing
	}
}

// OfferLabel proposes a label. The first of the highest rank wins, and the others become aliases.
// A label that the base graph has beats every rank but a positive one.
func (b *Builder) OfferLabel(id, label string, rank int) { b.draft(id).offer(cleanName(label), rank) }

// AddAlias gives the entity or relation with this id another name.
func (b *Builder) AddAlias(id, alias string) {
	d := b.draft(id)
	d.aliases = append(d.aliases, cleanName(alias))
}

func (b *Builder) draft(id string) *draft {
	i := b.named.Add(id)
	if int(i) == len(b.drafts) {
		b.drafts = append(b.drafts, draft{})
	}
	return &b.drafts[i]
}

// draft holds the names of one id while they are collected.
type draft struct {
	label   string
	aliases []string
	rank    int
}

const (
	storedRank = 1
	replacing  = math.MaxInt
)

func (d *draft) offer(label string, rank int) {
	if label != "" && (d.label == "" || rank > d.rank) {
		d.label, d.rank, label = label, rank, d.label
	}
	if label != "" {
		d.aliases = append(d.aliases, label)
	}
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
