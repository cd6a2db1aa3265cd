// Package hmn is the Hierarchical Memory Network: key-value slots for (entity, step) pairs, layers of clusters above
// them, and hops of attention that descend from the top. It includes the embedding models that give it its start.
//
// A slot's features are the vectors of its entity and its step, its role in the query, and the mean vector of the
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
	slotSteps *nn.Param
	query     nn.Linear
	queryNorm nn.LayerNorm
	layers    []layer
	// The last state corrects the source's vector, and then the aim, by as much as the step allows.
	toSource, toAim nn.Linear
	allowance       *nn.Param
}

type layer struct {
	// key is Φ_K transposed and value is Φ_V; probe and reply adapt the layer's width to the state's.
	key, value, probe, reply *nn.Param
	hops                     Hops
	gate, down               nn.Linear // not in the base layer
}

// New adds a network's weights to those of its embedding model. It starts out with that model's scores.
func New(ps *nn.Params, embedding *Embedding, c Config) *Network {
	width, steps := embedding.Entities.Cols, embedding.Steps.Rows
	n := &Network{
		Config: c, Embedding: embedding,
		slotSteps: ps.Normal("memory.slot_steps", steps, c.StepWidth, Knob("SINIT", 0.3)),
		query:     nn.NewLinear(ps, "memory.query", width+c.StepWidth, c.State),
		queryNorm: nn.NewLayerNorm(ps, "memory.query_norm", c.State),
		toSource:  silentLinear(ps, "memory.to_source", c.State, width),
		toAim:     silentLinear(ps, "memory.to_aim", c.State, width),
		allowance: ps.Constant("memory.allowance", steps, width, 1),
	}
	n.slotSteps.Rate = float32(Knob("SRATE", 5))
	n.allowance.Rate = float32(Knob("ARATE", 20))
	n.toSource.Weight.Rate = float32(Knob("TOSRC", 1))
	n.toAim.Weight.Rate = float32(Knob("TOAIM", 1))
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
		l.key = matrix(".key", width, keys)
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

func (n *Network) valueWidth() int { return 2*n.Entities.Cols + n.StepWidth + roleWidth }

// keyWidth leaves out the last of the features: where the slot leads.
func (n *Network) keyWidth() int {
	if n.TiedKeys {
		return n.valueWidth()
	}
	return n.valueWidth() - n.Entities.Cols
}

// lens is all that lies between the state and the features of a layer's slots, multiplied out.
type lens struct{ probe, reply *nn.Tensor }

func (n *Network) lenses(t *nn.Tape) []lens {
	lenses := make([]lens, len(n.layers))
	var keys, values *nn.Tensor
	for i, l := range n.layers {
		key, value := l.keyMap(t), t.Use(l.value)
		if i > 0 {
			key, value = t.MatMul(key, keys), t.MatMul(values, value)
		}
		keys, values = key, value
		probe := t.Affine(t.Use(l.probe), float32(Knob("PROBE", 1)/math.Sqrt(float64(n.Widths[i]))), 0)
		lenses[i] = lens{t.MatMul(probe, keys), t.MatMul(values, t.Use(l.reply))}
	}
	return lenses
}

func (l layer) keyMap(t *nn.Tape) *nn.Tensor {
	if l.key == nil {
		return t.Transpose(t.Use(l.value))
	}
	return t.Use(l.key)
}
