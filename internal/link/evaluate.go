package link

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/hoptrail/hoptrail/internal/eval"
	"github.com/hoptrail/hoptrail/internal/graph"
)

// exam is held-out facts, in both directions, grouped by query.
type exam struct {
	queries []Query
	// By query, both sorted: the answers to rank, and all true answers that the graph lacks.
	answers, truths [][]graph.Entity
}

// newExam groups the test facts, in their order. Known facts are true too, but are not ranked.
func newExam(g *graph.Graph, test, known []graph.Fact) exam {
	var x exam
	index := map[Query]int{}
	for _, f := range test {
		for _, c := range casesOf(f) {
			i, ok := index[c.Query]
			if !ok {
				i, index[c.Query] = len(x.queries), len(x.queries)
				x.queries, x.answers, x.truths = append(x.queries, c.Query), append(x.answers, nil), append(x.truths, nil)
			}
			x.answers[i] = append(x.answers[i], c.answer)
		}
	}
	for _, f := range slices.Concat(test, known) {
		for _, c := range casesOf(f) {
			if i, ok := index[c.Query]; ok && !g.Has(f) {
				x.truths[i] = append(x.truths[i], c.answer)
			}
		}
	}
	for i := range x.queries {
		slices.Sort(x.answers[i])
		slices.Sort(x.truths[i])
		x.truths[i] = slices.Compact(x.truths[i])
	}
	return x
}

func contains(sorted []graph.Entity, e graph.Entity) bool {
	_, ok := slices.BinarySearch(sorted, e)
	return ok
}

// rank returns an answer's filtered rank: other true answers do not count against it. All
// entities without a score tie for the last place.
func (s *scorer) rank(answer graph.Entity, truths []graph.Entity) float64 {
	own := s.scoreOf(answer)
	if own == absent {
		own = absent / 2
	}
	var better, tied int
	for _, score := range s.scores {
		if score > own {
			better++
		} else if score == own {
			tied++
		}
	}
	for _, e := range truths {
		if score := s.scoreOf(e); score > own {
			better--
		} else if score == own {
			tied--
		}
	}
	if !isCandidate(own) {
		tied = s.graph.NumEntities() - len(s.known()) - len(truths) - better
	}
	return eval.Rank(better, tied)
}

// Evaluation is the score on held-out facts.
type Evaluation struct {
	// Both covers both directions, and Tail the queries for a tail.
	Both, Tail eval.LinkMetrics
	// CalibrationError is that of each distinct query's top prediction.
	CalibrationError float64
	// Unanswered counts the queries that the model could not be asked; they are misses.
	Unanswered int
}

// Miss counts a fact that cannot be ranked in either direction.
func (e *Evaluation) Miss(entities int) {
	e.Both.Miss(entities)
	e.Both.Miss(entities)
	e.Tail.Miss(entities)
}

func (m *Model) evaluate(ctx context.Context, all exam) (Evaluation, error) {
	x := m.set(all)
	marks, err := x.Mark(ctx, 0, x.Len())
	return x.Sum(marks), err
}

// Exam is an evaluation that can be done in parts.
type Exam struct {
	model           *Model
	all, answerable exam
}

// Mark is how one query of an Exam fared.
type Mark struct {
	Ranks []float64
	Top   []eval.Outcome // the first prediction, if there is one
}

// Exam ranks both ends of each test fact, none of which may be in the graph. Other true
// answers, from the graph, the test or known, are filtered out.
func (m *Model) Exam(test, known []graph.Fact) Exam { return m.set(newExam(m.graph, test, known)) }

func (m *Model) set(all exam) Exam {
	return Exam{m, all, all.filter(func(i int) bool { return m.check(all.queries[i]) == nil })}
}

// Len counts the queries that the model can be asked.
func (x Exam) Len() int { return len(x.answerable.queries) }

// Mark ranks the answers of some of the queries.
func (x Exam) Mark(ctx context.Context, from, to int) ([]Mark, error) {
	marks := make([]Mark, to-from)
	err := x.model.each(ctx, x.answerable.queries[from:to], func(i int, s *scorer) {
		t := s.try(x.answerable.answers[from+i], x.answerable.truths[from+i])
		if marks[i].Ranks = t.ranks; len(t.best) > 0 {
			marks[i].Top = []eval.Outcome{{Probability: s.calibrated(t.best[0].Probability), Right: t.best[0].Right}}
		}
	})
	return marks, err
}

// Sum takes the marks of all the queries, in their order.
func (x Exam) Sum(marks []Mark) Evaluation {
	trials := make([]trial, len(marks))
	for i, mark := range marks {
		trials[i] = trial{ranks: mark.Ranks, best: mark.Top}
	}
	result := sumUp(x.answerable, trials)
	for i, q := range x.all.queries {
		if x.model.check(q) != nil {
			for range x.all.answers[i] {
				result.count(q, func(metrics *eval.LinkMetrics) { metrics.Miss(x.model.graph.NumEntities()) })
				result.Unanswered++
			}
		}
	}
	return result
}

// count applies add to the metrics that q belongs to.
func (e *Evaluation) count(q Query, add func(*eval.LinkMetrics)) {
	if add(&e.Both); q.Step&1 == 0 {
		add(&e.Tail)
	}
}

// trial is how one query of an exam fared.
type trial struct {
	ranks []float64
	best  []eval.Outcome // the first few predictions, without those that are just known to be true
}

// try ranks the answers. The outcomes are not calibrated.
func (s *scorer) try(answers, truths []graph.Entity) (t trial) {
	const few = 5
	for _, answer := range answers {
		t.ranks = append(t.ranks, s.rank(answer, truths))
	}
	for _, p := range s.best(few + max(len(truths)-len(answers), 0)) {
		if right := contains(answers, p.Entity); len(t.best) < few && (right || !contains(truths, p.Entity)) {
			t.best = append(t.best, eval.Outcome{Probability: p.Probability, Right: right})
		}
	}
	return t
}

func sumUp(x exam, trials []trial) Evaluation {
	var result Evaluation
	var tops []eval.Outcome
	for i, q := range x.queries {
		tops = append(tops, trials[i].best[:min(1, len(trials[i].best))]...)
		for _, rank := range trials[i].ranks {
			result.count(q, func(metrics *eval.LinkMetrics) { metrics.Add(rank) })
		}
	}
	result.CalibrationError = eval.CalibrationError(tops)
	return result
}

func (x exam) filter(keep func(i int) bool) (kept exam) {
	for i := range x.queries {
		if keep(i) {
			kept.take(x, i)
		}
	}
	return kept
}

// sample returns up to n of the queries, in a random but fixed order.
func (x exam) sample(n int) (kept exam) {
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(x.queries))[:min(n, len(x.queries))] {
		kept.take(x, i)
	}
	return kept
}

func (x *exam) take(from exam, i int) {
	*x = exam{append(x.queries, from.queries[i]), append(x.answers, from.answers[i]), append(x.truths, from.truths[i])}
}
