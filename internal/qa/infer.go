package qa

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// Guess is an entity that a step may lead to, though the graph does not say so.
type Guess struct {
	Entity      graph.Entity
	Probability float64
}

// Inferrer returns the n likeliest ends of a step from an entity.
type Inferrer func(from graph.Entity, step graph.Step, n int) []Guess

// arrival is an entity that a walk with inferred steps has reached.
type arrival struct {
	entity      graph.Entity
	probability float64
	trail       Trail // the likeliest
}

// completed returns a plain reading that broke off, with the likeliest choices for its open slots.
func (w *worker) completed(broken *candidate, v *verdict) *candidate {
	c := *broken
	fill := func(slot int) {
		if logP := v.scores.slot(c.scored, slot); c.reading[slot] == open {
			c.reading[slot] = int32(slices.Index(logP, slices.Max(logP)))
		}
	}
	fill(slotReturn)
	for slot := slotHop + 1; slot < slotHop+w.model.Hops && c.reading[slot-1] != stop; slot++ {
		fill(slot)
	}
	return &c
}

// infer completes a plain path that broke off. An answer's probability is the reading's times those of the inferred
// steps on the way; walks through different guesses add up.
func (w *worker) infer(broken *candidate, v *verdict, o Options) (answers []Answer, total int) {
	if broken.reading.form() != plain {
		return nil, 0
	}
	r := w.completed(broken, v).reading
	topic, avoids := broken.anchors[broken.view.first].Entity, r[slotReturn] == avoid
	reached := []arrival{{entity: topic, probability: broken.probability()}}
	for _, step := range r.path() {
		reached = w.advance(reached, step, o.Infer, func(e graph.Entity) bool { return avoids && e == topic })
	}
	for _, a := range reached[:min(len(reached), cmp.Or(o.Top, len(reached)))] {
		answers = append(answers, Answer{Entity: a.entity, Probability: a.probability, Trails: []Trail{a.trail}[:min(o.Trails, 1)]})
	}
	return answers, len(reached)
}

// advance takes a step from each arrival, by the graph's facts where there are any. It returns the likeliest first.
func (w *worker) advance(from []arrival, step graph.Step, infer Inferrer, avoided func(graph.Entity) bool) []arrival {
	const mostInferences, guesses, negligible = 4, 5, 0.01
	reached, best, inferences := map[graph.Entity]arrival{}, map[graph.Entity]float64{}, 0
	arrive := func(a arrival, to graph.Entity, inferred float64) {
		p, sum := a.probability*cmp.Or(inferred, 1), reached[to]
		if p > best[to] {
			best[to], sum.trail = p, append(slices.Clone(a.trail), Hop{graph.FactOf(a.entity, step, to), inferred})
		}
		reached[to] = arrival{to, 1 - (1-sum.probability)*(1-p), sum.trail}
	}
	for _, a := range from {
		known := slices.DeleteFunc(slices.Clone(w.next(a.entity, step)), avoided)
		for _, to := range known {
			arrive(a, to, 0)
		}
		if len(known) == 0 && inferences < mostInferences && w.inGraph(a.entity) && int(step) < 2*w.world.graph.NumRelations() {
			inferences++
			for _, guess := range infer(a.entity, step, guesses) {
				if guess.Probability >= negligible && !avoided(guess.Entity) {
					arrive(a, guess.Entity, guess.Probability)
				}
			}
		}
	}
	return slices.SortedFunc(maps.Values(reached), func(a, b arrival) int {
		return cmp.Or(cmp.Compare(b.probability, a.probability), int(a.entity-b.entity))
	})
}
