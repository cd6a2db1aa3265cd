package hmn

import (
	"cmp"
	"slices"

	"github.com/hoptrail/hoptrail/internal/nn"
)

// Predictor answers queries with weights that no longer change. It is safe for concurrent use.
type Predictor struct {
	embedding *Embedding
	memory    Memory
	lenses    []lens
	answers   nn.Table
}

// Predictor scores by the embedding model alone.
func (e *Embedding) Predictor() *Predictor {
	return &Predictor{embedding: e, answers: nn.NewTable(e.Entities, e.Distance())}
}

// Predictor scores by the whole network.
func (m Memory) Predictor() *Predictor {
	p := m.Embedding.Predictor()
	p.memory, p.lenses = m, m.lenses(nn.NewTape(false))
	return p
}

// Score sets each row of dst, from i*stride on, to the log probability of each entity as the answer to query i.
func (p *Predictor) Score(t *nn.Tape, dst []float32, stride int, q Queries) {
	p.answers.LogProbabilities(t, dst, stride, p.aim(t, q, nil))
}

func (p *Predictor) aim(t *nn.Tape, q Queries, trace []Reading) *nn.Tensor {
	if p.memory.Network == nil {
		return p.embedding.Aim(t, q)
	}
	d := descent{Memory: p.memory, Queries: q, t: t, lenses: p.lenses, trace: trace}
	return t.Add(t.Affine(d.run(), d.Trust, 0), t.Affine(d.Aim(t, q), 1-d.Trust, 0))
}

// Reading is what a query attended to in one layer.
type Reading struct {
	// Share is the part of the final state that came from this layer.
	Share float32
	// Attended is in order of weight, and is empty if a gate ended the descent above the layer.
	Attended []Attended
}

// Attended is a slot or a cluster, with its attention averaged over the layer's hops.
type Attended struct {
	Weight float32
	// Slots is the cluster's part of the base layer, or the one slot.
	Slots []Slot
}

// Explain returns a Reading for each layer, from the base up; none for an embedding model alone.
func (p *Predictor) Explain(source, step int32) []Reading {
	trace := make([]Reading, len(p.lenses))
	p.aim(nn.NewTape(false), Queries{Sources: []int32{source}, Steps: []int32{step}}, trace)
	for _, reading := range trace {
		slices.SortStableFunc(reading.Attended, func(a, b Attended) int { return cmp.Compare(b.Weight, a.Weight) })
	}
	return trace
}

func (d *descent) traceClusters(layer int, clusters []int32, attention []float32) {
	for i, c := range clusters {
		if from, to := d.members(d.Hierarchy, layer, int(c), true); from < to {
			d.trace[layer].add(d.Hierarchy.Slots[from:to], attention[i]/float32(d.UpperHops))
		}
	}
}

func (d *descent) traceSlots(slots []Slot, attention []float32) {
	for i := range slots {
		d.trace[0].add(slots[i:i+1], attention[i]/float32(d.Hops))
	}
}

func (r *Reading) add(slots []Slot, weight float32) {
	if i := slices.IndexFunc(r.Attended, func(a Attended) bool { return a.Slots[0] == slots[0] }); i >= 0 {
		r.Attended[i].Weight += weight
	} else {
		r.Attended = append(r.Attended, Attended{weight, slots})
	}
}
