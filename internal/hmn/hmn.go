// Package hmn is the Hierarchical Memory Network: key-value slots for (entity, step) pairs, layers of clusters above
// them, and hops of attention that descend from the top. It includes the embedding models that give it its start.
//
// A slot's features are the vectors of its entity and its step, its role in the query, and a message from the
// entities that it leads to. The maps to keys and values are linear, so a cluster's mean key is the key of its mean
// features. A query therefore maps its state into the space of features, and no slot is ever transformed.
package hmn

import (
	"fmt"
	"math"

	"github.com/hoptrail/hoptrail/internal/nn"
)

// Config is the shape of a network.
type Config struct {
	// Widths lists the layers from the base up. With one layer the memory is flat, and every query scans it.
	Widths    []int `json:"widths"`
	State     int   `json:"state"`
	StepWidth int   `json:"step_width"`
	// Hops is the number of hops in the base layer, UpperHops in each of the others.
	Hops      int `json:"hops"`
	UpperHops int `json:"upper_hops"`
	// Independent is as in [Hops]. TiedKeys addresses slots by their values.
	Independent bool    `json:"independent"`
	TiedKeys    bool    `json:"tied_keys"`
	Dropout     float32 `json:"dropout"`
}

// Queries lists (source, step) pairs, as rows of the weights. Answers is set in training only.
type Queries struct{ Sources, Steps, Answers []int32 }

// Network is a Hierarchical Memory Network.
type Network struct {
	Config
	*Embedding
	// Trust is the network's part in a prediction; the embedding model has the rest.
	Trust float32

	stepMoves *nn.Tensor // the embedding model's move for every step
	// entityGain and messageGain bring the embedding model's vectors to a deviation near 1.
	entityGain, messageGain float32
	slotSteps               *nn.Param
	query                   nn.Linear
	queryNorm               nn.LayerNorm
	layers                  []layer
	// The last state gives a vector for the source, and a correction to its aim as far as the step allows.
	toSource, toAim nn.Linear
	allowance       *nn.Param
	// skips weighs, for each step, the messages that each hop in the base layer read, as a vector for the source.
	skips *nn.Param
}

type layer struct {
	// key is Φ_K and value is Φ_V; probe and reply adapt the layer's width to the state's.
	key, value, probe, reply *nn.Param
	hops                     Hops
	gate, down               nn.Linear // not in the base layer
}

// New adds the weights of a network that reads a trained embedding model, and never changes it.
func New(ps *nn.Params, embedding *Embedding, c Config) *Network {
	width, steps := embedding.Entities.Cols, embedding.Steps.Rows
	n := &Network{
		Config: c, Embedding: embedding, Trust: 1,
		slotSteps: ps.Normal("memory.slot_steps", steps, c.StepWidth, 1),
		query:     nn.NewLinear(ps, "memory.query", c.StepWidth, c.State),
		queryNorm: nn.NewLayerNorm(ps, "memory.query_norm", c.State),
		toSource:  silentLinear(ps, "memory.to_source", c.State, width),
		toAim:     silentLinear(ps, "memory.to_aim", c.State, width),
		allowance: ps.Constant("memory.allowance", steps, width, 1),
		skips:     ps.Constant("memory.skips", c.Hops*steps, width, 1/float32(c.Hops)),
	}
	// Each row of these is in few batches.
	n.slotSteps.Rate, n.allowance.Rate, n.skips.Rate = 10, 10, 20
	n.measure()
	keys, values := n.keyWidth(), n.valueWidth()
	for i, width := range c.Widths {
		n.layers = append(n.layers, n.newLayer(ps, i, keys, values))
		keys, values = width, width
	}
	return n
}

func silentLinear(ps *nn.Params, name string, in, out int) nn.Linear {
	return nn.Linear{Weight: ps.Constant(name+".weight", in, out, 0), Bias: ps.Constant(name+".bias", 1, out, 0)}
}

// newLayer returns layer i, over keys and values of the given widths.
func (n *Network) newLayer(ps *nn.Params, i, keys, values int) layer {
	name, width, hops := fmt.Sprint("memory.layer", i+1), n.Widths[i], n.UpperHops
	matrix := func(part string, in, out int) *nn.Param {
		return ps.Normal(name+part, in, out, 1/math.Sqrt(float64(in)))
	}
	l := layer{value: matrix(".value", values, width), probe: matrix(".probe", n.State, width), reply: matrix(".reply", width, n.State)}
	if !n.TiedKeys {
		l.key = matrix(".key", keys, width)
	}
	if i == 0 {
		hops = n.Hops
	} else {
		l.gate = nn.Linear{Weight: ps.Constant(name+".gate.weight", n.State, 1, 0), Bias: ps.Constant(name+".gate.bias", 1, 1, 2)}
		l.down = silentLinear(ps, name+".down", n.State, n.State)
	}
	l.hops = NewHops(ps, name, n.State, hops)
	l.hops.Independent, l.hops.Dropout = n.Independent, n.Dropout
	return l
}

// lens is all that lies between the state and the features of a layer's slots, multiplied out.
type lens struct{ probe, reply *nn.Tensor }

func (n *Network) lenses(t *nn.Tape) []lens {
	lenses := make([]lens, len(n.layers))
	keys, values := n.baseMaps(t)
	for i, l := range n.layers {
		if i > 0 {
			keys, values = t.MatMul(keys, l.keyMap(t)), t.MatMul(values, t.Use(l.value))
		}
		probe := t.Affine(t.Use(l.probe), float32(0.5/math.Sqrt(float64(n.Widths[i]))), 0)
		lenses[i] = lens{t.MatMulT(probe, keys), t.MatMul(values, t.Use(l.reply))}
	}
	return lenses
}

// baseMaps returns the maps from a slot's features to its key and its value.
func (n *Network) baseMaps(t *nn.Tape) (keys, values *nn.Tensor) {
	gains := n.gains(t)
	return t.WeighRows(n.layers[0].keyMap(t), t.Wrap(n.keyWidth(), 1, gains.Data)), t.WeighRows(t.Use(n.layers[0].value), gains)
}

func (l layer) keyMap(t *nn.Tape) *nn.Tensor {
	if l.key == nil {
		return t.Use(l.value)
	}
	return t.Use(l.key)
}
