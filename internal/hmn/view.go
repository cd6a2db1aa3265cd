package hmn

import (
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// Numbering matches a graph's numbers with rows of the weights. Either side has -1 for what the other lacks.
type Numbering struct{ RowOf, NumberOf []int32 }

// SameNumbers is the Numbering of weights that are made for a graph.
func SameNumbers(n int) Numbering {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return Numbering{numbers, numbers}
}

// View is a graph as a network reads it. Slots take their contents from it at each query, so facts that came or
// went after training count at once.
type View struct {
	Graph           *graph.Graph
	Entities, Steps Numbering
}

// NewView returns the view of the graph that the weights are made for.
func NewView(g *graph.Graph) View {
	return View{g, SameNumbers(g.NumEntities()), SameNumbers(2 * g.NumRelations())}
}

// Follow returns the entities, by the graph's numbers, that a slot leads to.
func (v View) Follow(slot Slot) []graph.Entity {
	e, step := v.Entities.NumberOf[slot[0]], v.Steps.NumberOf[slot[1]]
	if e < 0 || step < 0 {
		return nil
	}
	return v.Graph.Follow(e, step)
}

// eachSlot visits the slots of an entity that the graph has.
func (v View) eachSlot(entity int32, visit func(Slot)) {
	steps, _ := v.Graph.Slots(v.Entities.NumberOf[entity])
	for _, step := range steps {
		if row := v.Steps.RowOf[step]; row >= 0 {
			visit(Slot{entity, row})
		}
	}
}

// targets appends up to limit rows that a slot leads to, evenly spaced from an offset. It leaves out hidden.
func (v View) targets(dst []int32, slot Slot, limit int, offset uint32, hidden [2]int32) []int32 {
	all, first := v.Follow(slot), len(dst)
	if len(all) <= limit {
		for _, e := range all {
			dst = append(dst, v.Entities.RowOf[e])
		}
	} else {
		for i, start := 0, int(offset%uint32(len(all))); i < limit; i++ {
			dst = append(dst, v.Entities.RowOf[all[(start+i*len(all))/limit]])
		}
	}
	kept := slices.DeleteFunc(dst[first:], func(row int32) bool { return row < 0 || row == hidden[0] || row == hidden[1] })
	return dst[:first+len(kept)]
}
