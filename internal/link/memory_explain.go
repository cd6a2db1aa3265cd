package link

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/hmn"
)

// MemoryLayer is what a query attended to in one layer of the memory.
type MemoryLayer struct {
	// Layer is 1 for the base, whose slots hold facts. The others hold clusters of the layer below.
	Layer int `json:"layer"`
	// Share is the part of the memory's final state that came from this layer, as the gates decided.
	Share float64 `json:"share"`
	// Slots has the slots with the most attention. It is empty if a gate ended the descent above this layer.
	Slots []MemorySlot `json:"slots"`
}

// MemorySlot is a slot of the base layer or a cluster of them, by name.
type MemorySlot struct {
	// Weight is the attention that it got, averaged over the layer's hops.
	Weight float64 `json:"weight"`
	// Size counts the slots of the base layer in it.
	Size int `json:"size"`
	// Relations has its commonest relations; "^" marks one that is read from tail to head.
	Relations []string `json:"relations"`
	// Entities has the best-connected entities with the first of those. Targets, in the base layer, has some that
	// the slot leads to.
	Entities []string `json:"entities"`
	Targets  []string `json:"targets,omitempty"`
}

const memorySlotsShown, memoryNamesShown, memoryTargetsWeighed = 4, 3, 4096

// Explain returns the layers from the top down; none if the memory does not know the query, or has no network.
func (m *Memory) Explain(from graph.Entity, step graph.Step) (layers []MemoryLayer) {
	if !m.Knows(from) || !m.KnowsStep(step) {
		return nil
	}
	view := m.network.View
	for i, reading := range slices.Backward(m.predictor.Explain(view.Entities.RowOf[from], view.Steps.RowOf[step])) {
		layer := MemoryLayer{Layer: i + 1, Share: float64(reading.Share), Slots: []MemorySlot{}}
		for _, attended := range reading.Attended {
			if slot := m.describe(attended, i == 0); slot.Size > 0 && len(layer.Slots) < memorySlotsShown {
				layer.Slots = append(layer.Slots, slot)
			}
		}
		layers = append(layers, layer)
	}
	return layers
}

// describe names the members that the graph still has.
func (m *Memory) describe(attended hmn.Attended, base bool) MemorySlot {
	view := m.network.View
	g, steps, entities, targets := view.Graph, map[int32]int{}, map[int32]int{}, map[int32]int{}
	slots := slices.DeleteFunc(slices.Clone(attended.Slots), func(slot hmn.Slot) bool { return len(view.Follow(slot)) == 0 })
	for _, slot := range slots {
		steps[view.Steps.NumberOf[slot[1]]]++
	}
	commonest := memoryLeaders(steps)
	for _, slot := range slots {
		if e := view.Entities.NumberOf[slot[0]]; view.Steps.NumberOf[slot[1]] == commonest[0] {
			entities[e] = g.Degree(e)
		}
		if base {
			ends := view.Follow(slot)
			for _, e := range ends[:min(len(ends), memoryTargetsWeighed)] {
				targets[e] = g.Degree(e)
			}
		}
	}
	return MemorySlot{
		Weight: float64(attended.Weight), Size: len(slots),
		Relations: memoryNames(commonest, func(step graph.Step) string { return "^"[:step&1] + g.RelationLabel(step>>1) }),
		Entities:  memoryNames(memoryLeaders(entities), g.Label), Targets: memoryNames(memoryLeaders(targets), g.Label),
	}
}

// memoryLeaders returns the few numbers with the highest counts.
func memoryLeaders(counts map[int32]int) []int32 {
	order := slices.SortedFunc(maps.Keys(counts), func(a, b int32) int { return cmp.Or(counts[b]-counts[a], int(a-b)) })
	return order[:min(len(order), memoryNamesShown)]
}

func memoryNames(numbers []int32, name func(int32) string) (names []string) {
	for _, number := range numbers {
		names = append(names, name(number))
	}
	return names
}
