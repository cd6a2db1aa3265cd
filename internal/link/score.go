package link

import (
	"context"
	"math"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/walk"
)

// Query asks where Step leads from Source, beyond the facts that the graph has.
type Query struct {
	Source graph.Entity
	Step   graph.Step
}

// scorer is the scratch space of one goroutine, with the scores of its current query.
type scorer struct {
	*Model
	tape     *nn.Tape
	walk     *walk.Walker
	recalled []float32 // the memory's scores for a run of queries

	query  Query
	walked walk.Scores
	// memorised has the memory's log probability for every entity, or is nil if it has no say.
	memorised []float32
	// scores belong to walked.Entities or, where the memory has a say, to all entities.
	scores, dense []float32
}

// absent is the score of an entity that is no candidate; anything near it counts as such.
const absent = walk.RuledOut

func isCandidate(score float32) bool { return score > absent/2 }

func (m *Model) borrow() *scorer {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if n := len(m.idle); n > 0 {
		s := m.idle[n-1]
		m.idle = m.idle[:n-1]
		return s
	}
	s := &scorer{Model: m, tape: nn.NewTape(false)}
	if m.walker != nil {
		s.walk = walk.NewWalker(m.walker, m.graph)
	}
	return s
}

func (m *Model) giveBack(s *scorer) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.idle = append(m.idle, s)
}

// each scores the queries on all cores, and calls visit for each from the goroutine that scored it.
// The queries must pass check.
func (m *Model) each(ctx context.Context, queries []Query, visit func(i int, s *scorer)) error {
	// The memory reads all its entities once for a run of queries, so long runs are cheaper.
	run := min(max(len(queries)/(2*kernel.Threads()), 1), 32, 1+(1<<23)/(m.graph.NumEntities()+1))
	kernel.Split(len(queries), run, func(from, to int) {
		if ctx.Err() != nil {
			return
		}
		s := m.borrow()
		defer m.giveBack(s)
		recalled := s.recall(queries[from:to])
		for i := from; i < to; i++ {
			s.query, s.memorised = queries[i], nil
			if m.remembers(s.query) {
				s.memorised, recalled = recalled[:m.graph.NumEntities()], recalled[m.graph.NumEntities():]
			}
			s.tape.Reset()
			if s.walk != nil {
				s.walk.Walk(s.tape, walk.Query{Source: s.query.Source, Step: s.query.Step})
				s.walked = s.walk.Scores(s.tape)
			}
			s.blend(m.MemoryShare)
			visit(i, s)
		}
	})
	return ctx.Err()
}

// recall returns a row of scores for each query that the memory has a say in.
func (s *scorer) recall(queries []Query) []float32 {
	var sources []graph.Entity
	var steps []graph.Step
	for _, q := range queries {
		if s.remembers(q) {
			sources, steps = append(sources, q.Source), append(steps, q.Step)
		}
	}
	n := len(sources) * s.graph.NumEntities()
	if cap(s.recalled) < n {
		s.recalled = make([]float32, n)
	}
	if n > 0 {
		s.memory.Score(s.recalled[:n], sources, steps)
	}
	return s.recalled[:n]
}

// blend sets the scores. An entity that the memory does not know keeps the walker's.
func (s *scorer) blend(share float32) {
	if s.memorised == nil {
		s.scores = s.walked.Log
		return
	}
	if s.dense == nil {
		s.dense = make([]float32, len(s.memorised))
	}
	unwalked := s.walked.Rest
	if s.walk == nil {
		unwalked = absent
	}
	mix := func(walked, memorised float32) float32 {
		if math.IsInf(float64(memorised), -1) {
			return walked
		}
		return (1-share)*walked + share*memorised
	}
	s.scores = s.dense
	for e, memorised := range s.memorised {
		s.scores[e] = mix(unwalked, memorised)
	}
	for place, e := range s.walked.Entities {
		s.scores[e] = mix(s.walked.Log[place], s.memorised[e])
	}
	for _, e := range s.known() {
		s.scores[e] = absent
	}
}

func (s *scorer) known() []graph.Entity { return s.graph.Follow(s.query.Source, s.query.Step) }

func (s *scorer) entityAt(i int32) graph.Entity {
	if s.memorised != nil {
		return i
	}
	return s.walked.Entities[i]
}

// scoreOf returns absent for an entity that is not among the scores.
func (s *scorer) scoreOf(e graph.Entity) float32 {
	i := int(e)
	if s.memorised == nil {
		i = s.walk.Place(e)
	}
	if i < 0 || !isCandidate(s.scores[i]) {
		return absent
	}
	return s.scores[i]
}

// best returns up to n candidates, best first, with the chance that each is a missing answer
// before calibration: that of being drawn at least once, in as many draws as answers are missing.
func (s *scorer) best(n int) (best []Prediction) {
	var total float32
	if s.memorised != nil {
		total = nn.Softmax(s.tape.Floats(len(s.scores)), s.scores)
	}
	draws := 1 + s.MorePerKnown*float64(len(s.known()))
	for _, i := range nn.Top(s.scores, n) {
		if isCandidate(s.scores[i]) {
			share := min(math.Exp(float64(s.scores[i]-total)), 1)
			best = append(best, Prediction{Entity: s.entityAt(i), Probability: -math.Expm1(draws * math.Log1p(-share))})
		}
	}
	return best
}

// calibrated returns the probability to state for one that best returned.
func (s *scorer) calibrated(p float64) float64 {
	calibration := s.Alone
	if s.memorised != nil {
		calibration = s.Blended
	}
	return calibration.Apply(p) * s.room()
}

// room discounts a query that seems to have all its answers already, such as a second birthplace.
// Validation cannot teach this, as each of its queries is missing one.
func (s *scorer) room() float64 {
	const usual = 0.25
	return min(walk.ShareWithMore(s.graph, s.query.Step, len(s.known()))/usual, 1)
}
