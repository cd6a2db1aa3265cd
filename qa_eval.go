package hoptrail

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/eval"
	"github.com/hoptrail/hoptrail/internal/text"
)

// QAMetrics sums up answers to questions. A declined question is a miss.
type QAMetrics struct {
	Questions int `json:"questions"`
	// Hits1 is the share whose top answer is a listed one, and F1 compares the whole sets.
	Hits1    float64 `json:"hits1"`
	F1       float64 `json:"f1"`
	Declined float64 `json:"declined"`
}

// QAScore is a question model's score on test questions.
type QAScore struct {
	QAMetrics
	// CalibrationError is the expected calibration error of the top answers.
	CalibrationError float64 `json:"ece"`
	// Types has the same for the questions with each tag.
	Types map[string]QAMetrics `json:"types,omitempty"`
}

func (m *QAMetrics) add(hit, f1, declined float64) {
	m.Questions++
	n := float64(m.Questions)
	m.Hits1, m.F1, m.Declined = m.Hits1+(hit-m.Hits1)/n, m.F1+(f1-m.F1)/n, m.Declined+(declined-m.Declined)/n
}

// EvalQA asks each question and compares with its Answers. Of the options it uses Model and Infer.
func (kb *KB) EvalQA(ctx context.Context, test []Question, o AskOptions) (QAScore, error) {
	if len(test) == 0 {
		return QAScore{}, errors.New("there are no test questions")
	}
	score := QAScore{Types: map[string]QAMetrics{}}
	var outcomes []eval.Outcome
	for questions := range slices.Chunk(test, 512) {
		results, err := kb.AskBatch(ctx, questions, AskOptions{Trails: -1, Model: o.Model, Infer: o.Infer})
		if err != nil {
			return QAScore{}, err
		}
		for i, q := range questions {
			answers := results[i].Answers
			hit, f1, declined := 0.0, 0.0, 1.0
			if len(answers) > 0 {
				hit, f1 = kb.compareAnswers(answers, q.Answers)
				declined, outcomes = 0, append(outcomes, eval.Outcome{Probability: answers[0].Probability, Right: hit == 1})
			}
			score.add(hit, f1, declined)
			for _, tag := range q.Types {
				metrics := score.Types[tag]
				metrics.add(hit, f1, declined)
				score.Types[tag] = metrics
			}
		}
	}
	score.CalibrationError = eval.CalibrationError(outcomes)
	return score, nil
}

// compareAnswers matches an entity by its id or by a name of it, and a computed answer by its value.
func (kb *KB) compareAnswers(answers []Answer, gold []string) (hit, f1 float64) {
	value := func(label string) any {
		if v, ok := text.ParseValue(label); ok {
			return v
		}
		return strings.ToLower(label)
	}
	entities, values, found := map[string]int{}, map[any]int{}, map[int]bool{}
	gold = slices.Compact(slices.Sorted(slices.Values(gold)))
	for i, name := range gold {
		values[value(name)] = i
		for _, e := range kb.names().Named(name) {
			entities[kb.graph.ID(e)] = i
		}
	}
	for rank, a := range answers {
		i, right := entities[a.ID]
		if a.ID == "" {
			i, right = values[value(a.Label)]
		}
		if right {
			found[i] = true
		}
		if right && rank == 0 {
			hit = 1
		}
	}
	return hit, 2 * float64(len(found)) / float64(len(answers)+len(gold))
}
