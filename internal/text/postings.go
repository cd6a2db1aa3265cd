package text

import (
	"slices"

	"github.com/hoptrail/hoptrail/internal/flat"
	"github.com/hoptrail/hoptrail/internal/graph"
)

// postings lists the entities that have each term, best connected first.
type postings struct {
	terms    flat.Dictionary
	bounds   []uint32 // for each term, and one more: where its entities start
	entities []graph.Entity
}

func (p *postings) at(term int32) []graph.Entity { return p.entities[p.bounds[term]:p.bounds[term+1]] }

func (p *postings) find(term string) []graph.Entity {
	if i, ok := p.terms.Find(term); ok {
		return p.at(i)
	}
	return nil
}

// draft is postings before their entities are ranked.
type draft struct {
	terms flat.Dictionary
	pairs []pair
}

type pair struct{ term, entity int32 }

// extend returns p with the terms of the entities from first up to end.
func (p *postings) extend(first, end graph.Entity, termsOf termSource) draft {
	const block = 1 << 16 // bytes of terms that are numbered at once, which is quicker
	d := draft{p.terms.Clone(), make([]pair, 0, len(p.entities)+2*int(end-first))}
	for term := range int32(p.terms.Len()) {
		for _, e := range p.at(term) {
			d.pairs = append(d.pairs, pair{term, e})
		}
	}
	var waiting flat.Strings
	var numbers []int32
	e := first
	add := func(term string) {
		if term != "" {
			waiting.Append(term)
			d.pairs = append(d.pairs, pair{entity: e})
		}
	}
	for ; e < end; e++ {
		if termsOf(e, add); waiting.Size() < block && e+1 < end {
			continue
		}
		numbers = d.terms.AddAll(numbers[:0], &waiting)
		for i, term := range numbers {
			d.pairs[len(d.pairs)-len(numbers)+i].term = term
		}
		waiting.Reset()
	}
	return d
}

// rank keeps the most best connected entities of each term. There is a degree for every entity.
func (d draft) rank(degrees []uint32, most int) postings {
	starts := make([]uint32, d.terms.Len()+1)
	for _, p := range d.pairs {
		starts[p.term+1]++
	}
	for term := range d.terms.Len() {
		starts[term+1] += starts[term]
	}
	ranked := make([]uint64, len(d.pairs))
	for _, p := range d.pairs {
		ranked[starts[p.term]] = uint64(^degrees[p.entity])<<32 | uint64(p.entity)
		starts[p.term]++
	}
	p := postings{terms: d.terms}
	p.fill(ranked, starts[:d.terms.Len()], most)
	return p
}

// fill sets each term's entities from its run of ranked, which has a rank above each entity.
func (p *postings) fill(ranked []uint64, ends []uint32, most int) {
	p.bounds, p.entities = make([]uint32, 1, len(ends)+1), make([]graph.Entity, 0, len(ranked))
	var start uint32
	for _, end := range ends {
		slices.Sort(ranked[start:end])
		run := slices.Compact(ranked[start:end])
		for _, e := range run[:min(len(run), most)] {
			p.entities = append(p.entities, graph.Entity(uint32(e)))
		}
		p.bounds, start = append(p.bounds, uint32(len(p.entities))), end
	}
}

func (p *postings) save(dst flat.Sections, name string) {
	p.terms.Save(dst, name)
	dst[name+".bounds"], dst[name+".entities"] = flat.Bytes(p.bounds), flat.Bytes(p.entities)
}

func (p *postings) load(src flat.Sections, name string) (ok bool) {
	p.terms, ok = flat.LoadDictionary(src, name)
	p.bounds, p.entities = flat.View[uint32](src[name+".bounds"]), flat.View[graph.Entity](src[name+".entities"])
	return ok && len(p.bounds) == p.terms.Len()+1
}
