package link

import (
	"context"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/walk"
)

// Prediction is an entity that may answer a query, though the graph does not say so.
type Prediction struct {
	Entity graph.Entity
	// Probability is the chance that the fact is true, given that the query is missing some answer.
	Probability float64
	// Trails is empty if none were asked for, or if no path supports the prediction.
	Trails []walk.Trail
}

// Result is the predictions for one query, best first, or the reason that there are none.
type Result struct {
	Predictions []Prediction
	Err         error
}

// Predict returns the top predictions for a query, each with up to so many trails. Facts that the
// graph has are left out. Its error is ErrUnknownRelation, ErrUnknownEntity or the context's.
func (m *Model) Predict(ctx context.Context, q Query, top, trails int) ([]Prediction, error) {
	results, err := m.PredictAll(ctx, []Query{q}, top, trails)
	if err != nil {
		return nil, err
	}
	return results[0].Predictions, results[0].Err
}

// PredictAll is Predict for many queries, on all cores. It fails only when ctx ends.
func (m *Model) PredictAll(ctx context.Context, queries []Query, top, trails int) ([]Result, error) {
	results := make([]Result, len(queries))
	var answerable []Query
	var into []*Result
	for i, q := range queries {
		if results[i].Err = m.check(q); results[i].Err == nil {
			answerable, into = append(answerable, q), append(into, &results[i])
		}
	}
	err := m.each(ctx, answerable, func(i int, s *scorer) {
		best := s.best(top)
		for k := range best {
			best[k].Probability = s.calibrated(best[k].Probability)
			if s.walk != nil {
				best[k].Trails = s.walk.Trails(best[k].Entity, trails)
			}
		}
		into[i].Predictions = best
	})
	return results, err
}
