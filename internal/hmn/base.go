package hmn

import (
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/nn"
)

// A base slot's role is how the query came to it.
const (
	roleAsked     = iota // the source's slot for the query's step
	roleInverse          // the source's slot for the inverse step
	roleOwn              // another of the source's slots
	roleReached          // a slot of an entity that an earlier hop led to
	roleSameStep         // retrieved through the hierarchy, with the query's step
	roleRetrieved        // retrieved, with another step
	roleWidth     = 16
)

// How many slots of each kind a hop attends to, and how many entities it may lead on to.
var mostOwn, mostReached, mostRetrieved, mostLeads = int(Knob("OWN", 16)), int(Knob("REACHED", 4)), int(Knob("RETRIEVED", 4)), 4

// How many of a slot's targets its value is the mean of.
var targetsInTraining, targetsInPrediction = int(Knob("TT", 6)), int(Knob("TP", 32))

// roles has a row for each role. They are large so that attention learns of them quickly.
var roles = func() *nn.Tensor {
	table := &nn.Tensor{Rows: roleWidth, Cols: roleWidth, Data: make([]float32, roleWidth*roleWidth)}
	for role := range roleWidth {
		table.Row(role)[role] = float32(Knob("ROLE", 4))
	}
	return table
}()

// readBase is one hop in the base layer: over the best of the source's slots, of those that earlier hops led to,
// and of those in the clusters that were opened.
func (d *descent) readBase(state *nn.Tensor) *nn.Tensor {
	t := d.t
	probes := t.MatMul(state, d.lenses[0].probe)
	own := d.slotsOf(func(i int) []int32 { return d.Sources[i : i+1] })
	reached := d.slotsOf(func(i int) []int32 { return d.reached[i] })
	shelf := d.shelve(d.shortlist(own, probes, mostOwn), d.shortlist(reached, probes, mostReached), d.retrieve(probes))

	attention, read := d.layers[0].hops.Attend(t, probes, d.features(shelf))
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
	entities, steps := d.columns(slots.items)
	keys := []nn.Field{d.field(d.Entities, entities, false), d.field(d.slotSteps, steps, false)}
	scores := nn.Slots{Segments: slots.Segments, Keys: keys}.Match(d.t, probes).Data
	for query := range slots.Len() {
		for i := slots.Segments[query]; i < slots.Segments[query+1]; i++ {
			if slot := slots.items[i]; slot[0] == d.Sources[query] && slot[1]>>1 == d.Queries.Steps[query]>>1 {
				scores[i] = math.MaxFloat32
			}
		}
	}
	return slots.best(scores, k)
}

func (d *descent) columns(slots []Slot) (entities, steps []int32) {
	entities, steps = d.t.Ints(len(slots)), d.t.Ints(len(slots))
	for i, slot := range slots {
		entities[i], steps[i] = slot[0], slot[1]
	}
	return entities, steps
}

func (d *descent) field(table *nn.Param, rows []int32, learned bool) nn.Field {
	if learned && table.Rate > 0 {
		return nn.Field{Table: d.t.UseRows(table, rows), Rows: rows, Width: table.Cols}
	}
	return nn.Field{Table: d.t.Wrap(table.Rows, table.Cols, table.Data), Rows: rows, Width: table.Cols, Fixed: true}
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

func (d *descent) role(query int, slot Slot) int32 {
	switch step := d.Queries.Steps[query]; {
	case slot[0] == d.Sources[query] && slot[1]>>1 == step>>1:
		return roleAsked + (slot[1] ^ step)
	case slot[0] == d.Sources[query]:
		return roleOwn
	case slices.Contains(d.reached[query], slot[0]):
		return roleReached
	case slot[1] == step:
		return roleSameStep
	}
	return roleRetrieved
}

// shelf holds the slots that a hop attends to, with the role and the visible targets of each.
type shelf struct {
	list[Slot]
	roles   []int32
	targets list[int32]
}

// shelve joins the shortlists. A slot whose facts are all hidden is left out, as it would betray them.
func (d *descent) shelve(shortlists ...list[Slot]) shelf {
	s, limit, offset := shelf{list: newList[Slot](), targets: newList[int32]()}, targetsInPrediction, uint32(0)
	for query := range d.Sources {
		if d.t.Training() {
			limit, offset = targetsInTraining, d.t.Rand.Uint32()
		}
		for _, slots := range shortlists {
			for _, slot := range slots.of(query) {
				if slices.Contains(s.items[s.Segments[query]:], slot) {
					continue
				}
				before := len(s.targets.items)
				s.targets.items = d.View.targets(s.targets.items, slot, limit, offset, d.hidden(query, slot))
				if len(s.targets.items) > before {
					s.items, s.roles = append(s.items, slot), append(s.roles, d.role(query, slot))
					s.targets.close()
				}
			}
		}
		s.close()
	}
	return s
}

// hidden returns the target that a slot must not show to a query in training, or -1.
func (d *descent) hidden(query int, slot Slot) int32 {
	if d.Answers == nil {
		return -1
	}
	switch source, step, answer := d.Sources[query], d.Queries.Steps[query], d.Answers[query]; {
	case slot[0] == source && (d.HidePair || slot[1] == step):
		return answer
	case slot[0] == answer && (d.HidePair || slot[1] == step^1):
		return source
	}
	return -1
}

func (d *descent) features(s shelf) nn.Slots {
	order := d.t.Ints(len(s.items))
	for i := range order {
		order[i] = int32(i)
	}
	targets := nn.Slots{Segments: s.targets.Segments, Values: []nn.Field{d.field(d.Entities, s.targets.items, true)}}
	entities, steps := d.columns(s.items)
	if blind > 0 {
		for i := range entities {
			if s.roles[i] <= roleOwn {
				entities[i] = 0
			}
		}
	}
	fields := []nn.Field{
		d.field(d.Entities, entities, true),
		d.field(d.slotSteps, steps, true),
		{Table: roles, Rows: s.roles, Width: roleWidth, Fixed: true},
		{Table: targets.Mean(d.t), Rows: order, Width: d.Entities.Cols, Fixed: d.Entities.Rate == 0},
	}
	if d.TiedKeys {
		return nn.Slots{Segments: s.Segments, Keys: fields, Values: fields}
	}
	return nn.Slots{Segments: s.Segments, Keys: fields[:3], Values: fields}
}

// structureLoss is the squared attention to slots that no facts lead to from the source.
func (d *descent) structureLoss(s shelf, attention *nn.Tensor) {
	if d.Structure == 0 {
		return
	}
	grad := d.t.Grad(attention).Data
	for i, share := range attention.Data {
		if s.roles[i] > roleReached {
			d.loss += float64(d.Structure * share * share)
			grad[i] += 2 * d.Structure * share
		}
	}
}

// advance lets the next hop reach the entities that this one's attention flowed to most.
func (d *descent) advance(s shelf, attention []float32) {
	top := newShortlist[int32](mostLeads)
	for query, source := range d.Sources {
		for i := s.Segments[query]; i < s.Segments[query+1]; i++ {
			targets := s.targets.of(i)
			for _, target := range targets {
				if s.roles[i] <= roleReached && target != source && !slices.Contains(top.items, target) {
					top.offer(target, attention[i]/float32(len(targets)))
				}
			}
		}
		d.reached[query] = append(d.reached[query][:0], top.take()...)
	}
}
