package walk

import (
	"fmt"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// Config is the shape of a walker.
type Config struct {
	// Spread is the number of spreading layers, and Edges the most facts that each follows.
	Spread int `json:"spread"`
	Edges  int `json:"edges"`
	// Finalists is the number of entities that the second stage looks at.
	Finalists int `json:"finalists"`
}

// Check refuses a stored shape that no training makes.
func (c Config) Check() error {
	if c.Spread < 1 || c.Spread > 32 || c.Edges < 16 || c.Edges > 1<<20 || c.Finalists < 1 || c.Finalists > 1<<16 {
		return fmt.Errorf("the walker's shape %+v is out of range", c)
	}
	return nil
}

// ConfigFor chooses a shape for a graph, given about how many queries there is time to train on.
// Only Spread shapes the weights, and it depends on the graph alone, so training can resume under
// another budget.
func ConfigFor(g *graph.Graph, queries int) Config {
	switch spread := depth(g); {
	case queries < 250_000:
		return Config{spread, 2048, 128}
	case queries < 1_000_000:
		return Config{spread, 4096, 192}
	default:
		return Config{spread, 8192, 256}
	}
}

// depth is one more than the hops after which a typical walk has seen a good part of the graph, or
// all that it can: few on a dense graph, many on a sparse one.
func depth(g *graph.Graph) int {
	const samples, least, most = 33, 4, 7
	enough, targets := min(g.NumEntities()/2, 8000), g.Targets()
	if len(targets) == 0 {
		return least
	}
	hops := make([]int, samples)
	for i := range hops {
		hops[i] = hopsToSee(g, targets[i*len(targets)/samples], enough, most-1) + 1
	}
	slices.Sort(hops)
	return max(hops[samples/2], least)
}

func hopsToSee(g *graph.Graph, source graph.Entity, enough, most int) int {
	seen, edge := map[graph.Entity]bool{source: true}, []graph.Entity{source}
	for hops := 1; hops < most; hops++ {
		var next []graph.Entity
		for _, from := range edge {
			for _, e := range g.Neighbours(from) {
				if !seen[e] {
					seen[e], next = true, append(next, e)
				}
				if len(seen) >= enough {
					return hops
				}
			}
		}
		if edge = next; len(edge) == 0 {
			return hops
		}
	}
	return most
}
