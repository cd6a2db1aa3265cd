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

// QAMark is how one question of a [KB.QAExam] fared. Hit and Declined are 0 or 1.
type QAMark struct{ Hit, F1, Declined, Probability float64 }

func (m *QAMetrics) add(mark QAMark) {
	m.Questions++
	n := float64(m.Questions)
	m.Hits1, m.F1, m.Declined = m.Hits1+(mark.Hit-m.Hits1)/n, m.F1+(mark.F1-m.F1)/n, m.Declined+(mark.Declined-m.Declined)/n
}

// EvalQA asks each question and compares with its Answers. Of the options it uses Model and Infer.
func (kb *KB) EvalQA(ctx context.Context, test []Question, o AskOptions) (QAScore, error) {
	x, err := kb.QAExam(ctx, test, o)
	if err != nil {
		return QAScore{}, err
	}
	return x.sit(ctx)
}

// QAExam is [KB.EvalQA] in parts.
func (kb *KB) QAExam(ctx context.Context, test []Question, o AskOptions) (x Exam[QAMark, QAScore], err error) {
	if len(test) == 0 {
		return x, errors.New("there are no test questions")
	}
	o = AskOptions{Trails: -1, Model: o.Model, Infer: o.Infer}
	x.Len = len(test)
	x.Mark = func(ctx context.Context, from, to int) ([]QAMark, error) {
		return kb.markQuestions(ctx, test[from:to], o)
	}
	x.Score = func(marks []QAMark) QAScore { return scoreQuestions(test, marks) }
	_, err = kb.AskBatch(ctx, nil, o)
	return x, err
}

func (kb *KB) markQuestions(ctx context.Context, test []Question, o AskOptions) (marks []QAMark, err error) {
	for questions := range slices.Chunk(test, 512) {
		results, err := kb.AskBatch(ctx, questions, o)
		if err != nil {
			return nil, err
		}
		for i, q := range questions {
			mark := QAMark{Declined: 1}
			if answers := results[i].Answers; len(answers) > 0 {
				mark = QAMark{Probability: answers[0].Probability}
				mark.Hit, mark.F1 = kb.compareAnswers(answers, q.Answers)
			}
			marks = append(marks, mark)
		}
	}
	return marks, nil
}

func scoreQuestions(test []Question, marks []QAMark) QAScore {
	score := QAScore{Types: map[string]QAMetrics{}}
	var outcomes []eval.Outcome
	for i, mark := range marks {
		if score.add(mark); mark.Declined == 0 {
			outcomes = append(outcomes, eval.Outcome{Probability: mark.Probability, Right: mark.Hit == 1})
		}
		for _, tag := range test[i].Types {
			metrics := score.Types[tag]
			metrics.add(mark)
			score.Types[tag] = metrics
		}
	}
	score.CalibrationError = eval.CalibrationError(outcomes)
	return score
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
