package hmn

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/kmeans"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// Slot is an entity and a step, as rows of the weights.
type Slot = kmeans.Pair

// Hierarchy is the layers of a memory. It is an index: made from the weights, and made again as they change.
type Hierarchy struct {
	// Slots is the base layer, in the order of its clusters.
	Slots []Slot
	// Pools holds the mean features of each cluster, for each layer above the base.
	Pools []*nn.Tensor
}

// depth returns the log₂ of the number of clusters in a layer above the base. Clusters have about as many members
// in every layer.
func (n *Network) depth(slots, layer int) int {
	layers := float64(len(n.layers))
	return int(math.Round(math.Log2(float64(max(slots, 1))) * (layers - float64(layer)) / layers))
}

// members returns which slots of the layer below belong to a cluster; of the base layer, if base is set.
func (n *Network) members(h *Hierarchy, layer, i int, base bool) (from, to int) {
	size := len(h.Slots)
	if !base && layer > 1 {
		size = 1 << n.depth(size, layer-1)
	}
	return kmeans.Span(size, n.depth(len(h.Slots), layer), i)
}

// Fits reports whether the hierarchy can be this network's.
func (n *Network) Fits(h *Hierarchy) bool {
	for i, pool := range h.Pools {
		if pool.Rows != 1<<n.depth(len(h.Slots), i+1) || pool.Cols != n.valueWidth() {
			return false
		}
	}
	for _, slot := range h.Slots {
		if uint32(slot[0]) >= uint32(n.Entities.Rows) || uint32(slot[1]) >= uint32(n.Steps.Rows) {
			return false
		}
	}
	return len(h.Pools) == len(n.layers)-1
}

// Cluster groups the slots of the graph that the weights are made for by their keys. Pool must follow.
func (n *Network) Cluster(h *Hierarchy, v View, threads int) {
	if h.Slots == nil {
		for entity := range int32(n.Entities.Rows) {
			v.eachSlot(entity, func(slot Slot) { h.Slots = append(h.Slots, slot) })
		}
	}
	if len(n.layers) == 1 {
		return
	}
	// A key's coordinates have no order of importance, so a few of them keep its distances as well as any.
	const sketchWidth = 32
	t := nn.NewTape(false)
	keys, _ := n.baseMaps(t)
	byFeature := t.LastColumns(keys, min(sketchWidth, keys.Cols))
	sketch := func(table *nn.Param, firstFeature int) *nn.Tensor {
		return t.MatMul(t.Use(table), t.Wrap(table.Cols, byFeature.Cols, byFeature.Data[firstFeature*byFeature.Cols:]))
	}
	entities, steps := sketch(n.Entities, 0), sketch(n.slotSteps, n.Entities.Cols)
	kmeans.Sort(h.Slots, entities.Matrix(), steps.Matrix(), n.depth(len(h.Slots), 1), threads)
}

// Pool brings the features of the clusters up to date.
func (n *Network) Pool(h *Hierarchy, v View) {
	if h.Pools == nil {
		for layer := 1; layer < len(n.layers); layer++ {
			rows := 1 << n.depth(len(h.Slots), layer)
			h.Pools = append(h.Pools, &nn.Tensor{Rows: rows, Cols: n.valueWidth(), Data: make([]float32, rows*n.valueWidth())})
		}
	}
	t := nn.NewTape(false)
	for below, pool := range h.Pools {
		for i := range pool.Rows {
			t.Reset()
			if from, to := n.members(h, below+1, i, false); below == 0 {
				n.pool(t, pool.Row(i), v, h.Slots[from:to])
			} else {
				copy(pool.Row(i), t.Mean(h.Pools[below-1], nn.Segments{from, to}).Data)
			}
		}
	}
}

// pool sets dst to the mean features of a sample of the slots. A cluster has no role.
func (n *Network) pool(t *nn.Tape, dst []float32, v View, slots []Slot) {
	const mostSlots, mostTargets = 32, 4
	sample, targets := make([]Slot, min(len(slots), mostSlots)), newList[int32]()
	for i := range sample {
		sample[i] = slots[i*len(slots)/len(sample)]
		targets.items = v.targets(targets.items, sample[i], mostTargets, 0, [2]int32{-1, -1})
		targets.close()
	}
	whole := nn.Segments{0, len(sample)}
	copy(dst, nn.Slots{Segments: whole, Values: n.identities(t, sample)}.Mean(t).Data)
	copy(dst[len(dst)-n.Entities.Cols:], t.Mean(n.messages(t, sample, targets), whole).Data)
}
