package link

import (
	"math"
	"slices"
	"sync"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/hmn"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// Memory is a Hierarchical Memory Network, or its embedding model alone, bound to a graph.
// It is safe for concurrent use.
type Memory struct {
	params, networkParams *nn.Params
	embedding             *hmn.Embedding
	// network has no Network if the embedding model is all there is.
	network   hmn.Memory
	predictor *hmn.Predictor
	// aligned is set if the graph numbers the entities that the memory knows as the weights do.
	aligned bool
}

// freeze readies the memory to score with its weights as they are now.
func (m *Memory) freeze() {
	if m.network.Network == nil {
		m.predictor = m.embedding.Predictor()
	} else {
		m.predictor = m.network.Predictor()
	}
	m.aligned = true
	for row, e := range m.network.View.Entities.NumberOf {
		m.aligned = m.aligned && int(e) == row
	}
}

// Knows reports whether the memory has weights for the entity.
func (m *Memory) Knows(e graph.Entity) bool { return m.network.View.Entities.RowOf[e] >= 0 }

// KnowsStep reports whether the memory has weights for the step.
func (m *Memory) KnowsStep(step graph.Step) bool { return m.network.View.Steps.RowOf[step] >= 0 }

var memoryTapes = sync.Pool{New: func() any { return nn.NewTape(false) }}

// Score sets row i of dst to the log probability of each of the graph's entities as the end of steps[i] from
// from[i]. Whatever the memory does not know gets -Inf. A batch reads the entities' weights once.
func (m *Memory) Score(dst []float32, from []graph.Entity, steps []graph.Step) {
	t := memoryTapes.Get().(*nn.Tape)
	defer memoryTapes.Put(t)
	view, width := m.network.View, m.network.View.Graph.NumEntities()
	known := func(i int) bool { return m.Knows(from[i]) && m.KnowsStep(steps[i]) }
	for i := 0; i < len(from); {
		if !known(i) {
			memoryUnknown(dst[i*width:][:width])
			i++
			continue
		}
		rows, q := dst[i*width:], hmn.Queries{}
		for ; i < len(from) && known(i); i++ {
			q.Sources, q.Steps = append(q.Sources, view.Entities.RowOf[from[i]]), append(q.Steps, view.Steps.RowOf[steps[i]])
		}
		t.Reset()
		m.scoreKnown(t, rows[:len(q.Sources)*width], q)
	}
}

func (m *Memory) scoreKnown(t *nn.Tape, dst []float32, q hmn.Queries) {
	numbering := m.network.View.Entities
	width, rows := len(numbering.RowOf), len(numbering.NumberOf)
	if m.aligned {
		m.predictor.Score(t, dst, width, q)
		for row := range slices.Chunk(dst, width) {
			memoryUnknown(row[rows:])
		}
		return
	}
	scores := t.New(len(q.Sources), rows)
	m.predictor.Score(t, scores.Data, rows, q)
	memoryUnknown(dst)
	for i := range q.Sources {
		for row, score := range scores.Row(i) {
			if e := numbering.NumberOf[row]; e >= 0 {
				dst[i*width+int(e)] = score
			}
		}
	}
}

func memoryUnknown(scores []float32) {
	for i := range scores {
		scores[i] = float32(math.Inf(-1))
	}
}
