package hmn

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/nn"
)

const (
	// beam is how many clusters of a layer are opened in the layer below.
	beam = 2
	// mostClusters is how many of a layer's candidates a hop attends to.
	mostClusters = 8
	// gateThreshold ends a prediction's descent. Above it the gate mixes the layers' states, as it does in training.
	gateThreshold = 0.1
)

// Losses weighs the losses that concern attention and the gates.
type Losses struct{ Entropy, LayerUse, Structure float32 }

// Memory is a network with what it reads.
type Memory struct {
	*Network
	View      View
	Hierarchy *Hierarchy
}

// Lesson is what training adds to a descent.
type Lesson struct {
	Losses
	// The fact to predict is hidden from its slots. HidePair also hides every other fact between its entities.
	HidePair bool
}

// descent takes a batch of queries from the top layer to the base.
type descent struct {
	Memory
	Lesson
	Queries
	t      *nn.Tape
	lenses []lens
	// opened lists the clusters of the layer above whose members each query may attend to; nil for the whole layer.
	opened [][]int32
	// reached lists the entities that each query's earlier hops led to.
	reached [][]int32
	ended   []bool
	loss    float64
	trace   []Reading // by layer, of the first query; nil if not wanted
}

// Train returns the vector that each query's answers should match, and the losses of the descent.
func (m Memory) Train(t *nn.Tape, q Queries, lesson Lesson) (aims *nn.Tensor, loss float64) {
	d := descent{Memory: m, Lesson: lesson, Queries: q, t: t, lenses: m.lenses(t)}
	aims = d.run()
	return aims, d.loss
}

var (
	srcDrop = float32(Knob("SRCDROP", 1))
	endDrop = float32(Knob("ENDDROP", 1))
	mask    = float32(Knob("MASK", 0))
)

func (d *descent) run() *nn.Tensor {
	t, n := d.t, len(d.Sources)
	d.reached, d.ended = make([][]int32, n), make([]bool, n)
	sources := t.Dropout(t.Embed(d.Entities, d.Sources), d.Dropout*srcDrop)
	if mask > 0 && t.Training() {
		w := t.New(n, 1)
		for i := range w.Data {
			w.Data[i] = 1
			if t.Rand.Float32() < mask {
				w.Data[i] = 0
			}
		}
		sources = t.WeighRows(sources, w)
	}
	query := d.queryNorm.Forward(t, d.query.Forward(t, t.Concat(t.Affine(sources, 1-blind, 0), t.Embed(d.slotSteps, d.Queries.Steps))))

	state, result, going := query, t.Zeros(n, d.State), t.Affine(t.Zeros(n, 1), 0, 1)
	for layer := len(d.layers) - 1; layer > 0; layer-- {
		state = d.readClusters(layer, state, query)
		gate := d.gate(layer, state)
		stopping := t.Mul(going, t.Affine(gate, -1, 1))
		result, going = t.Add(result, d.contribute(layer, state, stopping)), t.Mul(going, gate)
		state = t.Add(state, d.layers[layer].down.Forward(t, state))
	}
	state = d.layers[0].hops.Forward(t, state, query, d.readBase)
	result = t.Dropout(t.Add(result, d.contribute(0, state, going)), d.Dropout*endDrop)

	result = t.Affine(result, outScale, 0)
	aims := d.move(t, t.Add(t.Affine(sources, 1-alone, 0), d.toSource.Forward(t, result)), d.Queries.Steps)
	aims = t.Add(aims, t.Mul(d.toAim.Forward(t, result), t.Embed(d.allowance, d.Queries.Steps)))
	if t.Training() {
		return aims
	}
	return t.Add(t.Affine(aims, Trust, 0), t.Affine(d.Aim(t, d.Queries), 1-Trust, 0))
}

var Trust, blind, alone = float32(1), float32(Knob("BLIND", 0)), float32(Knob("ALONE", 0))

