package walk

import (
	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// offer is a slot that could be walked.
type offer struct {
	sender      int32 // a place
	step        graph.Step
	first, size uint32 // within the sender's targets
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
