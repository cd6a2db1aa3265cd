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

const width = nn.StateWidth

var (
	queryWidth   = int(knob("QW", 32))
	contextWidth = queryWidth + width
)

// Model holds the weights. The context of a query is its step's vector and its source's signature.
type Model struct {
	Config
	queries   *nn.Param
	signature struct {
		table stepTable
		gain  dial
	}
	start         dial
	keys          stepTable // what the routers know of a step
	spread        []spreadLayer
	refine        []layer
	coarse, fine  dial
	restOfTheMass dial
}

// NewModel adds the weights for a graph of so many relations to ps. Those whose name ends in
// StepSuffix have one row for each step, and one more.
func NewModel(ps *nn.Params, config Config, relations int) *Model {
	rows := 2*relations + 1
	m := &Model{Config: config, queries: ps.Normal("walk.query"+StepSuffix, rows, queryWidth, knob("QINIT", 0.5))}
	m.signature.table = newStepTable(ps, "walk.signature", rows, queryWidth, knob("SINIT", 0.1), 0)
	m.signature.gain = newDial(ps, "walk.signature.gain", queryWidth, width, knob("SGAIN", 0.5), 0)
	m.start = newDial(ps, "walk.start", contextWidth, width, knob("START", 2), 1)
	m.keys = newStepTable(ps, "walk.keys", rows, contextWidth, 0.1, 0)
	for i := range config.Spread {
		name := fmt.Sprintf("walk.spread%d", i)
		m.spread = append(m.spread, spreadLayer{
			layer:     newLayer(ps, name, rows),
			probe:     newDial(ps, name+".probe", contextWidth, width, 0, 0),
			key:       newDial(ps, name+".key", contextWidth, width, 0, 0.2),
			ofLogSize: ps.Constant(name+".size", 1, 1, -0.5),
		})
	}
	for i := range int(knob("REFINE", 2)) {
		m.refine = append(m.refine, newLayer(ps, fmt.Sprintf("walk.refine%d", i), rows))
	}
	for i := range int(knob("PONDER", 1)) {
		m.refine = append(m.refine, newLayer(ps, fmt.Sprintf("walk.ponder%d", i), 0))
	}
	m.coarse = newDial(ps, "walk.coarse", contextWidth, width, 0, 0.05)
	m.fine = newDial(ps, "walk.fine", contextWidth, width, 0, 0.05)
	m.restOfTheMass = newDial(ps, "walk.rest", contextWidth, 1, 0, 0)
	return m
}

// StepSuffix ends the names of the weights that are kept by step.
const StepSuffix = ".steps"

// dial is a vector that depends on the query. At first it hardly does, so that what one relation
// teaches serves all.
type dial struct {
	linear nn.Linear
	mean   float32
}

func newDial(ps *nn.Params, name string, in, out int, mean, deviation float64) dial {
	linear := nn.Linear{Weight: ps.Normal(name+".weight", in, out, knob("DINIT", 0.02)), Bias: ps.Normal(name+".bias", 1, out, deviation)}
	linear.Weight.Rate = float32(knob("DRATE", 0.15))
	return dial{linear, float32(mean)}
}

func (d dial) at(t *nn.Tape, context *nn.Tensor) *nn.Tensor {
	return t.Affine(d.linear.Forward(t, t.Dropout(context, dropCtx)), 1, d.mean)
}

// stepTable gives each step a vector for one query: its own, turned by the query, plus a term
// from how the step relates to the query's step.
type stepTable struct {
	own, ofKinship *nn.Param
	gain, shift    dial
}

func newStepTable(ps *nn.Params, name string, rows, context int, deviation, shared float64) stepTable {
	s := stepTable{
		own:       ps.Normal(name+StepSuffix, rows, width, deviation),
		ofKinship: ps.Normal(name+".kinship", kinshipWidth, width, knob("KINIT", 0.3)),
		gain:      newDial(ps, name+".turn", context, width, 1, 0),
		shift:     newDial(ps, name+".shift", context, width, 0, shared),
	}
	s.own.Rate = float32(knob("SRATE", 2))
	return s
}

func (s stepTable) at(t *nn.Tape, context, kinship *nn.Tensor) *nn.Tensor {
	return t.Modulate(t.Dropout(t.Use(s.own), dropOwn), s.gain.at(t, context), s.shift.at(t, context), kinship, t.Use(s.ofKinship))
}

// layer turns messages into states. One without a table gets no messages.
type layer struct {
	table      stepTable
	mix        *nn.Param
	bias, gain dial
}

func newLayer(ps *nn.Params, name string, rows int) layer {
	l := layer{
		mix:  ps.Normal(name+".mix", kernel.InboxWidth, width, knob("MINIT", 0.1)),
		bias: newDial(ps, name+".bias", contextWidth, width, 0, knob("BINIT", 0.3)),
		gain: newDial(ps, name+".gain", contextWidth, width, 1, 0),
	}
	l.mix.Rate = float32(knob("MRATE", 1))
	if rows > 0 {
		l.table = newStepTable(ps, name, rows, contextWidth, knob("TINIT", 0.3), knob("TSHARED", 0.5))
	}
	return l
}

func (l layer) hears() bool { return l.table.own != nil }

func (l layer) at(t *nn.Tape, context, kinship *nn.Tensor) nn.HopWeights {
	w := nn.HopWeights{Mix: t.Use(l.mix), Bias: l.bias.at(t, context), Gain: t.Dropout(l.gain.at(t, context), dropGain), Table: t.New(0, width)}
	if l.hears() {
		w.Table = l.table.at(t, context, kinship)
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
