package qa

import (
	"math/rand/v2"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// relationProfile is what a sample of a relation's facts says about it.
type relationProfile struct {
	facts []graph.Fact
	// numeric says that its tails are numbers or dates, and dated that they are dates or look like years.
	numeric, dated bool
	// oneWay says that its heads and tails are different kinds of thing, so a topic's kind settles the direction.
	oneWay bool
}

// profile samples each relation in one pass over the graph.
func profile(w *world, seed uint64) []relationProfile {
	const sampled = 200
	g, rng := w.graph, rand.New(rand.NewPCG(seed, 1))
	profiles, seen := make([]relationProfile, g.NumRelations()), make([]int, g.NumRelations())
	for f := range g.Facts() {
		p := &profiles[f.Relation]
		if seen[f.Relation]++; len(p.facts) < sampled {
			p.facts = append(p.facts, f)
		} else if i := rng.IntN(seen[f.Relation]); i < sampled {
			p.facts[i] = f
		}
	}
	for i := range profiles {
		p := &profiles[i]
		var numbers, dates, chained int
		for _, f := range p.facts {
			value, ok := w.value(f.Tail)
			numbers += flag[int](ok)
			dates += flag[int](ok && (value.IsDate || value.Number == float64(int(value.Number)) && value.Number >= 1000 && value.Number <= 2100))
			chained += flag[int](len(g.Follow(f.Tail, 2*f.Relation)) > 0 || alike(g, f))
		}
		n := len(p.facts)
		p.numeric, p.dated, p.oneWay = 5*numbers > 4*n, 5*dates > 4*n, 20*chained <= n && n >= 3
	}
	return profiles
}

// alike reports whether the ends of a fact head another relation in common, as two people would.
func alike(g *graph.Graph, f graph.Fact) bool {
	steps, _ := g.Slots(f.Head)
	return slices.ContainsFunc(steps, func(step graph.Step) bool { return step&1 == 0 && len(g.Follow(f.Tail, step)) > 0 })
}

// numericSteps marks the steps that lead to values.
func numericSteps(profiles []relationProfile) []bool {
	numeric := make([]bool, 2*len(profiles))
	for r, p := range profiles {
		numeric[2*r] = p.numeric
	}
	return numeric
}
