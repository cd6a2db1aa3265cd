// Package link predicts the facts that a graph is missing. It trains the walker and the memory
// network, blends their scores, calibrates the result, and measures it on held-out facts.
package link

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hoptrail/hoptrail/internal/eval"
	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/walk"
)

// Kind marks a link model's file.
const Kind = "link"

// Reasons that a query has no prediction.
var (
	ErrUnknownRelation = errors.New("the link model was trained without this relation")
	ErrUnknownEntity   = errors.New("the memory network was trained without this entity")
)

// meta is what a model file holds besides weights.
type meta struct {
	// Relations names the walker's relations, in the order of its weights.
	Relations []string        `json:"relations"`
	Walker    *walk.Config    `json:"walker,omitempty"`
	Memory    json.RawMessage `json:"memory,omitempty"`
	fitted
}

// fitted is what validation decides after training.
type fitted struct {
	// MemoryShare is the memory's weight in a blend of log probabilities.
	MemoryShare float32 `json:"memory_share"`
	// MorePerKnown is how many more answers a query is missing for each that it has.
	MorePerKnown float64 `json:"more_per_known"`
	// Alone calibrates the walker alone, and Blended all that the memory has a share in.
	Alone   eval.Calibration `json:"alone"`
	Blended eval.Calibration `json:"blended"`
}

// Model is a trained model, bound to a graph. It is safe for concurrent use.
type Model struct {
	fitted
	graph   *graph.Graph
	walker  *walk.Model // nil under the paper preset
	memory  *Memory     // nil if none was trained
	trained []bool      // by relation

	mutex sync.Mutex
	idle  []*scorer
}

// Load binds a stored model to a graph, which need not be the one that it was trained on.
// Relations are matched by id.
func Load(g *graph.Graph, stored store.Model) (*Model, error) {
	var info meta
	if err := json.Unmarshal(stored.Meta, &info); err != nil {
		return nil, fmt.Errorf("%w: %w", store.ErrDamaged, err)
	}
	m := &Model{fitted: info.fitted, graph: g, trained: make([]bool, g.NumRelations())}
	rows := slices.Repeat([]int{-1}, g.NumRelations())
	for row, id := range info.Relations {
		if r, ok := g.LookupRelation(id); ok {
			rows[r], m.trained[r] = row, true
		}
	}
	if info.Walker != nil {
		if err := info.Walker.Check(); err != nil {
			return nil, fmt.Errorf("%w: %w", store.ErrDamaged, err)
		}
		ps := nn.StoredParams(reorderSteps(stored.Tensors, rows, len(info.Relations)))
		if m.walker = walk.NewModel(ps, *info.Walker, g.NumRelations()); ps.Err() != nil {
			return nil, fmt.Errorf("%w: %w", store.ErrDamaged, ps.Err())
		}
	}
	if info.Memory != nil {
		var err error
		if m.memory, err = LoadMemory(g, info.Memory, stored.Tensors); err != nil {
			return nil, err
		}
	}
	if m.walker == nil && m.memory == nil {
		return nil, fmt.Errorf("%w: it holds no network", store.ErrDamaged)
	}
	return m, nil
}

// reorderSteps returns the tensors with the walker's rows for relation rows[r] as those for r. A
// relation that it never saw gets zeros, which leaves it what all steps share. Tensors of the
// wrong shape are left out.
func reorderSteps(tensors []store.Tensor, rows []int, stored int) (reordered []store.Tensor) {
	for _, tensor := range tensors {
		if strings.HasSuffix(tensor.Name, walk.StepSuffix) {
			if len(tensor.Shape) != 2 || tensor.Shape[0] != 2*stored+1 {
				continue
			}
			cols := tensor.Shape[1]
			data := make([]float32, (2*len(rows)+1)*cols)
			for r, row := range rows {
				if row >= 0 {
					copy(data[2*r*cols:][:2*cols], tensor.Data[2*row*cols:])
				}
			}
			copy(data[2*len(rows)*cols:], tensor.Data[2*stored*cols:])
			tensor.Shape, tensor.Data = []int{2*len(rows) + 1, cols}, data
		}
		reordered = append(reordered, tensor)
	}
	return reordered
}

// HasWalker reports whether predictions can have trails.
func (m *Model) HasWalker() bool { return m.walker != nil }

// Explain returns what each layer of the memory network attends to for q: nothing, if the model has
// no such network or it does not know the query.
func (m *Model) Explain(q Query) []MemoryLayer {
	if m.memory == nil {
		return nil
	}
	return m.memory.Explain(q.Source, q.Step)
}

// check says why a query cannot be answered.
func (m *Model) check(q Query) error {
	switch {
	case !m.trained[q.Step>>1]:
		return ErrUnknownRelation
	case m.walker == nil && !m.remembers(q):
		return ErrUnknownEntity
	}
	return nil
}

func (m *Model) remembers(q Query) bool {
	return m.memory != nil && m.MemoryShare > 0 && m.memory.Knows(q.Source) && m.memory.KnowsStep(q.Step)
}
