package graph

import (
	"slices"

	"github.com/hoptrail/hoptrail/internal/flat"
	"github.com/hoptrail/hoptrail/internal/kernel"
)

// What a census keeps for each step. A change to either needs a new censusVersion.
const (
	BusiestKept  = 96
	SizesCounted = 8
)

const censusVersion = 1

// census sums up the slots of each step. It takes a scan of the graph, and so is stored with it.
type census struct {
	ends    []uint32 // for each step, after a 0: where its entities end in busiest
	busiest []Entity
	sizes   []uint32 // SizesCounted+1 for each step
}

// Busiest returns up to BusiestKept entities from which step leads to the most, those with more first.
func (g *Graph) Busiest(step Step) []Entity {
	c := g.census()
	return c.busiest[c.ends[step]:c.ends[step+1]]
}

// SlotSizes counts, at n, the entities from which step leads to n. At SizesCounted it counts those with more too.
func (g *Graph) SlotSizes(step Step) []uint32 {
	return g.census().sizes[int(step)*(SizesCounted+1):][:SizesCounted+1]
}

// tally is the census of one step over some entities.
type tally struct {
	// largest has the largest slots, each as its size above its inverted entity, so that ties favour
	// the earlier entity. A slot must exceed least to join them.
	largest []uint64
	least   uint32
	sizes   [SizesCounted + 1]uint32
}

func (t *tally) trim() {
	slices.Sort(t.largest)
	slices.Reverse(t.largest)
	if len(t.largest) >= BusiestKept {
		t.largest, t.least = t.largest[:BusiestKept], uint32(t.largest[BusiestKept-1]>>32)
	}
}

func (a *adjacency) tallies(from, to int) []tally {
	tallies := make([]tally, 2*len(a.counts))
	for e := from; e < to; e++ {
		steps, bounds := a.Slots(Entity(e))
		for i, step := range steps {
			t, size := &tallies[step], bounds[i+1]-bounds[i]
			if t.sizes[min(size, SizesCounted)]++; size <= t.least {
				continue
			}
			if t.largest = append(t.largest, uint64(size)<<32|uint64(^uint32(e))); len(t.largest) == 2*BusiestKept {
				t.trim()
			}
		}
	}
	return tallies
}

// censusRun entities are worth a core.
const censusRun = 1 << 14

func (a *adjacency) takeCensus() *census {
	n := len(a.firstStep)
	parts := make([][]tally, min(kernel.Threads(), 1+n/censusRun))
	kernel.Parallel(len(parts), len(parts), func(_, i int) { parts[i] = a.tallies(n*i/len(parts), n*(i+1)/len(parts)) })
	c := &census{ends: []uint32{0}}
	for step, sum := range parts[0] {
		for _, part := range parts[1:] {
			sum.largest = append(sum.largest, part[step].largest...)
			for size, count := range part[step].sizes {
				sum.sizes[size] += count
			}
		}
		sum.trim()
		for _, entry := range sum.largest {
			c.busiest = append(c.busiest, Entity(^uint32(entry)))
		}
		c.ends, c.sizes = append(c.ends, uint32(len(c.busiest))), append(c.sizes, sum.sizes[:]...)
	}
	return c
}

func (c *census) save(dst flat.Sections) {
	dst["census.version"] = []byte{censusVersion}
	dst["census.ends"], dst["census.busiest"], dst["census.sizes"] = flat.Bytes(c.ends), flat.Bytes(c.busiest), flat.Bytes(c.sizes)
}

// loadCensus takes a new one if src has none that this release can use.
func (a *adjacency) loadCensus(src flat.Sections) *census {
	c := &census{flat.View[uint32](src["census.ends"]), flat.View[Entity](src["census.busiest"]), flat.View[uint32](src["census.sizes"])}
	if steps := 2 * len(a.counts); !slices.Equal(src["census.version"], []byte{censusVersion}) ||
		len(c.ends) != steps+1 || int(c.ends[steps]) != len(c.busiest) || len(c.sizes) != steps*(SizesCounted+1) {
		return a.takeCensus()
	}
	return c
}
