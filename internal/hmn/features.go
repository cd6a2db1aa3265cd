package hmn

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/nn"
)

// valueWidth counts a slot's features: its entity, its step, its role and its message, in that order.
func (n *Network) valueWidth() int { return 2*n.Entities.Cols + n.StepWidth + roleWidth }

// keyWidth leaves out the message, unless keys are tied to values.
func (n *Network) keyWidth() int {
	if n.TiedKeys {
		return n.valueWidth()
	}
	return n.valueWidth() - n.Entities.Cols
}

// measure reads the scale of the embedding model off a sample of its entities and steps.
func (n *Network) measure() {
	const sample = 512
	t := nn.NewTape(false)
	n.stepMoves = n.moves(t, SameNumbers(n.Steps.Rows).RowOf)
	entities, steps := make([]int32, sample), make([]int32, sample)
	for i := range sample {
		entities[i], steps[i] = int32(i*n.Entities.Rows/sample), int32(i*n.Steps.Rows/sample)
	}
	gain := func(x *nn.Tensor) float32 {
		squares := 1e-9
		for _, value := range x.Data {
			squares += float64(value) * float64(value)
		}
		return float32(math.Sqrt(float64(len(x.Data)) / squares))
	}
	vectors := t.Embed(n.Entities, entities)
	n.entityGain, n.messageGain = gain(vectors), gain(n.move(t, vectors, t.Gather(n.stepMoves, steps)))
}

// gains returns a factor for each feature. An entity's vector gets half its gain, so that slots cluster by step first.
func (n *Network) gains(t *nn.Tape) *nn.Tensor {
	gains := t.Affine(t.Zeros(n.valueWidth(), 1), 0, 1)
	for i := range n.Entities.Cols {
		gains.Data[i], gains.Data[len(gains.Data)-1-i] = n.entityGain/2, n.messageGain
	}
	return gains
}

// messages returns what each slot's targets say about its entity: their mean, taken back along its step.
func (n *Network) messages(t *nn.Tape, slots []Slot, targets list[int32]) *nn.Tensor {
	return t.Untracked(func() *nn.Tensor {
		back := t.Ints(len(slots))
		for i, slot := range slots {
			back[i] = slot[1] ^ 1
		}
		means := nn.Slots{Segments: targets.Segments, Values: []nn.Field{fixedField(t, n.Entities, targets.items)}}.Mean(t)
		return n.move(t, means, t.Gather(n.stepMoves, back))
	})
}

// identities returns the first two fields of slots: their entities and their steps. Neither gets a gradient.
func (n *Network) identities(t *nn.Tape, slots []Slot) []nn.Field {
	entities, steps := t.Ints(len(slots)), t.Ints(len(slots))
	for i, slot := range slots {
		entities[i], steps[i] = slot[0], slot[1]
	}
	return []nn.Field{fixedField(t, n.Entities, entities), fixedField(t, n.slotSteps, steps)}
}

func fixedField(t *nn.Tape, table *nn.Param, rows []int32) nn.Field {
	return nn.Field{Table: t.Wrap(table.Rows, table.Cols, table.Data), Rows: rows, Width: table.Cols, Fixed: true}
}
