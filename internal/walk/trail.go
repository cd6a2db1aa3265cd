package walk

import (
	"cmp"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// Trail is a path of facts from the source to an answer, in walking order.
type Trail struct {
	Facts []graph.Fact
	// Weight is the trail's share of the evidence: the product, over its facts, of the fact's share
	// in what raised the score at the entity that it leads to.
	Weight float64
}

// stub is the end of a trail: it leads from the state row of the entity at place to the answer.
type stub struct {
	place, row int32
	step       graph.Step // that leads on to next
	weight     float32
	next       *stub
}

func (s *stub) visits(place int32) bool {
	for ; s.next != nil; s = s.next {
		if s.place == place {
			return true
		}
	}
	return s.place == place && place != 0 // a trail from the source may come back to it at its end
}

// Trails returns up to n of the trails that add most to an answer's score in the last walk, best
// first. There are none if the walk found no path. The walk's tape must not be in training.
func (w *Walker) Trails(answer graph.Entity, n int) []Trail {
	place := int32(w.Place(answer))
	if place < 0 || n <= 0 {
		return nil
	}
	score := []nn.Reading{{Row: w.coarseRows[place], Vector: w.coarse.vector}}
	if _, ok := slices.BinarySearch(w.finalists, place); ok {
		score = append(score, nn.Reading{Row: w.rows[place], Vector: w.fine.vector})
	}
	w.flow.Trace(score)

	var trails []Trail
	width := 12 + 4*min(n, 64)
	for beam := []*stub{{place: place, row: w.rows[place], weight: 1}}; len(beam) > 0; {
		var longer []*stub
		for _, s := range beam {
			longer = w.lengthen(longer, s, width)
		}
		beam = beam[:0]
		slices.SortStableFunc(longer, func(a, b *stub) int { return cmp.Compare(b.weight, a.weight) })
		for _, s := range longer {
			if s.place == 0 {
				trails = w.addTrail(trails, s)
			} else if len(beam) < width {
				beam = append(beam, s)
			}
		}
	}
	slices.SortStableFunc(trails, func(a, b Trail) int { return cmp.Compare(b.Weight, a.Weight) })
	return trails[:min(n, len(trails))]
}

// lengthen appends up to n stubs that are one fact longer than s.
func (w *Walker) lengthen(dst []*stub, s *stub, n int) []*stub {
	const faint = 1e-6 // keeps a path that seems to add nothing as the last resort
	w.heard, w.shares = w.heard[:0], w.shares[:0]
	var total float32
	for r, i := w.origin(s.row); r != nil && r.facts; r, i = w.origin(r.Receivers[i].Own) {
		saliences := r.hop.Salience(i)
		for k, edge := range r.Edges[r.Receivers[i].First:][:r.Receivers[i].Count] {
			share := float32(faint)
			if saliences != nil {
				share += max(saliences[k], 0)
			}
			edge.Step = r.step(edge.Step)
			w.heard, w.shares, total = append(w.heard, edge), append(w.shares, share), total+share
		}
	}
	for _, k := range nn.Top(w.shares, n) {
		edge, sender := w.heard[k], int32(0)
		if r, i := w.origin(edge.From); r != nil {
			sender = r.places[i]
		}
		if !s.visits(sender) {
			dst = append(dst, &stub{sender, edge.From, edge.Step, s.weight * w.shares[k] / total, s})
		}
	}
	return dst
}

// origin returns the round and the receiver that made a state, or nil for the source's first state.
func (w *Walker) origin(row int32) (*round, int32) {
	for _, r := range w.rounds[:w.used] {
		if i := row - r.hop.First; i >= 0 && int(i) < len(r.places) {
			return r, i
		}
	}
	return nil, 0
}

// addTrail adds a whole trail. The same facts, walked in other layers, count as one.
func (w *Walker) addTrail(trails []Trail, s *stub) []Trail {
	trail := Trail{Weight: float64(s.weight)}
	for ; s.next != nil; s = s.next {
		trail.Facts = append(trail.Facts, graph.FactOf(w.entities[s.place], s.step, w.entities[s.next.place]))
	}
	if i := slices.IndexFunc(trails, func(t Trail) bool { return slices.Equal(t.Facts, trail.Facts) }); i >= 0 {
		trails[i].Weight += trail.Weight
		return trails
	}
	return append(trails, trail)
}
