package link

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/hmn"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// memoryDraw says how many queries of one step share their negatives, and how many of those are drawn in each way.
// Most come from the entities that the step leads to, by their facts or evenly: a few hundred of those hold most of
// the mass of a softmax over all entities.
type memoryDraw struct {
	Queries                   int
	ByFacts, ByRange, AtLarge int
	// Filtered leaves a query's other answers out of its negatives.
	Filtered bool
}

// memoryDeck holds each relation's facts in a random order.
type memoryDeck struct {
	*syllabus
	ranges [][]graph.Entity // by step: the entities that it leads to
}

// memoryGroup is some facts of one relation, asked in one direction.
type memoryGroup struct {
	step  graph.Step
	facts []graph.Fact
}

func newMemoryDeck(g *graph.Graph, valid []graph.Fact, seed uint64) *memoryDeck {
	d, rng := &memoryDeck{newSyllabus(g, valid), make([][]graph.Entity, 2*g.NumRelations())}, rand.New(rand.NewPCG(seed, 1))
	for _, facts := range d.facts {
		rng.Shuffle(len(facts), func(i, j int) { facts[i], facts[j] = facts[j], facts[i] })
	}
	for e := range graph.Entity(g.NumEntities()) {
		steps, _ := g.Slots(e)
		for _, step := range steps {
			d.ranges[step^1] = append(d.ranges[step^1], e)
		}
	}
	return d
}

// cut returns groups of at most size queries, and how many queries they hold. With asked set, the relations that
// validation favours come more than once.
func (d *memoryDeck) cut(size int, asked bool) (groups []memoryGroup, queries int) {
	before := 0.0
	for r, facts := range d.facts {
		n, copies := len(facts), 1
		if asked && n > 0 {
			copies = max(int((d.cumulative[r]-before)*float64(d.graph.NumFacts())/float64(n)), 1)
		}
		before, queries = d.cumulative[r], queries+2*n*copies
		for i, parts := 0, (n+size-1)/size; i < parts*copies; i++ {
			part := facts[i%parts*n/parts : (i%parts+1)*n/parts]
			groups = append(groups, memoryGroup{graph.Step(2 * r), part}, memoryGroup{graph.Step(2*r + 1), part})
		}
	}
	return groups, queries
}

// memoryDealer is one worker's hand of queries and negatives.
type memoryDealer struct {
	*memoryDeck
	memoryDraw
	groups   []memoryGroup
	queries  hmn.Queries
	contrast nn.Contrast
	// step and sources belong to the group whose loss is being taken.
	step    graph.Step
	sources []graph.Entity
	column  []int32 // for each entity, 1 + its place among the negatives, or 0
}

func (d *memoryDeck) dealer(draw memoryDraw, groups []memoryGroup, contrast nn.Contrast) *memoryDealer {
	dealer := &memoryDealer{memoryDeck: d, memoryDraw: draw, groups: groups, contrast: contrast, column: make([]int32, d.graph.NumEntities())}
	dealer.contrast.Exclude = dealer.exclude
	return dealer
}

// deal returns the queries of the groups.
func (d *memoryDealer) deal(groups []int) hmn.Queries {
	q := hmn.Queries{Sources: d.queries.Sources[:0], Steps: d.queries.Steps[:0], Answers: d.queries.Answers[:0]}
	for _, i := range groups {
		for _, f := range d.groups[i].facts {
			c := casesOf(f)[d.groups[i].step&1]
			q.Sources, q.Steps, q.Answers = append(q.Sources, c.Source), append(q.Steps, c.Step), append(q.Answers, c.answer)
		}
	}
	d.queries = q
	return q
}

// loss returns the loss of the groups that were dealt, given what their queries aim at.
func (d *memoryDealer) loss(t *nn.Tape, groups []int, aims *nn.Tensor, entities *nn.Param) (loss float64) {
	first, c := 0, &d.contrast
	for _, i := range groups {
		last := first + len(d.groups[i].facts)
		d.step, d.sources, c.Answers, c.Rivals = d.groups[i].step, d.queries.Sources[first:last], d.queries.Answers[first:last], c.Rivals[:0]
		d.drawNegatives(t.Rand)
		// An entity is close to itself in any embedding, so it is a negative that must always be there.
		for _, source := range d.sources {
			if d.graph.Has(graph.FactOf(source, d.step, source)) {
				source = -1
			}
			c.Rivals = append(c.Rivals, source)
		}
		loss += c.Loss(t, aims, first, entities)
		first = last
	}
	return loss
}

func (d *memoryDealer) drawNegatives(rng *rand.Rand) {
	c, facts, reached, entities := &d.contrast, d.facts[d.step>>1], d.ranges[d.step], len(d.column)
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
	if entities <= d.ByFacts+d.ByRange+d.AtLarge {
		for e := range entities {
			add(graph.Entity(e))
		}
		return
	}
	for range d.ByFacts {
		add(casesOf(facts[rng.IntN(len(facts))])[d.step&1].answer)
	}
	for range d.ByRange {
		add(reached[rng.IntN(len(reached))])
	}
	for range d.AtLarge {
		add(graph.Entity(rng.IntN(entities)))
	}
	for _, e := range c.Negatives {
		draws := float64(d.AtLarge) / float64(entities)
		if n := len(d.graph.Follow(e, d.step^1)); n > 0 {
			draws += float64(d.ByFacts*n)/float64(len(facts)) + float64(d.ByRange)/float64(len(reached))
		}
		c.Chances = append(c.Chances, float32(math.Log(-math.Expm1(-draws))))
	}
}

// exclude takes a query's source and its answer, or all its true answers, out of the shared negatives.
func (d *memoryDealer) exclude(query int, scores []float32) {
	source := d.sources[query]
	drop := func(e graph.Entity) {
		if column := d.column[e]; column > 0 {
			scores[column-1] = nn.Excluded
		}
	}
	drop(source)
	if !d.Filtered {
		drop(d.contrast.Answers[query])
		return
	}
	answers := d.graph.Follow(source, d.step)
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
