// Package walk is the walker: a graph network that scores the answers to a query (entity, step) by
// passing messages outward from the entity along real facts. It has weights for steps and none for
// entities, so it works on entities that it never saw, and the facts that carried a score are its evidence.
//
// A walk has two stages. Spreading layers each follow the most promising facts, up to a budget, so
// the cost does not depend on the size of the graph. Then the best-scored entities become finalists
// and hear from all their neighbours.
package walk

import (
	"fmt"

	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/nn"
)

const (
	width = nn.StateWidth
	// The context of a query is its step's vector and its source's signature.
	contextWidth = 2 * width
	// The finalists go through layers that hear from neighbours, and then through some that do not.
	hearingLayers, silentLayers = 2, 2
)

// StepSuffix ends the names of the weights that have one row for each step, and one more.
const StepSuffix = ".steps"

// Model holds the weights.
type Model struct {
	Config
	queries        *nn.Param
	signatures     stepTable
	signatureGain  dial
	start          dial      // marks the source
	keys           stepTable // what the routers know of a step
	spread         []spreadLayer
	refine         []layer
	coarse, fine   dial // read the scores of the two stages
	untouchedShare dial
}

// NewModel adds the weights for a graph of so many relations to ps.
func NewModel(ps *nn.Params, config Config, relations int) *Model {
	rows := 2*relations + 1
	m := &Model{
		Config:        config,
		queries:       ps.Normal("walk.query"+StepSuffix, rows, width, 0.5),
		signatures:    newStepTable(ps, "walk.signature", rows, width, 0.1, 0),
		signatureGain: newDial(ps, "walk.signature.gain", width, width, 0.5, 0),
		start:         newDial(ps, "walk.start", contextWidth, width, 2, 1),
		keys:          newStepTable(ps, "walk.keys", rows, contextWidth, 0.1, 0),
	}
	for i := range config.Spread {
		name := fmt.Sprint("walk.spread", i)
		m.spread = append(m.spread, spreadLayer{
			layer:     newLayer(ps, name, rows),
			probe:     newDial(ps, name+".probe", contextWidth, width, 0, 0),
			key:       newDial(ps, name+".key", contextWidth, width, 0, 0.2),
			ofLogSize: ps.Constant(name+".size", 1, 1, -0.5),
		})
	}
	for i := range hearingLayers + silentLayers {
		if i == hearingLayers {
			rows = 0
		}
		m.refine = append(m.refine, newLayer(ps, fmt.Sprint("walk.refine", i), rows))
	}
	m.coarse = newDial(ps, "walk.coarse", contextWidth, width, 0, 0.05)
	m.fine = newDial(ps, "walk.fine", contextWidth, width, 0, 0.05)
	m.untouchedShare = newDial(ps, "walk.untouched", contextWidth, 1, 0, 0)
	return m
}

// dial is a vector that depends on the query. At first it hardly does, and it learns to slowly, so
// that what one relation teaches serves all.
type dial struct {
	linear nn.Linear
	mean   float32
}

func newDial(ps *nn.Params, name string, in, out int, mean float32, deviation float64) dial {
	linear := nn.Linear{Weight: ps.Normal(name+".weight", in, out, 0.02), Bias: ps.Normal(name+".bias", 1, out, deviation)}
	linear.Weight.Rate = 0.15
	return dial{linear, mean}
}

func (d dial) at(t *nn.Tape, context *nn.Tensor) *nn.Tensor {
	return t.Affine(d.linear.Forward(t, context), 1, d.mean)
}

// stepTable gives each step a vector for one query: its own, turned and shifted by the query, plus
// a term from its kinship with the query's step.
type stepTable struct {
	own, ofKinship *nn.Param
	turn, shift    dial
}

// newStepTable takes the deviations of each step's own vector and of the shift that all share.
func newStepTable(ps *nn.Params, name string, rows, context int, own, shared float64) stepTable {
	s := stepTable{
		own:       ps.Normal(name+StepSuffix, rows, width, own),
		ofKinship: ps.Normal(name+".kinship", kinshipWidth, width, 0.3),
		turn:      newDial(ps, name+".turn", context, width, 1, 0),
		shift:     newDial(ps, name+".shift", context, width, 0, shared),
	}
	s.own.Rate = 2 // a step takes part in few queries
	return s
}

// at returns the vectors of all steps.
func (s stepTable) at(t *nn.Tape, context, kinship *nn.Tensor) *nn.Tensor {
	return s.turned(t, t.Use(s.own), context, kinship)
}

// of returns the vectors that a round's edges name.
func (s stepTable) of(t *nn.Tape, r *round, context, kinship *nn.Tensor) *nn.Tensor {
	if !r.narrowed {
		return s.at(t, context, kinship)
	}
	return s.turned(t, t.Embed(s.own, r.steps), context, t.Gather(kinship, r.steps))
}

func (s stepTable) turned(t *nn.Tape, own, context, kinship *nn.Tensor) *nn.Tensor {
	const dropout = 0.15 // keeps a small graph's relations from being learned by heart
	return t.Modulate(t.Dropout(own, dropout), s.turn.at(t, context), s.shift.at(t, context), kinship, t.Use(s.ofKinship))
}

// layer turns messages into states. One with no rows in its table gets no messages.
type layer struct {
	table      stepTable
	mix        *nn.Param
	bias, gain dial
}

func newLayer(ps *nn.Params, name string, rows int) layer {
	l := layer{
		mix:  ps.Normal(name+".mix", kernel.InboxWidth, width, 0.1),
		bias: newDial(ps, name+".bias", contextWidth, width, 0, 0.3),
		gain: newDial(ps, name+".gain", contextWidth, width, 1, 0),
	}
	if rows > 0 {
		l.table = newStepTable(ps, name, rows, contextWidth, 0.3, 0.5)
	}
	return l
}

func (l layer) hears() bool { return l.table.own != nil }

func (l layer) at(t *nn.Tape, r *round, context, kinship *nn.Tensor) nn.HopWeights {
	w := nn.HopWeights{Mix: t.Use(l.mix), Bias: l.bias.at(t, context), Gain: l.gain.at(t, context), Table: t.New(0, width)}
	if l.hears() {
		w.Table = l.table.of(t, r, context, kinship)
	}
	return w
}

// spreadLayer is a layer with a router, which values a slot by its sender's state, its step and its size.
type spreadLayer struct {
	layer
	probe, key dial
	ofLogSize  *nn.Param
}

func (l spreadLayer) router(t *nn.Tape, context, keys *nn.Tensor) nn.Router {
	ofStep := t.MatMul(keys, t.Reshape(l.key.at(t, context), 1))
	return nn.Router{Probe: l.probe.at(t, context), OfStep: ofStep, OfLogSize: t.Use(l.ofLogSize)}
}
