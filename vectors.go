package hoptrail

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// Vector is an entity with its embedding.
type Vector struct {
	Entity
	Values []float32 `json:"vector"`
}

// Vectors yields the link model's embedding of each entity that it was trained on. Entities with similar facts have
// a high cosine. The sequence ends early if ctx does, and must not outlive kb.
func (kb *KB) Vectors(ctx context.Context) (iter.Seq[Vector], error) {
	model, err := kb.linkModel("")
	if err != nil {
		return nil, err
	}
	if !model.HasVectors() {
		return nil, fmt.Errorf("%w with entity vectors: the link model has no memory network; run `hoptrail train link` with a longer --budget, or with --preset paper", ErrNoModel)
	}
	return func(yield func(Vector) bool) {
		for e := range graph.Entity(kb.graph.NumEntities()) {
			if values := model.Vector(e); ctx.Err() != nil || values != nil && !yield(Vector{kb.entity(e), slices.Clone(values)}) {
				return
			}
		}
	}, nil
}
