package walk

import (
	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/kernel"
)

// consult plans for each finalist to hear from all its neighbours that the walk has reached; a large
// slot is sampled. A plan names places where a round names rows.
func (f *frontier) consult(r *round, finalists []int32) {
	const widest = 256
	r.reset()
	for _, place := range finalists {
		s := f.slots(f.entities[place])
		for i, step := range s.steps {
			neighbours := f.thin(s.targets[s.bounds[i]:s.bounds[i+1]], widest)
			weight := fullDamping[level(uint32(len(neighbours)))]
			for _, from := range f.reachedAmong(neighbours) {
				r.Edges = append(r.Edges, kernel.Edge{From: from, Step: step ^ 1, Weight: weight})
			}
		}
		r.receive(place, place, fullDamping[level(uint32(len(s.steps)))])
	}
}

// reachedAmong returns the places of those entities that the walk has reached. They hold until the
// next call. No look-up waits for a branch, so their cache misses overlap.
func (f *frontier) reachedAmong(entities []graph.Entity) []int32 {
	found, n := resize(f.arrivals, len(entities)), 0
	for _, e := range entities {
		found[n] = e
		n += int(*f.word(e) >> (e & 63) & 1)
	}
	f.arrivals, found, n = found, found[:n], 0
	for _, e := range found {
		place := f.places[e] - 1
		if found[n] = place; uint32(place) < uint32(f.reached) {
			n++
		}
	}
	return found[:n]
}

// bind fills r with the messages of a plan, between the entities' latest states.
func (f *frontier) bind(r, plan *round) {
	r.Receivers, r.Edges, r.places = append(r.Receivers, plan.Receivers...), append(r.Edges, plan.Edges...), append(r.places, plan.places...)
	for i := range r.Receivers {
		r.Receivers[i].Own = f.rows[r.Receivers[i].Own]
	}
	for i := range r.Edges {
		r.Edges[i].From = f.rows[r.Edges[i].From]
	}
}
