package hmn

import (
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/nn"
)

// How many slots of each kind a hop attends to, and how many entities it may lead on to.
const mostOwn, mostReached, mostRetrieved, mostLeads = 16, 4, 4, 4

// readBase is one hop in the base layer: over the best of the source's slots, of those that earlier hops led to,
// and of those in the clusters that were opened.
func (d *descent) readBase(state *nn.Tensor) *nn.Tensor {
	t := d.t
	probes := t.MatMul(state, d.lenses[0].probe)
	own := d.slotsOf(func(i int) []int32 { return d.Sources[i : i+1] })
	reached := d.slotsOf(func(i int) []int32 { return d.reached[i] })
	retrieved := d.retrieve(t.Untracked(func() *nn.Tensor { return d.guide(probes) }))
	shelf := d.shelve(d.shortlist(own, probes, mostOwn), d.shortlist(reached, probes, mostReached), retrieved)

	attention, read := d.layers[0].hops.Attend(t, probes, d.features(shelf))
	d.heard = append(d.heard, t.LastColumns(read, d.Entities.Cols))
	d.entropyLoss(0, attention)
	d.structureLoss(shelf, attention)
	if !d.Independent {
		d.advance(shelf, attention.Data)
	}
	if d.trace != nil {
		d.traceSlots(shelf.of(0), attention.Data)
	}
	return t.MatMul(read, d.lenses[0].reply)
}

// slotsOf lists the slots of each query's entities.
func (d *descent) slotsOf(entities func(query int) []int32) list[Slot] {
	slots := newList[Slot]()
	for i, ended := range d.ended {
		if !ended {
			for _, entity := range entities(i) {
				d.View.eachSlot(entity, func(slot Slot) { slots.items = append(slots.items, slot) })
			}
		}
		slots.close()
	}
	return slots
}

// shortlist keeps each query's k slots whose entity and step match its probe best, and the slot that it asks about.
func (d *descent) shortlist(slots list[Slot], probes *nn.Tensor, k int) list[Slot] {
	scores := nn.Slots{Segments: slots.Segments, Keys: d.identities(d.t, slots.items)}.Match(d.t, probes).Data
	for query := range slots.Len() {
		for i := slots.Segments[query]; i < slots.Segments[query+1]; i++ {
			if slot := slots.items[i]; slot[0] == d.Sources[query] && slot[1]>>1 == d.Steps[query]>>1 {
				scores[i] = math.MaxFloat32
			}
		}
	}
	return slots.best(scores, k)
}

// retrieve returns the best members of the opened clusters.
func (d *descent) retrieve(probes *nn.Tensor) list[Slot] {
	if len(d.layers) == 1 {
		return d.scan(probes)
	}
	slots := newList[Slot]()
	for i := range d.Sources {
		d.eachCandidate(0, i, func(from, to int) { slots.items = append(slots.items, d.Hierarchy.Slots[from:to]...) })
		slots.close()
	}
	return d.shortlist(slots, probes, mostRetrieved)
}

// scan returns the best of all slots, as a flat memory must.
func (d *descent) scan(probes *nn.Tensor) list[Slot] {
	const together = 32
	t, found, top := nn.NewTape(false), newList[Slot](), newShortlist[Slot](mostRetrieved)
	for first := 0; first < probes.Rows; first += together {
		t.Reset()
		match := func(table *nn.Param, column int) *nn.Tensor {
			part := t.New(min(together, probes.Rows-first), table.Cols)
			for i := range part.Rows {
				copy(part.Row(i), probes.Row(first + i)[column:])
			}
			return t.MatMulT(part, t.Use(table))
		}
		byEntity, byStep := match(d.Entities, 0), match(d.slotSteps, d.Entities.Cols)
		for i := range byEntity.Rows {
			entities, steps := byEntity.Row(i), byStep.Row(i)
			for _, slot := range d.Hierarchy.Slots {
				if score := entities[slot[0]] + steps[slot[1]]; top.wants(score) {
					top.offer(slot, score)
				}
			}
			found.items = append(found.items, top.take()...)
			found.close()
		}
	}
	return found
}

// advance lets the next hop reach the entities that this one's attention flowed to most.
func (d *descent) advance(s shelf, attention []float32) {
	top := newShortlist[int32](mostLeads)
	for query := range d.Sources {
		for i := s.Segments[query]; i < s.Segments[query+1]; i++ {
			targets := s.targets.of(i)
			for _, target := range targets {
				if s.roles[i] <= roleReached && !slices.Contains(top.items, target) {
					top.offer(target, attention[i]/float32(len(targets)))
				}
			}
		}
		d.reached[query] = append(d.reached[query][:0], top.take()...)
	}
}
