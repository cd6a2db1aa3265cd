package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/hoptrail/hoptrail/internal/hmn"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/train"
)

const (
	width, hops = 32, 3
	// oldest is the greatest age, in statements, that has a vector of its own.
	oldest = 63
)

// model keeps a slot for each statement. At each hop its key and its value are sums of vectors for its words and
// for its age.
type model struct {
	// rows numbers the words, after the ages.
	rows         map[string]int32
	words        []string
	keys, values [hops]*nn.Param
	questionOf   *nn.Param
	hops         hmn.Hops
	output       nn.Linear
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// learn trains on nine tenths of the questions, and keeps the weights that do best on the rest.
func learn(ctx context.Context, questions []question) (*model, error) {
	if len(questions) < 10 {
		return nil, errors.New("training needs at least 10 questions")
	}
	m, ps := &model{rows: map[string]int32{}, words: make([]string, oldest+1)}, nn.NewParams(1)
	for _, q := range questions {
		for _, word := range append(words(strings.Join(q.story, " ")+" "+q.text), q.answer) {
			if _, known := m.rows[word]; !known {
				m.rows[word], m.words = int32(len(m.words)), append(m.words, word)
			}
		}
	}
	for hop := range hops {
		m.keys[hop] = ps.Normal(fmt.Sprint("keys", hop), len(m.words), width, 0.02)
		m.values[hop] = ps.Normal(fmt.Sprint("values", hop), len(m.words), width, 1)
		// Slow keys keep attention wide until the values have something to say.
		m.keys[hop].Rate, m.values[hop].Rate = 0.3, 4
	}
	m.questionOf = ps.Normal("questions", len(m.words), width, 0.3)
	m.hops, m.output = hmn.NewHops(ps, "hops", width, hops), nn.NewLinear(ps, "output", width, len(m.words))

	valid, training := questions[:len(questions)/10], questions[len(questions)/10:]
	_, err := train.Run(ctx, train.Job{
		Params: ps, Optimizer: nn.Adam{Rate: 0.01, Clip: 2}, Examples: len(training), Batch: 32,
		Validate: func(context.Context) float64 { return m.accuracy(valid) },
		Loss: func(t *nn.Tape, _ int, examples []int) (loss float64) {
			batch := make([]question, len(examples))
			for i, example := range examples {
				batch[i] = training[example]
			}
			scores, _ := m.forward(t, batch)
			logs := t.LogSoftmax(scores)
			for i, q := range batch {
				loss -= float64(logs.Row(i)[m.rows[q.answer]])
				t.Grad(logs).Row(i)[m.rows[q.answer]]--
			}
			return loss
		},
	}, train.Settings{Steps: 8000, Seed: 1, Threads: 1})
	return m, err
}

// forward returns each question's score for each word, and each hop's attention to the statements.
func (m *model) forward(t *nn.Tape, batch []question) (scores *nn.Tensor, attention []*nn.Tensor) {
	var statements, questions nn.Bags
	segments, order := nn.Segments{0}, []int32{}
	for _, q := range batch {
		age := 0
		for _, statement := range slices.Backward(q.story) {
			statements.Add(int32(min(age, oldest)), 1)
			m.fill(&statements, statement)
			order = append(order, int32(len(order)))
			// Gaps in the ages teach their order, where fixed ages would be learned by heart.
			if age++; t.Training() && t.Rand.IntN(8) == 0 {
				age++
			}
		}
		m.fill(&questions, q.text)
		segments = append(segments, len(order))
	}
	field := func(table *nn.Param) []nn.Field {
		return []nn.Field{{Table: t.EmbedBags(table, &statements), Rows: order, Width: width}}
	}
	query := t.EmbedBags(m.questionOf, &questions)
	state := m.hops.Forward(t, query, query, func(state *nn.Tensor) *nn.Tensor {
		hop := len(attention)
		weights, read := m.hops.Attend(t, state, nn.Slots{Segments: segments, Keys: field(m.keys[hop]), Values: field(m.values[hop])})
		attention = append(attention, weights)
		return read
	})
	return m.output.Forward(t, state), attention
}

func (m *model) fill(bags *nn.Bags, text string) {
	for _, word := range words(text) {
		if row, known := m.rows[word]; known {
			bags.Add(row, 1)
		}
	}
	bags.Close()
}

func best(scores []float32) int { return slices.Index(scores, slices.Max(scores)) }

func (m *model) accuracy(questions []question) float64 {
	right := 0
	scores, _ := m.forward(nn.NewTape(false), questions)
	for i, q := range questions {
		if m.words[best(scores.Row(i))] == q.answer {
			right++
		}
	}
	return float64(right) / float64(len(questions))
}

// explain prints the answer, and the statement that each hop attended to most.
func (m *model) explain(out io.Writer, q question) {
	scores, attention := m.forward(nn.NewTape(false), []question{q})
	fmt.Fprintf(out, "%s %s\n", q.text, m.words[best(scores.Data)])
	for hop, weights := range attention {
		age := best(weights.Data)
		fmt.Fprintf(out, "  hop %d: %.2f  %s\n", hop+1, weights.Data[age], q.story[len(q.story)-1-age])
	}
}
