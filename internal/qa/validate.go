package qa

import (
	"context"
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/eval"
	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/text"
)

// mark is how a validation question fared.
type mark struct {
	answered, right bool
	// chance is the model's probability for the right result.
	chance float64
	survey survey
	share  float64 // of the top answer among the results
}

func (e *Engine) markAll(ctx context.Context, threads int, examples []*example) []mark {
	marks := make([]mark, len(examples))
	kernel.Parallel(threads, len(examples), func(_, i int) {
		if ctx.Err() != nil {
			return
		}
		w := e.workers.Get().(*worker)
		defer e.workers.Put(w)
		if e.model.paper != nil {
			marks[i] = w.markPaper(examples[i])
		} else {
			marks[i] = w.mark(examples[i])
		}
	})
	return marks
}

func (w *worker) mark(ex *example) mark {
	v := w.judge(ex.parsed, false)
	m := mark{answered: v.declined(w.model.Doubt) == nil}
	m.survey = survey{answering: v.answering, broken: v.broken, refusing: v.refusing, unknownFace: v.unknownFace}
	if len(ex.question.Answers) == 0 && ex.gold.listed == 0 && !ex.gold.isNumber && !ex.gold.isYesNo { // it should be declined
		m.right, m.chance = v.answering < v.refusing, min(v.refusing, 1)
		return m
	}
	if m.answered && len(ex.question.Answers) > 0 { // composed questions have nonsense in any place
		m.answered = w.auditAnswers(&v, text.Tokenize(ex.question.Text)).why == ""
	}
	if !m.answered {
		return m
	}
	for _, g := range v.groups {
		m.chance += g.share * ex.gold.overlap(g.reading.form(), g.outcome) * v.confidence(w.model.Doubt)
	}
	best := v.groups[0]
	m.right, m.share = ex.gold.overlap(best.reading.form(), best.outcome) == 1, best.share
	if best.reading.form().output == list {
		top := w.rankMembers(&v, 1)[0]
		m.right, m.share = contains(ex.gold.entities, top.Entity), top.Probability
	}
	return m
}

func meanOf(marks []mark, value func(*mark) float64) (mean float64) {
	for i := range marks {
		mean += value(&marks[i])
	}
	return mean / float64(max(len(marks), 1))
}

func hit(m *mark) float64 { return flag[float64](m.right) }

// validate averages hits with the right answer's probability, which goes on rising after the hits are perfect and
// is less noisy on few questions. Given questions count most.
func (t *trainer) validate(ctx context.Context, e *Engine) (score float64) {
	e.freeze()
	weights := [2]float64{2 * min(float64(len(t.validGiven))/50, 1), flag[float64](len(t.validComposed) > 0)}
	for i, examples := range [2][]*example{t.validGiven, t.validComposed} {
		mean := meanOf(e.markAll(ctx, t.Workers(), examples), func(m *mark) float64 { return (hit(m) + m.chance) / 2 })
		score += mean * weights[i] / max(weights[0]+weights[1], 1e-9)
	}
	return score
}

// calibrate sets the model's Doubt and Calibration from the kept weights, and reports their scores. It returns the
// given validation questions that they miss.
func (t *trainer) calibrate(ctx context.Context, e *Engine) (missed []Question) {
	const enoughGiven = 30
	e.freeze()
	given, composed := e.markAll(ctx, t.Workers(), t.validGiven), e.markAll(ctx, t.Workers(), t.validComposed)
	t.report.Validation = map[string]float64{}
	for name, marks := range map[string][]mark{"hits1": given, "hits1_composed": composed} {
		if len(marks) > 0 {
			t.report.Validation[name] = meanOf(marks, hit)
		}
	}
	for i, m := range given {
		if !m.right {
			missed = append(missed, t.validGiven[i].question)
		}
	}
	marks, tolerated := given, 0.004
	if len(given) < enoughGiven { // composed questions are often ambiguous on purpose
		marks, tolerated = append(marks, composed...), 0.05
	}
	marks = slices.DeleteFunc(marks, func(m mark) bool { return !m.answered })
	e.model.Doubt = Doubt{
		Broken:   min(max(fitDoubt(marks, tolerated, func(s *survey) float64 { return s.broken }), lowestDoubt.Broken), highestDoubt.Broken),
		Refusing: min(max(fitDoubt(marks, tolerated, func(s *survey) float64 { return s.refusing }), lowestDoubt.Refusing), highestDoubt.Refusing),
	}
	var outcomes []eval.Outcome
	for _, m := range marks {
		if m.survey.declined(e.model.Doubt) == nil {
			outcomes = append(outcomes, eval.Outcome{Probability: m.share * m.survey.confidence(e.model.Doubt), Right: m.right})
		}
	}
	e.model.Calibration = eval.Calibrate(outcomes)
	return missed
}

// fitDoubt returns the highest weight of one kind of reading that, with a margin, declines only the tolerated share
// of right answers. Where wordings and relation names are clear, that is high. Where only the graph tells relations
// apart, the likeliest reading often breaks off, and it must be low.
func fitDoubt(marks []mark, tolerated float64, against func(*survey) float64) float64 {
	const margin = 4
	var limits []float64
	for _, m := range marks {
		if m.right && m.share > 0 {
			limits = append(limits, m.survey.answering/against(&m.survey))
		}
	}
	if len(limits) == 0 {
		return math.Inf(1)
	}
	slices.Sort(limits)
	return limits[int(tolerated*float64(len(limits)))] / margin
}
