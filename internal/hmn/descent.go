package hmn

import "github.com/hoptrail/hoptrail/internal/nn"

const (
	// beam is how many clusters of a layer are opened in the layer below.
	beam = 2
	// mostClusters is how many of a layer's candidates a hop attends to.
	mostClusters = 8
	// gateThreshold ends a prediction's descent. Above it the gate mixes the layers' states, as it does in training.
	gateThreshold = 0.1
)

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
	hints   *nn.Tensor   // from likeness
	heard   []*nn.Tensor // the messages that each hop in the base layer read
	loss    float64
	trace   []Reading // by layer, of the first query; nil if not wanted
}

// Train returns the vector that each query's answers should match, and the losses of the descent.
func (m Memory) Train(t *nn.Tape, q Queries, lesson Lesson) (aims *nn.Tensor, loss float64) {
	d := descent{Memory: m, Lesson: lesson, Queries: q, t: t, lenses: m.lenses(t)}
	aims = d.run()
	return aims, d.loss
}

// run returns the network's own aims. The source's vector guides the choice of clusters and is never read: it was
// fitted to the very facts that training hides, so a network that saw it would learn to decode them from it.
func (d *descent) run() *nn.Tensor {
	t, n := d.t, len(d.Sources)
	d.reached, d.ended, d.hints = make([][]int32, n), make([]bool, n), d.likeness()
	query := d.queryNorm.Forward(t, d.query.Forward(t, t.Embed(d.slotSteps, d.Steps)))

	state, result, going := query, t.Zeros(n, d.State), t.Affine(t.Zeros(n, 1), 0, 1)
	for layer := len(d.layers) - 1; layer > 0; layer-- {
		state = d.readClusters(layer, state, query)
		gate := d.gate(layer, state)
		stopping := t.Mul(going, t.Affine(gate, -1, 1))
		result, going = t.Add(result, d.contribute(layer, state, stopping)), t.Mul(going, gate)
		state = d.layers[layer].down.Residual(t, state, state, 0)
	}
	state = d.layers[0].hops.Forward(t, state, query, d.readBase)
	result = t.Dropout(t.Add(result, d.contribute(0, state, going)), d.Dropout)
	return d.aim(result, going)
}

// aim turns the last states into vectors for the answers. base is each query's share that came to the base layer.
func (d *descent) aim(states, base *nn.Tensor) *nn.Tensor {
	t, steps := d.t, d.Steps
	sources := d.toSource.Forward(t, states)
	for hop, heard := range d.heard {
		rows := t.Ints(len(steps))
		for i, step := range steps {
			rows[i] = step*int32(d.Hops) + int32(hop)
		}
		sources = t.Add(sources, t.Affine(t.WeighRows(t.Mul(heard, t.Embed(d.skips, rows)), base), d.messageGain, 0))
	}
	moves := t.Untracked(func() *nn.Tensor { return t.Gather(d.stepMoves, steps) })
	correction := t.Mul(d.toAim.Forward(t, states), t.Embed(d.allowance, steps))
	return t.Add(d.move(t, t.Affine(sources, 1/d.entityGain, 0), moves), t.Affine(correction, 1/d.messageGain, 0))
}

// likeness returns probes that favour slots whose entity is like the source and whose step is like the query's.
func (d *descent) likeness() *nn.Tensor {
	const sameEntity, sameStep = 6, 16 // about what each adds to a slot's score
	t := d.t
	entities := t.Untracked(func() *nn.Tensor {
		return t.Affine(t.Embed(d.Entities, d.Sources), sameEntity*d.entityGain*d.entityGain/float32(d.Entities.Cols), 0)
	})
	steps := t.Affine(t.Embed(d.slotSteps, d.Steps), sameStep/float32(d.StepWidth), 0)
	return t.Concat(t.Concat(entities, steps), t.Zeros(len(d.Sources), d.keyWidth()-entities.Cols-steps.Cols))
}

// guide returns the probes that search the hierarchy: the likeness, and learned probes within a bound. Without the
// bound, training sends every query to one cluster.
func (d *descent) guide(probes *nn.Tensor) *nn.Tensor {
	t, limit := d.t, 6/float32(probes.Cols)
	return t.Add(d.hints, t.Affine(t.Tanh(t.Affine(probes, 1/limit, 0)), limit, 0))
}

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
		probes := d.guide(t.MatMul(state, d.lenses[layer].probe))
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

// contribute weighs a layer's states by the share of each query that stops there.
func (d *descent) contribute(layer int, state, shares *nn.Tensor) *nn.Tensor {
	if d.trace != nil {
		d.trace[layer].Share = shares.Data[0]
	}
	d.layerUseLoss(shares)
	return d.t.WeighRows(state, shares)
}
