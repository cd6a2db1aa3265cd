package walk

import (
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// Query asks where Step leads from Source, beyond the facts that the graph has.
type Query struct {
	Source graph.Entity
	Step   graph.Step
	// Hidden facts are treated as absent from the graph.
	Hidden []graph.Fact
}

// Walker runs a model on a graph, one query at a time. It belongs to one goroutine.
type Walker struct {
	frontier
	model  *Model
	flow   nn.Flow
	rounds []*round // those past used are kept for their memory
	used   int
	// steering is the weight of the routers' loss.
	steering float32

	query        Query
	signature    nn.HopWeights
	known        []int32 // places of the answers that the graph already has
	finalists    []int32 // places, in order
	hearing      round   // the plan of who the finalists hear from
	coarseRows   []int32 // each entity's state after spreading
	coarse, fine reading // for every entity; for the finalists
	rest         *nn.Tensor

	heard  []nn.Edge // scratch for trails
	shares []float32
}

// reading is scores with the vector that they were read by.
type reading struct{ vector, scores *nn.Tensor }

// NewWalker returns a walker. The model must have been made for the graph's relations.
func NewWalker(m *Model, g *graph.Graph) *Walker {
	w := &Walker{model: m, steering: 0.1}
	w.graph, w.places = g, make([]int32, g.NumEntities())
	w.flow.Carriers = 256
	if steps := 2 * g.NumRelations(); steps >= manySteps {
		w.stepPlaces = make([]int32, steps)
	}
	return w
}

// Walk scores the answers to q. Its results hold until the next walk, or until the tape is reset.
func (w *Walker) Walk(t *nn.Tape, q Query) {
	m := w.model
	w.query, w.used = q, 0
	w.reset(q.Hidden)
	w.flow.Reset(t, levelStates)
	kinship := w.kinship(t)
	context := w.begin(t, kinship)

	keys := m.keys.at(t, context, kinship)
	for _, l := range m.spread {
		router := l.router(t, context, keys)
		r := w.spread(router)
		weights := l.at(t, r, context, kinship)
		w.flow.Steer(r.routes, router, w.steering)
		w.pass(r, weights)
	}
	w.touch(slices.AppendSeq(t.Ints(popularSize)[:0], w.popular(q.Step, popularSize)))
	w.sign()
	w.coarseRows = append(w.coarseRows[:0], w.rows...)
	w.coarse = w.read(w.rows, m.coarse.at(t, context))

	w.chooseFinalists(t)
	w.consult(&w.hearing, w.finalists)
	for _, l := range m.refine {
		r := w.refine(l)
		w.pass(r, l.at(t, r, context, kinship))
	}
	rows := t.Ints(len(w.finalists))
	for i, place := range w.finalists {
		rows[i] = w.rows[place]
	}
	w.fine, w.rest = w.read(rows, m.fine.at(t, context)), m.untouchedShare.at(t, context)
}

// begin gives the source its state, and returns the query's context.
func (w *Walker) begin(t *nn.Tape, kinship *nn.Tensor) *nn.Tensor {
	m, step := w.model, t.Ints(1)
	step[0] = w.query.Step
	asked := t.Embed(m.queries, step)
	w.signature = nn.HopWeights{Table: m.signatures.at(t, asked, kinship), Gain: m.signatureGain.at(t, asked)}
	w.touch([]graph.Entity{w.query.Source})
	w.sign()
	signature := w.flow.Get(w.rows[0])
	context := t.Concat(asked, signature)
	w.rows[0] = w.flow.Put(t.Add(signature, m.start.at(t, context)))
	return context
}

func (w *Walker) newRound() *round {
	if w.used == len(w.rounds) {
		w.rounds = append(w.rounds, new(round))
	}
	r := w.rounds[w.used]
	w.used++
	r.reset()
	return r
}

// pass gives a round's receivers their new states.
func (w *Walker) pass(r *round, weights nn.HopWeights) {
	r.hop, r.facts = w.flow.Pass(r.Messages, weights), weights.Mix != nil
	for i, place := range r.places {
		w.rows[place] = r.hop.First + int32(i)
	}
}

// sign gives each entity that has no state yet its signature.
func (w *Walker) sign() {
	r := w.newRound()
	w.describe(r)
	w.rows = append(w.rows, r.places...)
	w.pass(r, w.signature)
}

// spread returns the round of the facts that the router chooses.
func (w *Walker) spread(router nn.Router) *round {
	r, budget := w.newRound(), int32(w.model.Edges)
	w.offer(appeals{w.flow.Peek(w.rows, router.Probe), router.OfStep.Data, router.OfLogSize.Data[0]}, budget)
	w.choose(r, budget)
	w.sign()
	w.deliver(r)
	w.narrow(r)
	return r
}

func (w *Walker) read(rows []int32, vector *nn.Tensor) reading {
	return reading{vector, w.flow.Read(rows, vector)}
}

func (w *Walker) chooseFinalists(t *nn.Tape) {
	scores := t.Floats(len(w.rows))
	copy(scores, w.coarse.scores.Data)
	w.known = w.known[:0]
	for _, e := range w.knownAnswers() {
		if place := w.places[e] - 1; place >= 0 {
			w.known, scores[place] = append(w.known, place), RuledOut
		}
	}
	w.finalists = w.finalists[:0]
	for _, place := range w.pick(scores, nil, int32(w.model.Finalists)) {
		if scores[place] != RuledOut {
			w.finalists = append(w.finalists, place)
		}
	}
}

func (w *Walker) knownAnswers() []graph.Entity {
	return w.slots(w.query.Source).follow(w.query.Step)
}

// refine returns the finalists' round for a layer.
func (w *Walker) refine(l layer) *round {
	r := w.newRound()
	if l.hears() {
		w.bind(r, &w.hearing)
		w.narrow(r)
	} else {
		for _, place := range w.finalists {
			r.receive(place, w.rows[place], 1)
		}
	}
	return r
}
