package hoptrail

import "context"

// Exam is an evaluation that can be done in parts, also on several machines, with the same result as in one piece.
type Exam[Mark, Score any] struct {
	// Len counts the queries.
	Len int
	// Mark puts the queries from one number up to another to the model.
	Mark func(ctx context.Context, from, to int) ([]Mark, error)
	// Score sums up the marks of all the queries, in their order.
	Score func([]Mark) Score
}

func (x Exam[Mark, Score]) sit(ctx context.Context) (score Score, err error) {
	marks, err := x.Mark(ctx, 0, x.Len)
	if err != nil {
		return score, err
	}
	return x.Score(marks), nil
}
