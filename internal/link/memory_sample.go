package link

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/hmn"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// A group of queries with one step shares its negatives. Most are drawn from the entities that the step leads to,
// by their facts or evenly: a few hundred of those hold most of the mass of a softmax over all entities.
var (
	memoryGroupSize                             = kint("G", 64)
	memoryByFacts, memoryByRange, memoryAtLarge = kint("NF", 96), kint("NR", 96), kint("NU", 64)
	noMask                                      = kint("NOMASK", 1) > 0
)

// memoryDeck holds every fact in both directions, shuffled within each step and cut into groups.
type memoryDeck struct {
	graph  *graph.Graph
	steps  []memoryStep
	groups []memoryGroup
}

type memoryStep struct {
	// sources and answers are the ends of each fact; they trade places for the inverse step.
	sources, answers []graph.Entity
	distinct         []graph.Entity // among the answers
}

type memoryGroup struct {
	step     graph.Step
	from, to int
}

func newMemoryDeck(g *graph.Graph, seed uint64) *memoryDeck {
	d, rng := &memoryDeck{graph: g, steps: make([]memoryStep, 2*g.NumRelations())}, rand.New(rand.NewPCG(seed, 1))
	for step := 0; step < len(d.steps); step += 2 {
		n := g.StepCount(graph.Step(step))
		d.steps[step] = memoryStep{sources: make([]graph.Entity, 0, n), answers: make([]graph.Entity, 0, n)}
	}
	for f := range g.Facts() {
		s := &d.steps[2*f.Relation]
		s.sources, s.answers = append(s.sources, f.Head), append(s.answers, f.Tail)
	}
	for e := range graph.Entity(g.NumEntities()) {
		steps, _ := g.Slots(e)
		for _, step := range steps {
			d.steps[step^1].distinct = append(d.steps[step^1].distinct, e)
		}
	}
	for step := range d.steps {
		s := &d.steps[step]
		if step&1 == 1 {
			s.sources, s.answers = d.steps[step^1].answers, d.steps[step^1].sources
		} else {
			rng.Shuffle(len(s.sources), func(i, j int) {
				s.sources[i], s.sources[j], s.answers[i], s.answers[j] = s.sources[j], s.sources[i], s.answers[j], s.answers[i]
			})
		}
		n := len(s.sources)
		for i, groups := 0, (n+memoryGroupSize-1)/memoryGroupSize; i < groups; i++ {
			d.groups = append(d.groups, memoryGroup{graph.Step(step), i * n / groups, (i + 1) * n / groups})
		}
	}
	return d
}

// memoryDealer is one worker's hand of queries and negatives.
type memoryDealer struct {
	*memoryDeck
	queries  hmn.Queries
	contrast nn.Contrast
	group    memoryGroup
	column   []int32 // for each entity, 1 + its place among the negatives, or 0
}

func (d *memoryDeck) dealer(contrast nn.Contrast) *memoryDealer {
	dealer := &memoryDealer{memoryDeck: d, contrast: contrast, column: make([]int32, d.graph.NumEntities())}
	dealer.contrast.Exclude = dealer.exclude
	return dealer
}

// deal returns the queries of the groups.
func (d *memoryDealer) deal(groups []int) hmn.Queries {
	q := hmn.Queries{Sources: d.queries.Sources[:0], Steps: d.queries.Steps[:0], Answers: d.queries.Answers[:0]}
	for _, i := range groups {
		group := d.groups[i]
		s := d.steps[group.step]
		q.Sources, q.Answers = append(q.Sources, s.sources[group.from:group.to]...), append(q.Answers, s.answers[group.from:group.to]...)
		for range group.to - group.from {
			q.Steps = append(q.Steps, group.step)
		}
	}
	d.queries = q
	return q
}

// loss returns the loss of the groups' answers, given what their queries aim at.
func (d *memoryDealer) loss(t *nn.Tape, groups []int, aims *nn.Tensor, entities *nn.Param) (loss float64) {
	first, c := 0, &d.contrast
	for _, i := range groups {
		d.group = d.groups[i]
		s := d.steps[d.group.step]
		d.drawNegatives(t.Rand)
		// An entity is close to itself in any embedding, so it is a negative that must always be there.
		c.Answers, c.Rivals = s.answers[d.group.from:d.group.to], c.Rivals[:0]
		for _, source := range s.sources[d.group.from:d.group.to] {
			if d.graph.Has(graph.FactOf(source, d.group.step, source)) {
				source = -1
			}
			c.Rivals = append(c.Rivals, source)
		}
		loss += c.Loss(t, aims, first, entities)
		first += len(c.Answers)
	}
	return loss
}

func (d *memoryDealer) drawNegatives(rng *rand.Rand) {
	c, s, entities := &d.contrast, d.steps[d.group.step], len(d.column)
	for _, e := range c.Negatives {
		d.column[e] = 0
	}
	c.Negatives, c.Chances = c.Negatives[:0], c.Chances[:0]
	add := func(e graph.Entity) {
		if d.column[e] == 0 {
			c.Negatives = append(c.Negatives, e)
			d.column[e] = int32(len(c.Negatives))
		}
	}
	if entities <= memoryByFacts+memoryByRange+memoryAtLarge {
		for e := range entities {
			add(graph.Entity(e))
		}
		return
	}
	for range memoryByFacts {
		add(s.answers[rng.IntN(len(s.answers))])
	}
	for range memoryByRange {
		add(s.distinct[rng.IntN(len(s.distinct))])
	}
	for range memoryAtLarge {
		add(graph.Entity(rng.IntN(entities)))
	}
	for _, e := range c.Negatives {
		draws := float64(memoryAtLarge) / float64(entities)
		if facts := len(d.graph.Follow(e, d.group.step^1)); facts > 0 {
			draws += float64(memoryByFacts*facts)/float64(len(s.answers)) + float64(memoryByRange)/float64(len(s.distinct))
		}
		c.Chances = append(c.Chances, float32(math.Log(-math.Expm1(-draws))*chanceW))
	}
}

var chanceW = hmn.Knob("CHANCE", 1)

// exclude takes a query's source and all its true answers out of the shared negatives.
func (d *memoryDealer) exclude(query int, scores []float32) {
	source := d.steps[d.group.step].sources[d.group.from+query]
	drop := func(e graph.Entity) {
		if column := d.column[e]; column > 0 {
			scores[column-1] = nn.Excluded
		}
	}
	drop(source)
	if noMask {
		drop(d.contrast.Answers[query])
		return
	}
	answers := d.graph.Follow(source, d.group.step)
	if len(answers) <= 16*len(scores) {
		for _, e := range answers {
			drop(e)
		}
		return
	}
	for _, e := range d.contrast.Negatives {
		if _, found := slices.BinarySearch(answers, e); found {
			drop(e)
		}
	}
}
