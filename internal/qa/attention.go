package qa

import (
	"cmp"
	"strings"

	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/text"
)

// Attention shows what the HyperMR network looked at.
type Attention struct {
	// Phrases are the question's hyperedges, and Readings the knowledge hyperedges.
	Phrases  []string `json:"phrases"`
	Readings []string `json:"readings"`
	Stages   []Stage  `json:"stages"`
}

// Stage is one stage of the network.
type Stage struct {
	Curvature float64 `json:"curvature"`
	// Weights has a row for each reading and a column for each phrase, averaged over the heads.
	Weights [][]float32 `json:"weights"`
}

func (w *worker) attention(q Question, v *verdict) *Attention {
	if w.model.ranker == nil || len(v.answers) == 0 {
		return nil
	}
	a, tokens := &Attention{}, text.Tokenize(q.Text)
	var words []string
	v.answers[0].mark(v.answers[0].view).eachToken(
		func(_, token int) { words = append(words, q.Text[tokens[token].Start:tokens[token].End]) },
		func(_ int, row int32) {
			words = append(words, map[int32]string{rowFirst: "[topic]", rowSecond: "[second topic]", rowValue: "[value]", rowPhoto: "[photo]", rowEnd: "?"}[row])
		})
	for i := range max(len(words)-2, 1) {
		a.Phrases = append(a.Phrases, strings.Join(words[i:min(i+3, len(words))], " "))
	}
	for _, c := range v.answers {
		a.Readings = append(a.Readings, w.spellReading(c))
	}
	curvatures, heads := w.model.ranker.network.Curvatures(), w.model.Network.Heads
	w.model.ranker.forward(w.tape, &v.scores, w.frozen, func(weights *nn.Tensor) {
		stage := Stage{Curvature: curvatures[len(a.Stages)+1], Weights: make([][]float32, len(a.Readings))}
		for i := range stage.Weights {
			stage.Weights[i] = make([]float32, len(a.Phrases))
		}
		for i, weight := range weights.Data {
			stage.Weights[i/len(a.Phrases)%len(a.Readings)][i%len(a.Phrases)] += weight / float32(heads)
		}
		a.Stages = append(a.Stages, stage)
	}, v.answers)
	return a
}

// spellReading writes a reading's paths and operation, with ← before a step that is walked backwards.
func (w *worker) spellReading(c *candidate) string {
	var parts []string
	for _, path := range [][]int32{c.reading.path(), c.reading.secondPath()} {
		var names []string
		for _, step := range path {
			names = append(names, [...]string{"→ ", "← "}[step&1]+w.stepName(step))
		}
		if len(names) > 0 {
			parts = append(parts, strings.Join(names, " "))
		}
	}
	spelt := cmp.Or(strings.Join(parts, " and "), "the topic")
	if c.reading[slotReturn] == avoid {
		spelt += ", not back to the topic"
	}
	if operation := w.operation(c); operation != "" {
		spelt += " (" + operation + ")"
	}
	return spelt
}