var outScale = float32(Knob("OUT", 0.25))

// readClusters hops in a layer above the base, and opens the clusters that the last hop favours.
func (d *descent) readClusters(layer int, state, query *nn.Tensor) *nn.Tensor {
	t, hops, pool := d.t, d.layers[layer].hops, d.Hierarchy.Pools[layer-1]
	slotsOf := func(l list[int32]) nn.Slots {
		return nn.Slots{
			Segments: l.Segments,
			Keys:     []nn.Field{{Table: pool, Rows: l.items, Width: d.keyWidth(), Fixed: true}},
			Values:   []nn.Field{{Table: pool, Rows: l.items, Width: pool.Cols, Fixed: true}},
		}
	}
	candidates := newList[int32]()
	for i := range d.Sources {
		d.eachCandidate(layer, i, func(from, to int) {
			for c := from; c < to; c++ {
				candidates.items = append(candidates.items, int32(c))
			}
		})
		candidates.close()
	}
	var favoured list[int32]
	state = hops.Forward(t, state, query, func(state *nn.Tensor) *nn.Tensor {
		probes := t.MatMul(state, d.lenses[layer].probe)
		chosen := candidates.best(slotsOf(candidates).Match(t, probes).Data, mostClusters)
		attention, read := hops.Attend(t, probes, slotsOf(chosen))
		d.entropyLoss(layer, attention)
		favoured = chosen.best(attention.Data, beam)
		if d.trace != nil {
			d.traceClusters(layer, chosen.of(0), attention.Data)
		}
		return t.MatMul(read, d.lenses[layer].reply)
	})
	d.opened = make([][]int32, len(d.Sources))
	for i := range d.opened {
		d.opened[i] = favoured.of(i)
	}
	return state
}

// eachCandidate visits the runs of a layer's slots that the layer above has opened for a query.
func (d *descent) eachCandidate(layer, query int, visit func(from, to int)) {
	switch {
	case d.ended[query]:
	case d.opened != nil:
		for _, c := range d.opened[query] {
			visit(d.members(d.Hierarchy, layer+1, int(c), false))
		}
	default:
		visit(0, d.Hierarchy.Pools[layer-1].Rows)
	}
}

// gate returns each query's share that goes on to the layer below.
func (d *descent) gate(layer int, state *nn.Tensor) *nn.Tensor {
	gate := d.t.Sigmoid(d.layers[layer].gate.Forward(d.t, state))
	for i, open := range gate.Data {
		if !d.t.Training() && open <= gateThreshold {
			gate.Data[i], d.ended[i] = 0, true
		}
	}
	return gate
}

// contribute weighs a layer's states by the share of each query that stops there. The loss of layer use is the
// divergence of the layers' mean shares from equal ones.
func (d *descent) contribute(layer int, state, shares *nn.Tensor) *nn.Tensor {
	if d.trace != nil {
		d.trace[layer].Share = shares.Data[0]
	}
	if d.LayerUse > 0 {
		total := 1e-6
		for _, share := range shares.Data {
			total += float64(share)
		}
		excess := math.Log(total / float64(shares.Rows) * float64(len(d.layers)))
		d.loss += float64(d.LayerUse) * total * excess
		grad := d.t.Grad(shares).Data
		for i := range grad {
			grad[i] += d.LayerUse * float32(excess+1)
		}
	}
	return d.t.WeighRows(state, shares)
}

// entropyLoss asks for decisive attention, the more so the higher the layer.
func (d *descent) entropyLoss(layer int, attention *nn.Tensor) {
	if d.Entropy == 0 {
		return
	}
	weight, grad := d.Entropy*float32(layer+1)/float32(len(d.layers)), d.t.Grad(attention).Data
	for i, share := range attention.Data {
		surprise := -float32(math.Log(float64(share)))
		d.loss += float64(weight * share * surprise)
		grad[i] += weight * (surprise - 1)
	}
}
