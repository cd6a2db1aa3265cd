package link

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/testenv"
	"github.com/hoptrail/hoptrail/internal/train"
	"github.com/hoptrail/hoptrail/internal/walk"
)

func graphOf(triples [][3]string) *graph.Graph {
	b := graph.NewBuilder()
	for _, t := range triples {
		b.Add(t[0], t[1], t[2])
	}
	return b.Build()
}

func factsIn(g *graph.Graph, triples [][3]string) (facts []graph.Fact) {
	for _, t := range triples {
		if f, ok := g.LookupFact(t[0], t[1], t[2]); ok && !g.Has(f) {
			facts = append(facts, f)
		}
	}
	return facts
}

func forSteps(steps int) train.Settings {
	return train.Settings{Steps: steps, Seed: 1, Threads: 2, Deadline: time.Now().Add(time.Hour)}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var citizensModel = sync.OnceValue(func() store.Model {
	facts, missing := testenv.Citizens("", 200)
	g := graphOf(facts)
	return must(Train(context.Background(), g, factsIn(g, missing), MemoryOptions{}, forSteps(80))).Stored
})

func TestAPlantedRuleCarriesOverToOtherEntitiesAndRelationOrders(t *testing.T) {
	facts, missing := testenv.Citizens("other ", 300)
	slices.Reverse(facts)
	g := graphOf(append([][3]string{{"other person1", "admires", "other person2"}}, facts...))
	m, test := must(Load(g, citizensModel())), factsIn(g, missing)
	if score := must(m.evaluate(t.Context(), newExam(m.graph, test, nil))); score.Tail.Hits1 < 0.95 || score.Both.Queries != 2*len(test) {
		t.Errorf("scored %+v", score)
	}
	admires, _ := g.LookupRelation("admires")
	if _, err := m.Predict(t.Context(), Query{0, 2 * admires}, 1, 0); !errors.Is(err, ErrUnknownRelation) {
		t.Errorf("a new relation gave %v", err)
	}
	if score := must(m.evaluate(t.Context(), newExam(m.graph, []graph.Fact{{Head: 3, Relation: admires, Tail: 4}}, nil))); score.Unanswered != 2 || score.Both.MRR != 0 {
		t.Errorf("a fact of a new relation scored %+v", score)
	}
}

// faithfulness returns how far the walker's log probability of its top answer falls, on average,
// without the facts of the top trail, and without as many other facts of the trail's entities.
func faithfulness(m *Model, test []graph.Fact) (withoutTrail, withoutOthers float64) {
	w, tape, rng := walk.NewWalker(m.walker, m.graph), nn.NewTape(false), rand.New(rand.NewPCG(1, 1))
	var n float64
	for i, f := range test {
		c := casesOf(f)[i%2]
		walkWithout := func(hidden []graph.Fact) walk.Scores {
			tape.Reset()
			w.Walk(tape, walk.Query{Source: c.Source, Step: c.Step, Hidden: hidden})
			return w.Scores(tape)
		}
		scores := walkWithout(nil)
		top := nn.Top(scores.Log, 1)[0]
		answer, whole := scores.Entities[top], scores.Log[top]
		fall := func(hidden []graph.Fact) float64 {
			scores := walkWithout(hidden)
			if place := w.Place(answer); place >= 0 {
				return float64(whole - scores.Log[place])
			}
			return float64(whole - scores.Rest)
		}
		for _, trail := range w.Trails(answer, 1) {
			withoutTrail += fall(trail.Facts)
			withoutOthers += fall(factsBeside(m.graph, trail.Facts, rng))
			n++
		}
	}
	return withoutTrail / n, withoutOthers / n
}

// factsBeside returns, for each fact of a trail, another fact of one of its two entities.
func factsBeside(g *graph.Graph, trail []graph.Fact, rng *rand.Rand) (others []graph.Fact) {
	for _, f := range trail {
		for range 50 {
			e := []graph.Entity{f.Head, f.Tail}[rng.IntN(2)]
			steps, _ := g.Slots(e)
			step := steps[rng.IntN(len(steps))]
			targets := g.Follow(e, step)
			if other := graph.FactOf(e, step, targets[rng.IntN(len(targets))]); !slices.Contains(trail, other) && !slices.Contains(others, other) {
				others = append(others, other)
				break
			}
		}
	}
	return others
}

func TestTrailsAreFaithful(t *testing.T) {
	facts, missing := testenv.Citizens("other ", 400)
	g := graphOf(facts)
	if trail, others := faithfulness(must(Load(g, citizensModel())), factsIn(g, missing)); trail < 1 || trail < 3*others {
		t.Errorf("the score falls by %.2f without the top trail, and by %.2f without other facts", trail, others)
	}
}

func TestAConstantScorerScoresAtChance(t *testing.T) {
	facts, missing := testenv.Citizens("", 200)
	g := graphOf(facts)
	x := newExam(g, factsIn(g, missing), nil)
	for _, constant := range []float32{-3, float32(math.Inf(-1))} { // the second leaves every entity without a score
		s := &scorer{Model: &Model{graph: g}, memorised: slices.Repeat([]float32{constant}, g.NumEntities())}
		for i, q := range x.queries {
			s.query = q
			s.blend(1)
			candidates := g.NumEntities() - len(g.Follow(q.Source, q.Step)) - len(x.truths[i]) + 1
			if rank := s.rank(x.answers[i][0], x.truths[i]); rank != float64(candidates+1)/2 {
				t.Fatalf("rank %v among %d", rank, candidates)
			}
		}
	}
}

func TestEvaluateAgreesWithTheOrderOfPredictions(t *testing.T) {
	facts, missing := testenv.Citizens("", 200)
	g := graphOf(facts)
	m := must(Load(g, citizensModel()))
	rng := rand.New(rand.NewPCG(1, 1))
	test := factsIn(g, missing)
	for i := range 10 { // false facts, so that ranks vary
		test[i].Head = test[10+rng.IntN(20)].Head
	}
	test = slices.DeleteFunc(test, g.Has)
	x, sum := newExam(g, test, nil), 0.0
	for i, result := range must(m.PredictAll(t.Context(), x.queries, g.NumEntities(), 0)) {
		for _, answer := range x.answers[i] {
			rivals := slices.DeleteFunc(slices.Clone(result.Predictions), func(p Prediction) bool {
				return p.Entity != answer && contains(x.truths[i], p.Entity)
			})
			if at := slices.IndexFunc(rivals, func(p Prediction) bool { return p.Entity == answer }); at >= 0 {
				sum += 1 / float64(at+1)
			}
		}
	}
	if got, want := must(m.evaluate(t.Context(), newExam(m.graph, test, nil))).Both.MRR, sum/float64(2*len(test)); math.Abs(got-want) > 0.005 {
		t.Errorf("MRR %v, but %v by the order of predictions", got, want)
	}
}

func TestTheSameSeedAndStepsGiveTheSameModel(t *testing.T) {
	facts, _ := testenv.Citizens("", 120)
	first := must(Train(t.Context(), graphOf(facts), nil, MemoryOptions{}, forSteps(6)))
	second := must(Train(t.Context(), graphOf(facts), nil, MemoryOptions{}, forSteps(6)))
	if !reflect.DeepEqual(first.Stored, second.Stored) || first.Validation.Queries == 0 {
		t.Errorf("the models differ, or none of the facts were held out: %+v", first.Validation)
	}
}

func TestHoldingOutStrandsNoEntity(t *testing.T) {
	facts, _ := testenv.Citizens("", 2000)
	g := graphOf(facts)
	held := holdOut(g)
	rest := g.Without(held)
	for e := range graph.Entity(g.NumEntities()) {
		if rest.Degree(e) == 0 {
			t.Fatalf("%s has no fact left", g.ID(e))
		}
	}
	if len(held) < 100 || rest.NumFacts() != g.NumFacts()-len(held) {
		t.Errorf("held out %d of %d facts, leaving %d", len(held), g.NumFacts(), rest.NumFacts())
	}
}

func TestLessonsHideWhatValidationLacks(t *testing.T) {
	facts, missing := testenv.Citizens("", 200)
	twins := func(triples [][3]string) (twins [][3]string) {
		for _, f := range triples {
			twins = append(twins, [3]string{f[2], "twin of " + f[1], f[0]})
		}
		return twins
	}
	for apart, extra := range map[bool][][3]string{true: twins(facts), false: twins(slices.Concat(facts, missing))} {
		g := graphOf(slices.Concat(facts, extra))
		s, rng := newSyllabus(g, factsIn(g, missing)), rand.New(rand.NewPCG(1, 1))
		var l lesson
		for range 100 {
			if s.draw(&l, rng); (len(l.Hidden) > len(l.answers)) != apart || !slices.Contains(l.Hidden, graph.FactOf(l.Source, l.Step, l.answers[0])) {
				t.Fatalf("apart %v: lesson %+v", apart, l)
			}
		}
	}
}

func TestADamagedModelIsAnError(t *testing.T) {
	facts, _ := testenv.Citizens("", 200)
	g, whole := graphOf(facts), citizensModel()
	for name, m := range map[string]store.Model{
		"no meta":         {Tensors: whole.Tensors},
		"no network":      {Meta: []byte(`{}`)},
		"no weights":      {Meta: whole.Meta, Tensors: whole.Tensors[1:]},
		"absurd shape":    {Meta: []byte(`{"walker": {"spread": 1000000000}}`)},
		"other relations": {Meta: []byte(`{"relations": ["knows"], "walker": {"spread": 3, "edges": 64, "finalists": 8}}`), Tensors: whole.Tensors},
	} {
		if _, err := Load(g, m); !errors.Is(err, store.ErrDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
