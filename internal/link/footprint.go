package link

import (
	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/train"
)

// Footprint estimates what [Train] will hold. docs/scale.md compares it with measured peaks.
func Footprint(g *graph.Graph, o MemoryOptions, s train.Settings) train.Footprint {
	const (
		fact, slot, entity = 8 + 12, 8, 24 // in the copy without the validation facts, and in the syllabus
		stepRow, tables    = 128, 10
		walkedFact, walk   = 300, 100e6 // a walk's scratch space grows with the graph until its budget binds
		dealtSlot, reading = 30, 150e6  // in the deck and the hierarchy; the network's scratch space
	)
	entities, facts, slots := float64(g.NumEntities()), float64(g.NumFacts()), float64(g.NumSlots())
	f := train.Footprint{Shared: fact*facts + slot*slots + entity*entities}
	if !o.Paper {
		f.Weights = stepRow * tables * 2 * float64(g.NumRelations())
		f.PerWorker = 8*entities + 4*f.Weights + min(walkedFact*facts, walk)
	}
	if o.Paper || !o.Off && memoryShare(g, s) > 0 {
		weights := 4 * float64(o.recipe(g).Width) * entities
		f.Weights += weights
		f.Shared += weights + dealtSlot*slots // scoring takes a copy
		f.PerWorker += min(walkedFact*facts, reading)
	}
	return f
}
