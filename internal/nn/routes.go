package nn

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// Route is a bundle of edges that share a sender and a step, and were chosen together.
type Route struct {
	From, Step, Edges int32
	LogSize           float32
	// Appeal is state[From]·Probe + OfStep[Step] + LogSize·OfLogSize.
	Appeal float32
}

// Routes lists the routes of one hop, those of one sender together, and the route of each edge.
type Routes struct {
	Options []Route
	OfEdge  []int32
}

// Router holds the weights behind Route.Appeal.
type Router struct{ Probe, OfStep, OfLogSize *Tensor }

type steering struct {
	flow   *Flow
	hop    int
	routes Routes
	router Router
	weight float32
}

// Steer teaches a router which routes mattered in the hop that is passed next. Its loss is the
// cross-entropy of the softmax of appeals over edges against each edge's share of the salience.
// That is known only on the way back, and no gradient reaches the states.
func (f *Flow) Steer(routes Routes, router Router, weight float32) {
	Record(f.tape, f.effect(), steering{f, f.used, routes, router, weight})
}

func (op *steering) Backward(t *Tape, _, _ *Tensor) {
	h, options := op.flow.hops[op.hop], op.routes.Options
	wanted, d := t.Zeros(1, len(options)).Data, t.Floats(len(options))
	for i, r := range h.carriers {
		routes := op.routes.OfEdge[r.First:]
		for k, s := range h.salience[h.starts[i]:][:r.Count] {
			wanted[routes[k]] += magnitude(s)
		}
	}
	total := kernel.Sum(wanted)
	if !(total > 1e-12) || total > math.MaxFloat32 {
		return
	}
	for i, route := range options {
		d[i] = route.Appeal
	}
	kernel.Softmax(d, d)
	for i, route := range options {
		d[i] *= float32(route.Edges)
	}
	kernel.Scale(d, op.weight/kernel.Sum(d), d)
	kernel.Axpy(d, -op.weight/total, wanted)

	dProbe, dStep := t.Grad(op.router.Probe).Data, t.Grad(op.router.OfStep).Data
	var ofSender, ofLogSize float32
	for i, route := range options {
		dStep[route.Step] += d[i]
		ofLogSize += d[i] * route.LogSize
		if ofSender += d[i]; i+1 == len(options) || options[i+1].From != route.From {
			kernel.Axpy(dProbe, ofSender, op.flow.state(route.From))
			ofSender = 0
		}
	}
	t.Grad(op.router.OfLogSize).Data[0] += ofLogSize
}
