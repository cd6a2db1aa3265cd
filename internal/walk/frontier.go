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

	picker
	offers   []offer
	appeal   []float32 // of each offer
	costs    []int32   // of each offer, in edges
	arrivals []int32   // the place that each edge ends at
	cursors  []int32
	thinned  []graph.Entity
	fetched  uint32 // keeps the compiler from dropping the loads
}

// offer is a slot that could be walked.
type offer struct {
	sender      int32 // a place
	step        graph.Step
	first, size uint32 // within the sender's targets
}

// round is one set of messages, with the places of their receivers.
type round struct {
	nn.Messages
	places []int32
	routes nn.Routes
	hop    *nn.Hop
	facts  bool // whether the edges are facts, not parts of signatures
}

func (r *round) reset() {
	r.Receivers, r.Edges, r.places = r.Receivers[:0], r.Edges[:0], r.places[:0]
	r.routes.Options, r.routes.OfEdge = r.routes.Options[:0], r.routes.OfEdge[:0]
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
		f.places[e] = 0
	}
	f.entities, f.rows, f.reached = f.entities[:0], f.rows[:0], 0
	f.hide(hidden)
}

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

// appeals says what a slot is worth for each of its facts: the sum of three learned terms.
type appeals struct {
	ofPlace, ofStep []float32
	ofLogSize       float32
}

// offer lists the slots of the most appealing entities. A slot that would use much of the budget
// of edges is offered in part.
func (f *frontier) offer(a appeals, budget int32) {
	const edgesPerSender = 8
	widest := uint32(budget / 4)
	f.offers, f.appeal, f.costs = f.offers[:0], f.appeal[:0], f.costs[:0]
	for _, sender := range f.pick(a.ofPlace, nil, budget/edgesPerSender) {
		s := f.slots(f.entities[sender])
		for i, step := range s.steps {
			size := s.bounds[i+1] - s.bounds[i]
			f.offers = append(f.offers, offer{sender, step, s.bounds[i], size})
			f.appeal = append(f.appeal, a.ofPlace[sender]+a.ofStep[step]+a.ofLogSize*logOfLevel[level(size)])
			f.costs = append(f.costs, int32(min(size, widest)))
		}
	}
}

// choose takes the offers that are worth most, up to a budget of edges, and touches their targets.
func (f *frontier) choose(r *round, budget int32) {
	f.arrivals = f.arrivals[:0]
	for _, i := range f.pick(f.appeal, f.costs, budget) {
		o, taken := f.offers[i], f.costs[i]
		f.arrivals = append(f.arrivals, f.thin(f.slots(f.entities[o.sender]).targets[o.first:][:o.size], int(taken))...)
		r.routes.Options = append(r.routes.Options, nn.Route{
			From: f.rows[o.sender], Step: o.step, Edges: taken, LogSize: logOfLevel[level(o.size)], Appeal: f.appeal[i],
		})
	}
	f.touch(f.arrivals)
	f.reached = int32(len(f.entities))
}

// thin returns at most n targets, in evenly spaced runs. They hold until the next call.
func (f *frontier) thin(targets []graph.Entity, n int) []graph.Entity {
	if len(targets) <= n {
		return targets
	}
	f.thinned = resize(f.thinned, n)
	const run = 16 // one cache line
	for i := 0; i < n; i += run {
		copy(f.thinned[i:min(i+run, n)], targets[i*len(targets)/n:])
	}
	return f.thinned
}

// deliver sorts the chosen edges by receiver. Every receiver must have a state by now.
func (f *frontier) deliver(r *round) {
	cursors := resize(f.cursors, len(f.entities))
	clear(cursors)
	for _, place := range f.arrivals {
		cursors[place]++
	}
	var first int32
	for place, count := range cursors {
		cursors[place] = first
		if count > 0 {
			r.Receivers = append(r.Receivers, kernel.Receiver{Own: f.rows[place], First: first, Count: count, Scale: halfDamping[level(uint32(count))]})
			r.places = append(r.places, int32(place))
			first += count
		}
	}
	edges, routes, arrivals := resize(r.Edges, int(first)), resize(r.routes.OfEdge, int(first)), f.arrivals
	for i, route := range r.routes.Options {
		edge := kernel.Edge{From: route.From, Step: route.Step, Weight: halfDamping[level(uint32(route.Edges))]}
		for _, place := range arrivals[:route.Edges] {
			at := cursors[place]
			cursors[place]++
			edges[at], routes[at] = edge, int32(i)
		}
		arrivals = arrivals[route.Edges:]
	}
	f.cursors, r.Edges, r.routes.OfEdge = cursors, edges, routes
}

// consult plans for each finalist to hear from all its neighbours that the walk has reached; a large
// slot is sampled. A plan names places where a round names rows.
func (f *frontier) consult(r *round, finalists []int32) {
	const widest = 256
	r.reset()
	for _, place := range finalists {
		s := f.slots(f.entities[place])
		for i, step := range s.steps {
			neighbours := f.thin(s.targets[s.bounds[i]:s.bounds[i+1]], widest)
			weight := fullDamping[level(uint32(len(neighbours)))]
			for _, from := range f.reachedAmong(neighbours) {
				r.Edges = append(r.Edges, kernel.Edge{From: from, Step: step ^ 1, Weight: weight})
			}
		}
		r.receive(place, place, fullDamping[level(uint32(len(s.steps)))])
	}
}

// reachedAmong returns the places of those entities that the walk has reached. They hold until the
// next call. The look-ups have a loop to themselves, so that their cache misses overlap.
func (f *frontier) reachedAmong(entities []graph.Entity) []int32 {
	found, places := resize(f.arrivals, len(entities)), f.places
	for i, e := range entities {
		found[i] = places[e] - 1
	}
	n := 0
	for _, place := range found {
		if found[n] = place; uint32(place) < uint32(f.reached) {
			n++
		}
	}
	f.arrivals = found
	return found[:n]
}

// bind fills r with the messages of a plan, between the entities' latest states.
func (f *frontier) bind(r, plan *round) {
	r.Receivers, r.Edges, r.places = append(r.Receivers, plan.Receivers...), append(r.Edges, plan.Edges...), append(r.places, plan.places...)
	for i := range r.Receivers {
		r.Receivers[i].Own = f.rows[r.Receivers[i].Own]
	}
	for i := range r.Edges {
		r.Edges[i].From = f.rows[r.Edges[i].From]
	}
}
