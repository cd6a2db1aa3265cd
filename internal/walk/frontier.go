package walk

import (
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// frontier is the set of entities that one walk has touched. It decides which facts carry
// messages, and knows nothing of what the messages say. An entity's place is its index in entities.
type frontier struct {
	view
	entities []graph.Entity
	rows     []int32 // each entity's latest state
	places   []int32 // for every entity of the graph: its place plus 1, or 0
	reached  int32   // the first so many entities are joined to the source by facts
	// touched is a Bloom filter over entities. On a large graph it stays in the cache, and places does not.
	touched [1 << 13]uint64

	picker
	offers     []offer
	appeal     []float32 // of each offer
	costs      []int32   // of each offer, in edges
	arrivals   []int32   // the place that each edge ends at
	cursors    []int32
	thinned    []graph.Entity
	stepPlaces []int32 // for narrow: each step's place plus 1, or 0; nil with few steps
	fetched    uint32  // keeps the compiler from dropping the loads
}

// round is one set of messages, with the places of their receivers.
type round struct {
	nn.Messages
	places []int32
	routes nn.Routes
	hop    *nn.Hop
	facts  bool // whether the edges are facts, not parts of signatures
	// Once narrowed, the edges name places in steps.
	narrowed bool
	steps    []graph.Step
}

func (r *round) reset() {
	r.Receivers, r.Edges, r.places = r.Receivers[:0], r.Edges[:0], r.places[:0]
	r.routes.Options, r.routes.OfEdge, r.narrowed = r.routes.Options[:0], r.routes.OfEdge[:0], false
}

// receive gives place the edges that were appended since the last receiver.
func (r *round) receive(place, own int32, scale float32) {
	var first int32
	if n := len(r.Receivers); n > 0 {
		first = r.Receivers[n-1].First + r.Receivers[n-1].Count
	}
	r.Receivers = append(r.Receivers, kernel.Receiver{Own: own, First: first, Count: int32(len(r.Edges)) - first, Scale: scale})
	r.places = append(r.places, place)
}

func (f *frontier) reset(hidden []graph.Fact) {
	for _, e := range f.entities {
		f.places[e], *f.word(e) = 0, 0
	}
	f.entities, f.rows, f.reached = f.entities[:0], f.rows[:0], 0
	f.hide(hidden)
}

func (f *frontier) word(e graph.Entity) *uint64 { return &f.touched[int(e>>6)&(len(f.touched)-1)] }

// touch replaces each entity by its place, giving it one if need be. It does not branch, as there
// is no telling which are new.
func (f *frontier) touch(list []int32) {
	n := int32(len(f.entities))
	entities, places := slices.Grow(f.entities, len(list))[:int(n)+len(list)], f.places
	for i, e := range list {
		isNew := (places[e] - 1) >> 31 // all ones or all zeros
		entities[n] = e
		n -= isNew
		places[e] |= n & isNew
		*f.word(e) |= 1 << (e & 63)
		list[i] = places[e] - 1
	}
	f.entities = entities[:n]
}

// describe lists what the signatures of the entities without a state are made of: how often each
// step leaves them, and their degree, which is the row after the steps.
func (f *frontier) describe(r *round) {
	degreeRow := int32(2 * f.graph.NumRelations())
	for place := len(f.rows); place < len(f.entities); place++ {
		if ahead := f.entities[place:]; (place-len(f.rows))%fetchAhead == 0 {
			f.fetch(ahead[:min(fetchAhead, len(ahead))])
		}
		s := f.slots(f.entities[place])
		n, first := len(s.steps), len(r.Edges)
		r.Edges = slices.Grow(r.Edges, n+1)[:first+n+1]
		edges, bounds := r.Edges[first:], s.bounds[:n+1]
		for i, step := range s.steps {
			edges[i] = kernel.Edge{From: level(bounds[i+1] - bounds[i]), Step: step, Weight: 1}
		}
		edges[n] = kernel.Edge{From: level(bounds[n] - bounds[0]), Step: degreeRow, Weight: 1}
		r.receive(int32(place), 0, 1)
	}
}

const fetchAhead = 128

// fetch brings the entities' slots into the cache. Its loads wait for no branch, so on a graph that
// outgrows the cache many are under way at once.
func (f *frontier) fetch(entities []graph.Entity) {
	var sum uint32
	for _, e := range entities {
		if steps, bounds := f.graph.Slots(e); len(steps) > 0 {
			sum += uint32(steps[0]) + bounds[0] + bounds[len(steps)]
		}
	}
	f.fetched = sum
}
