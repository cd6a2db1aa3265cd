package hmn

import (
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

// How many of a slot's targets its message is the mean of.
const targetsInTraining, targetsInPrediction = 6, 32

// roles has a row for each role. They are large so that attention learns of them quickly.
var roles = func() *nn.Tensor {
	table := &nn.Tensor{Rows: roleWidth, Cols: roleWidth, Data: make([]float32, roleWidth*roleWidth)}
	for role := range roleWidth {
		table.Row(role)[role] = 6
	}
	return table
}()

func (d *descent) role(query int, slot Slot) int32 {
	switch step := d.Steps[query]; {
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
	own     []int32 // how many of each query's slots are the source's; they come first
	roles   []int32
	targets list[int32]
}

// shelve joins the shortlists, of which the first has the source's slots. A slot whose facts are all hidden
// is left out, as it would betray them.
func (d *descent) shelve(shortlists ...list[Slot]) shelf {
	s, limit, offset := shelf{list: newList[Slot](), targets: newList[int32]()}, targetsInPrediction, uint32(0)
	for query := range d.Sources {
		if d.t.Training() {
			limit, offset = targetsInTraining, d.t.Rand.Uint32()
		}
		for kind, slots := range shortlists {
			for _, slot := range slots.of(query) {
				if kind > 0 && (slot[0] == d.Sources[query] || slices.Contains(s.items[s.Segments[query]:], slot)) {
					continue
				}
				before := len(s.targets.items)
				s.targets.items = d.View.targets(s.targets.items, slot, limit, offset, d.hidden(query, slot))
				if len(s.targets.items) > before {
					s.items, s.roles = append(s.items, slot), append(s.roles, d.role(query, slot))
					s.targets.close()
				}
			}
			if kind == 0 {
				s.own = append(s.own, int32(len(s.items)-s.Segments[query]))
			}
		}
		s.close()
	}
	return s
}

// hidden returns the targets that a slot must not show to a query: the source, and in training the fact to predict.
func (d *descent) hidden(query int, slot Slot) [2]int32 {
	source := d.Sources[query]
	if d.Answers != nil && slot[0] == source && (d.HidePair || slot[1] == d.Steps[query]) {
		return [2]int32{source, d.Answers[query]}
	}
	return [2]int32{source, -1}
}

func (d *descent) features(s shelf) nn.Slots {
	order := d.t.Ints(len(s.items))
	for i := range order {
		order[i] = int32(i)
	}
	fields := append(d.identities(d.t, s.items),
		nn.Field{Table: roles, Rows: s.roles, Width: roleWidth, Fixed: true},
		nn.Field{Table: d.messages(d.t, s.items, s.targets), Rows: order, Width: d.Entities.Cols, Fixed: true})
	fields[0].Blank = s.own
	fields[1].Table, fields[1].Fixed = d.t.UseRows(d.slotSteps, fields[1].Rows), false
	if d.TiedKeys {
		return nn.Slots{Segments: s.Segments, Keys: fields, Values: fields}
	}
	return nn.Slots{Segments: s.Segments, Keys: fields[:3], Values: fields}
}
