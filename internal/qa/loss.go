package qa

import (
	"cmp"
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/nn"
)

// learner computes the loss of one batch after another.
type learner struct {
	*worker
	readings []reading
	examples []*example

	parsed  []*parsed
	lessons []lesson
	views   []marked
}

// lesson is one example's place in the batch's scores.
type lesson struct {
	linking
	dLinker []float32
	// scored has, for each view, its index in the scorer's batch, or -1 if it is not read.
	scored []int32
	// right is the probability of the example's targets.
	right float64
}

// loss is the negative log of the summed probability of each example's targets, each times its weight, plus the
// same among the beam's candidates for the ranker.
func (l *learner) loss() (loss float64) {
	l.link()
	l.views = l.views[:0]
	for i, ex := range l.examples {
		l.chooseViews(ex, &l.lessons[i])
	}
	vectors := l.model.scorer.steps(l.tape, l.Engine)
	var s, d scores
	if len(l.views) > 0 {
		s = l.model.scorer.forward(l.tape, &l.scoring, vectors, l.views)
		d = s.grad(l.tape)
	}
	for i, ex := range l.examples {
		loss += l.marginal(ex, &l.lessons[i], &s, &d)
	}
	if l.model.ranker != nil {
		loss += l.rankerLoss(&s, vectors)
	}
	return loss
}

// link runs the linker on the batch.
func (l *learner) link() {
	l.parsed, l.lessons = l.parsed[:0], slices.Grow(l.lessons[:0], len(l.examples))[:len(l.examples)]
	for _, ex := range l.examples {
		l.parsed = append(l.parsed, ex.parsed)
	}
	linked := l.model.linker.forward(l.tape, &l.linking, l.parsed...)
	scores, grads := linked.Data, l.tape.Grad(linked).Data
	for i, ex := range l.examples {
		n := len(ex.anchors) * roles
		l.lessons[i].link(l.tape, ex.parsed, scores[:n], false)
		l.lessons[i].dLinker, scores, grads = grads[:n], scores[n:], grads[n:]
	}
}

// chooseViews picks the few markings that carry nearly all of the targets' probability. Noise gives the others a turn.
func (l *learner) chooseViews(ex *example, lesson *lesson) {
	const mostViews, margin = 3, 5
	merit, order := l.tape.Floats(len(lesson.views)), l.tape.Ints(len(lesson.views))[:0]
	lesson.scored = l.tape.Ints(len(lesson.views))
	for i := range merit {
		merit[i], lesson.scored[i] = 0, -1
	}
	for _, t := range ex.targets {
		i := slices.Index(lesson.views, t.view)
		if merit[i] == 0 && t.view != unlinked {
			order = append(order, int32(i))
		}
		merit[i] = max(merit[i], t.weight)
	}
	for _, i := range order {
		merit[i] = logOf(merit[i]) + lesson.logP[i] + float32(l.tape.Rand.NormFloat64())
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(merit[b], merit[a]) })
	first := len(l.views)
	for _, i := range order {
		m := ex.mark(lesson.views[i])
		if !slices.Contains(l.views[first:], m) && len(l.views)-first < mostViews && merit[i] > merit[order[0]]-margin {
			l.views = append(l.views, m)
		}
	}
	for i, v := range lesson.views[1:] {
		if at := slices.Index(l.views[first:], ex.mark(v)); at >= 0 {
			lesson.scored[i+1] = int32(first + at)
		}
	}
}

func logOf(x float32) float32 { return float32(math.Log(float64(x))) }

func (l *learner) marginal(ex *example, lesson *lesson, s, d *scores) float64 {
	posterior, views := l.tape.Floats(len(ex.targets)), l.tape.Ints(len(ex.targets))
	eachChoice := func(i int, of *scores, visit func(*float32)) {
		if scored := int(lesson.scored[views[i]]); scored >= 0 {
			for slot, choice := range l.readings[ex.targets[i].reading] {
				if choice != open {
					visit(&of.slot(scored, slot)[choice])
				}
			}
		}
	}
	var heaviest float32
	for i, t := range ex.targets {
		views[i], heaviest = int32(slices.Index(lesson.views, t.view)), max(heaviest, t.weight)
		posterior[i] = logOf(t.weight) + lesson.logP[views[i]]
		if lesson.scored[views[i]] < 0 && t.view != unlinked {
			posterior[i] = float32(math.Inf(-1))
		}
		eachChoice(i, s, func(logP *float32) { posterior[i] += *logP })
	}
	logRight := float64(nn.Softmax(posterior, posterior) - logOf(heaviest))
	wanted := l.tape.Zeros(1, len(lesson.views)).Data
	for i, share := range posterior {
		wanted[views[i]] += share
		eachChoice(i, d, func(gradient *float32) { *gradient -= share })
	}
	lesson.addGradient(lesson.dLinker, wanted)
	lesson.right = math.Exp(logRight)
	return -logRight
}

// rankerLoss trains the ranker where it has work to do: on questions that the scorer is unsure of, and for which
// the beam finds both right and wrong results. The scorer's probabilities are taken as they are.
func (l *learner) rankerLoss(s *scores, vectors *steps) (loss float64) {
	const mostQuestions, effort = 2, 48
	var questions [][]*candidate
	var weights []float32
	tried := 0
	for i, ex := range l.examples {
		if right := l.lessons[i].right; right < 0.02 || right > 0.9 || tried == mostQuestions {
			continue
		}
		tried++
		var starts []*candidate
		for j, scored := range l.lessons[i].scored {
			if scored >= 0 {
				starts = append(starts, ex.start(l.lessons[i].views[j], int(scored), l.lessons[i].logP[j]))
			}
		}
		var found survey
		l.scene = ex.scene
		l.explore(&found, s, starts, effort)
		marks := make([]float32, len(found.answers))
		for j, c := range found.answers {
			marks[j] = ex.gold.weight(c.reading.form(), c.outcome)
		}
		if len(marks) > 1 && slices.Min(marks) < slices.Max(marks) {
			questions, weights = append(questions, found.answers), append(weights, marks...)
		}
	}
	if len(questions) == 0 {
		return 0
	}
	terms := l.model.ranker.forward(l.tape, s, vectors, nil, questions...)
	dTerms, first := l.tape.Grad(terms).Data, 0
	for _, candidates := range questions {
		n, totals := len(candidates), l.tape.Floats(len(candidates))
		for j, c := range candidates {
			totals[j] = c.logP + terms.Data[first+j]
		}
		marks := weights[first : first+n]
		loss += l.tape.MarginalLoss(dTerms[first:first+n], totals, marks) + math.Log(float64(slices.Max(marks)))
		first += n
	}
	return loss
}
