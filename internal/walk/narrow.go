package walk

import "github.com/hoptrail/hoptrail/internal/graph"

// manySteps is the number from which a round's table has only the steps that the round uses. Below
// it, picking them out costs more than it saves.
const manySteps = 1024

// narrow lists the distinct steps of a round, and makes its edges name their places in that list.
// With few steps it does nothing.
func (f *frontier) narrow(r *round) {
	if r.narrowed = f.stepPlaces != nil; !r.narrowed {
		return
	}
	r.steps = r.steps[:0]
	for i := range r.Edges {
		step := &r.Edges[i].Step
		place := &f.stepPlaces[*step]
		if *place == 0 {
			r.steps = append(r.steps, *step)
			*place = int32(len(r.steps))
		}
		*step = *place - 1
	}
	for _, step := range r.steps {
		f.stepPlaces[step] = 0
	}
}

// step returns the step that an edge's Step stands for.
func (r *round) step(ofEdge int32) graph.Step {
	if r.narrowed {
		return r.steps[ofEdge]
	}
	return ofEdge
}
