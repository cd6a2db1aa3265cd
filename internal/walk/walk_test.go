package walk

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// randomGraph has a hub, loops, and pairs that several facts join.
func randomGraph(seed uint64, entities, facts int) *graph.Graph {
	rng, b := rand.New(rand.NewPCG(seed, 1)), graph.NewBuilder()
	for i := range facts {
		head, tail := rng.IntN(entities), rng.IntN(entities)
		if i%5 == 0 {
			tail = 0
		}
		b.Add(fmt.Sprint("e", head), fmt.Sprint("r", rng.IntN(3)), fmt.Sprint("e", tail))
	}
	return b.Build()
}

func newTestWalker(g *graph.Graph, c Config) (*Walker, *nn.Params) {
	ps := nn.NewParams(1)
	return NewWalker(NewModel(ps, c, g.NumRelations()), g), ps
}

var (
	unpruned = Config{Spread: 2, Edges: 1 << 14, Finalists: 1 << 10}
	pruned   = Config{Spread: 3, Edges: 64, Finalists: 8}
)

// lessonOn hides a graph's first fact and asks for it.
func lessonOn(g *graph.Graph) (Query, []graph.Entity) {
	f := slices.Collect(g.Facts())[0]
	return Query{f.Head, 2 * f.Relation, []graph.Fact{f}}, []graph.Entity{f.Tail}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	g := randomGraph(1, 6, 8) // small, as each relu and max is a kink that a difference may straddle
	w, ps := newTestWalker(g, unpruned)
	w.flow.Carriers, w.steering = 0, 0 // the routers' loss has its own test in package nn
	q, answers := lessonOn(g)
	for _, w.stepPlaces = range [][]int32{nil, make([]int32, 2*g.NumRelations())} {
		err := nn.CheckGradients(ps, func(t *nn.Tape) float64 {
			w.Walk(t, q)
			return w.Loss(t, answers)
		})
		if err != nil {
			t.Errorf("narrowed %v: %v", w.stepPlaces != nil, err)
		}
	}
}

func TestNarrowTablesChangeNoScoreOrTrail(t *testing.T) {
	g := randomGraph(2, 200, 500)
	whole, _ := newTestWalker(g, pruned)
	narrow, _ := newTestWalker(g, pruned)
	narrow.stepPlaces = make([]int32, 2*g.NumRelations())
	q, _ := lessonOn(g)
	got := scoresOf(narrow, q)
	for e, score := range scoresOf(whole, q) {
		sameFacts := func(a, b Trail) bool { return slices.Equal(a.Facts, b.Facts) }
		if math.Abs(float64(got[e]-score)) > 1e-4 || !slices.EqualFunc(narrow.Trails(e, 2), whole.Trails(e, 2), sameFacts) {
			t.Errorf("entity %d scores %v, want %v, or has other trails", e, got[e], score)
		}
	}
}

func TestTheLossOfAnUntouchedAnswerHasTheRightGradient(t *testing.T) {
	b := graph.NewBuilder()
	for i := range 3 * popularSize {
		b.Add(fmt.Sprint("a", i), "r", fmt.Sprint("b", i))
	}
	g := b.Build()
	w, ps := newTestWalker(g, unpruned)
	w.flow.Carriers, w.steering = 0, 0
	far := graph.Entity(g.NumEntities() - 1)
	ps.All = ps.All[len(ps.All)-4:] // the last dials
	err := nn.CheckGradients(ps, func(t *nn.Tape) float64 {
		w.Walk(t, Query{Source: 0, Step: 0})
		return w.Loss(t, []graph.Entity{far})
	})
	if err != nil || w.Place(far) >= 0 {
		t.Errorf("error %v, place %d", err, w.Place(far))
	}
}

func scoresOf(w *Walker, q Query) map[graph.Entity]float32 {
	tape, byEntity := nn.NewTape(false), map[graph.Entity]float32{}
	w.Walk(tape, q)
	scores := w.Scores(tape)
	for place, e := range scores.Entities {
		byEntity[e] = scores.Log[place]
	}
	return byEntity
}

func TestAHiddenFactIsAsGoodAsAbsent(t *testing.T) {
	for seed := range uint64(20) {
		g := randomGraph(seed, 30, 120)
		facts := slices.Collect(g.Facts())
		rand.New(rand.NewPCG(seed, 2)).Shuffle(len(facts), func(i, j int) { facts[i], facts[j] = facts[j], facts[i] })
		hidden := facts[:12]
		q := Query{hidden[0].Head, 2 * hidden[0].Relation, hidden}
		w, _ := newTestWalker(g, unpruned)
		thinned, _ := newTestWalker(g.Without(hidden), unpruned)
		got, want := scoresOf(w, q), scoresOf(thinned, Query{Source: q.Source, Step: q.Step})
		for e, score := range want {
			if len(got) != len(want) || math.Abs(float64(got[e]-score)) > 1e-4 {
				t.Fatalf("seed %d: entity %d scores %v with the facts hidden, %v without them", seed, e, got[e], score)
			}
		}
	}
}

