package link

import (
	"math/rand/v2"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// holdOut picks about one fact in twenty, up to a limit, and never the last of an entity or of a
// relation. The choice depends on the graph alone, so a resumed training makes it again.
func holdOut(g *graph.Graph) (held []graph.Fact) {
	const share, most = 0.05, 4000
	chance, rng := min(share, most/float64(g.NumFacts())), rand.New(rand.NewPCG(1, 1))
	ofEntity, ofRelation := map[graph.Entity]int{}, map[graph.Relation]int{}
	spare := func(e graph.Entity) bool { return g.Degree(e)-ofEntity[e] > 1 }
	for f := range g.Facts() {
		if rng.Float64() < chance && spare(f.Head) && spare(f.Tail) && g.StepCount(2*f.Relation)-ofRelation[f.Relation] > 1 {
			held = append(held, f)
			ofEntity[f.Head]++
			ofEntity[f.Tail]++
			ofRelation[f.Relation]++
		}
	}
	return held
}
