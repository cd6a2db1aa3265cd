package walk

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// The kinship of a step with the query's step is a few numbers read off the graph. Weights on them
// serve every relation at once, so a rare relation gains from the common ones. Each column has a
// twin, one to the right, that holds the same for the inverse step.
const (
	kinSame       = 0 // it is the query's step
	kinFromTarget = 2 // it leaves the entities that the query's step leads to
	kinFromSource = 4 // it leaves the entities that the query's step leaves
	kinshipWidth  = 6
)

func (w *Walker) kinship(t *nn.Tape) *nn.Tensor {
	const kinSample = 48 // entities on each side
	kin := t.Zeros(2*w.graph.NumRelations()+1, kinshipWidth)
	set := func(step graph.Step, column int, value float32) {
		kin.Row(int(step))[column], kin.Row(int(step ^ 1))[column+1] = value, value
	}
	set(w.query.Step, kinSame, 1)
	counts := t.Floats(kin.Rows - 1)
	for side, column := range []int{kinFromTarget, kinFromSource} {
		clear(counts)
		var n float32
		for e := range w.popular(w.query.Step^graph.Step(side), kinSample) {
			for _, step := range w.slots(e).steps {
				counts[step]++
			}
			n++
		}
		for step, count := range counts {
			if count > 0 {
				set(graph.Step(step), column, float32(math.Sqrt(float64(count/(n+1)))))
			}
		}
	}
	return kin
}
