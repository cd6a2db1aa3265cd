package link

import (
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/walk"
)

// syllabus draws training queries that resemble the validation facts.
type syllabus struct {
	graph      *graph.Graph
	facts      [][]graph.Fact // by relation
	cumulative []float64      // the relations' shares of the draws
	// apart says that missing facts join entities that no other fact joins, so that a lesson must
	// hide all facts between the two.
	apart bool
}

func newSyllabus(g *graph.Graph, valid []graph.Fact) *syllabus {
	s := &syllabus{graph: g, facts: make([][]graph.Fact, g.NumRelations())}
	for r := range s.facts {
		s.facts[r] = make([]graph.Fact, 0, g.StepCount(graph.Step(2*r)))
	}
	for f := range g.Facts() {
		s.facts[f.Relation] = append(s.facts[f.Relation], f)
	}
	s.weigh(valid)
	s.apart = s.heldApart(valid)
	return s
}

// weigh favours the relations that validation asks about. A rare one is not drawn so often that it
// is learned by heart, and every relation keeps a share.
func (s *syllabus) weigh(valid []graph.Fact) {
	const askedShare, mostBoost = 0.75, 16
	asked := make([]float64, len(s.facts))
	for _, f := range valid {
		asked[f.Relation] += 1 / float64(len(valid))
	}
	var total float64
	for r, facts := range s.facts {
		share := float64(len(facts)) / float64(s.graph.NumFacts())
		total += min((1-askedShare)*share+askedShare*asked[r], mostBoost*share)
		s.cumulative = append(s.cumulative, total)
	}
}

// heldApart reports whether the pairs of the validation facts are far more rarely joined by another
// fact than the graph's own pairs of the same relations.
func (s *syllabus) heldApart(valid []graph.Fact) bool {
	const sample, enough = 2000, 10
	rng := rand.New(rand.NewPCG(1, 1))
	var inValid, inGraph int
	for i := range min(sample, len(valid)) {
		f := valid[i*len(valid)/min(sample, len(valid))]
		if peers := s.facts[f.Relation]; len(peers) > 0 {
			peer := peers[rng.IntN(len(peers))]
			inValid += min(len(s.between(nil, f.Head, f.Tail)), 1)
			inGraph += min(len(s.between(nil, peer.Head, peer.Tail))-1, 1)
		}
	}
	return inGraph >= enough && inValid*4 < inGraph
}

// between appends the facts that join a and b.
func (s *syllabus) between(dst []graph.Fact, a, b graph.Entity) []graph.Fact {
	steps, bounds := s.graph.Slots(a)
	for i, step := range steps {
		if _, ok := slices.BinarySearch(s.graph.Targets()[bounds[i]:bounds[i+1]], b); ok && (a != b || step&1 == 0) {
			dst = append(dst, graph.FactOf(a, step, b))
		}
	}
	return dst
}

// lesson is a query whose answers are hidden from the graph.
type lesson struct {
	walk.Query
	answers []graph.Entity
}

// draw picks a fact and a direction. It hides some other answers of the same query too, as each
// adds to what the one walk teaches.
func (s *syllabus) draw(l *lesson, rng *rand.Rand) {
	const extraShare, mostExtra = 0.1, 8
	c := casesOf(s.drawFact(rng))[rng.IntN(2)]
	l.Source, l.Step, l.Hidden, l.answers = c.Source, c.Step, l.Hidden[:0], append(l.answers[:0], c.answer)

	all := s.graph.Follow(c.Source, c.Step)
	for range int(min(extraShare*float64(len(all)-1), mostExtra) + rng.Float64()) {
		if e := all[rng.IntN(len(all))]; !slices.Contains(l.answers, e) {
			l.answers = append(l.answers, e)
		}
	}
	for _, e := range l.answers {
		if s.apart {
			l.Hidden = s.between(l.Hidden, c.Source, e)
		} else {
			l.Hidden = append(l.Hidden, graph.FactOf(c.Source, c.Step, e))
		}
	}
}

// drawFact prefers a fact that is alone between its entities, if the missing ones are.
func (s *syllabus) drawFact(rng *rand.Rand) graph.Fact {
	const retries = 8
	at := rng.Float64() * s.cumulative[len(s.cumulative)-1]
	facts := s.facts[sort.Search(len(s.cumulative)-1, func(r int) bool { return s.cumulative[r] > at })]
	for try := 0; ; try++ {
		if f := facts[rng.IntN(len(facts))]; !s.apart || try == retries || len(s.between(nil, f.Head, f.Tail)) == 1 {
			return f
		}
	}
}

// testCase is one direction of a fact.
type testCase struct {
	Query
	answer graph.Entity
}

func casesOf(f graph.Fact) [2]testCase {
	return [2]testCase{{Query{f.Head, 2 * f.Relation}, f.Tail}, {Query{f.Tail, 2*f.Relation + 1}, f.Head}}
}
