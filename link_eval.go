package hoptrail

import (
	"context"
	"errors"

	"github.com/hoptrail/hoptrail/internal/eval"
	"github.com/hoptrail/hoptrail/internal/link"
)

// LinkMetrics sums up the filtered ranks of true answers.
type LinkMetrics = eval.LinkMetrics

// EvalLinkOptions are the settings of [KB.EvalLink].
type EvalLinkOptions struct {
	// Known holds other true facts, such as the validation set. They do not count against a test fact.
	Known []Fact
	// Model is the path of a model to use in place of the knowledge base's own.
	Model string
}

// LinkScore is a link model's score on test facts, over both directions.
type LinkScore struct {
	LinkMetrics
	// Tail covers only the queries for a tail.
	Tail LinkMetrics `json:"tail"`
	// CalibrationError is the expected calibration error of each query's top prediction.
	CalibrationError float64 `json:"ece"`
	// Unknown counts the test facts with an id that the graph lacks, and Unanswered the queries that
	// the model was not trained for. Both are misses.
	Unknown    int `json:"unknown"`
	Unanswered int `json:"unanswered"`
	// Leaks counts the test facts that are in the graph. They are not scored.
	Leaks int `json:"leaks"`
}

// EvalLink ranks the head and the tail of each test fact among all entities, leaving out other true
// answers. Ties share their mean rank.
func (kb *KB) EvalLink(ctx context.Context, test []Fact, o EvalLinkOptions) (LinkScore, error) {
	x, err := kb.LinkExam(test, o)
	if err != nil {
		return LinkScore{}, err
	}
	return x.sit(ctx)
}

// LinkMark is how one query of a [KB.LinkExam] fared.
type LinkMark = link.Mark

// LinkExam is [KB.EvalLink] in parts.
func (kb *KB) LinkExam(test []Fact, o EvalLinkOptions) (x Exam[LinkMark, LinkScore], err error) {
	model, err := kb.linkModel(o.Model)
	if err != nil {
		return x, err
	}
	held := kb.heldOut(test)
	switch {
	case len(test) == 0:
		return x, errors.New("there are no test facts")
	case len(held.missing)+held.unknown == 0:
		return x, errors.New("every test fact leaks, as it is in the graph: take them out with `hoptrail remove`, and train again")
	}
	exam := model.Exam(held.missing, kb.heldOut(o.Known).missing)
	x.Len, x.Mark = exam.Len(), exam.Mark
	x.Score = func(marks []LinkMark) LinkScore {
		result := exam.Sum(marks)
		for range held.unknown {
			result.Miss(kb.graph.NumEntities())
		}
		return LinkScore{result.Both, result.Tail, result.CalibrationError, held.unknown, result.Unanswered, len(held.present)}
	}
	return x, nil
}