func TestAWalkKeepsToItsBudgetAndItsProbabilitiesAddUp(t *testing.T) {
	g := randomGraph(3, 5000, 30000)
	w, _ := newTestWalker(g, pruned)
	hub, _ := g.Lookup("e0")
	tape := nn.NewTape(false)
	for _, source := range []graph.Entity{hub, 7, 8, hub} {
		tape.Reset()
		w.Walk(tape, Query{Source: source, Step: 1})
		scores := w.Scores(tape)
		if most := 1 + pruned.Spread*pruned.Edges + popularSize; len(scores.Entities) > most {
			t.Errorf("touched %d entities, want at most %d", len(scores.Entities), most)
		}
		total := math.Exp(float64(scores.Rest)) * float64(w.untouched())
		for place, score := range scores.Log {
			total += math.Exp(float64(score))
			if g.Has(graph.FactOf(source, 1, scores.Entities[place])) != (score < RuledOut/2) {
				t.Errorf("entity %d scores %v", scores.Entities[place], score)
			}
		}
		if math.Abs(total-1) > 1e-3 {
			t.Errorf("the probabilities add up to %v", total)
		}
	}
}

func TestTrailsArePathsOfRealFacts(t *testing.T) {
	for seed := range uint64(10) {
		g := randomGraph(seed, 200, 500)
		w, _ := newTestWalker(g, pruned)
		q, _ := lessonOn(g)
		w.Walk(nn.NewTape(false), q)
		for place, answer := range w.entities {
			trails := w.Trails(answer, 3)
			if len(trails) == 0 && place > 0 && place < int(w.reached) {
				t.Errorf("seed %d: entity %d was reached, yet has no trail", seed, answer)
			}
			var weight float64
			for _, trail := range trails {
				at := q.Source
				for _, f := range trail.Facts {
					if !g.Has(f) || f == q.Hidden[0] || at != f.Head && at != f.Tail {
						t.Fatalf("seed %d: %v is no path from %d", seed, trail.Facts, q.Source)
					}
					at = f.Head + f.Tail - at
				}
				if weight += trail.Weight; at != answer || weight > 1.001 {
					t.Fatalf("seed %d: %v ends at %d, not %d, or weighs too much", seed, trail, at, answer)
				}
			}
		}
	}
}

func TestPickTakesTheBestThatFit(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var p picker
	for range 200 {
		n, budget := rng.IntN(60), rng.Int32N(200)
		scores, costs := make([]float32, n), make([]int32, n)
		for i := range scores {
			scores[i], costs[i] = float32(rng.IntN(40))/4, 1+rng.Int32N(9)
		}
		chosen := p.pick(scores, costs, budget)
		worst := float32(math.Inf(1))
		for _, i := range chosen {
			budget, worst = budget-costs[i], min(worst, scores[i])
		}
		for i, score := range scores {
			if budget < 0 || !slices.Contains(chosen, int32(i)) && (score > worst || budget >= 9) {
				t.Fatalf("chose %v of %v, leaving %d", chosen, scores, budget)
			}
		}
	}
}

func TestPopularTargetsAreTheMostFrequent(t *testing.T) {
	g := randomGraph(4, 900, 9000)
	w, _ := newTestWalker(g, pruned)
	for step := range graph.Step(2 * g.NumRelations()) {
		popular := slices.Collect(w.popular(step, popularSize))
		count := func(e graph.Entity) int { return len(g.Follow(e, step^1)) }
		for e := range graph.Entity(g.NumEntities()) {
			if len(popular) != popularSize || !slices.Contains(popular, e) && count(e) > count(popular[popularSize-1]) {
				t.Fatalf("step %d: %d is not among %v", step, e, popular)
			}
		}
	}
}

func TestSparseGraphsGetDeeperWalks(t *testing.T) {
	sparse, dense := ConfigFor(randomGraph(1, 4000, 4000), 0), ConfigFor(randomGraph(1, 500, 9000), 0)
	if sparse.Spread <= dense.Spread || sparse.Check() != nil || dense.Check() != nil {
		t.Errorf("sparse %+v, dense %+v", sparse, dense)
	}
}
