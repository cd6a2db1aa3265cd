package hoptrail

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// Gap is a relation that an entity lacks though similar ones have it, with the link model's candidates.
type Gap struct {
	Step
	// Share is the part of the similar entities that have the relation.
	Share float64 `json:"share"`
	// Answers have probabilities that take it as given that the relation is missing.
	Answers []Answer `json:"answers"`
}

// Gaps predicts the facts that the entity with this id or name seems to lack, for up to six relations, the most
// usual first. Entities are similar as far as they have the relations that this one has.
func (kb *KB) Gaps(ctx context.Context, entity string, o PredictOptions) ([]Gap, error) {
	const mostGaps, leastShare = 6, 0.2
	e, err := find(ctx, entity, kb.resolveEntity)
	if err != nil {
		return nil, err
	}
	shares := kb.lackedSteps(e)
	maps.DeleteFunc(shares, func(_ graph.Step, share float64) bool { return share < leastShare })
	steps := slices.SortedFunc(maps.Keys(shares), func(a, b graph.Step) int { return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a, b)) })
	queries := make([]LinkQuery, min(len(steps), mostGaps))
	for i := range queries {
		q := LinkQuery{Head: kb.graph.ID(e), Relation: kb.graph.RelationID(steps[i] >> 1)}
		if steps[i]&1 == 1 {
			q.Head, q.Tail = "", q.Head
		}
		queries[i] = q
	}
	predictions, err := kb.PredictBatch(ctx, queries, o)
	gaps := []Gap{}
	for i, p := range predictions {
		if len(p.Answers) > 0 {
			gaps = append(gaps, Gap{kb.step(steps[i]), shares[steps[i]], p.Answers})
		}
	}
	return gaps, err
}

// lackedSteps returns, for each step that e lacks, the weighted share of its peers that have it.
func (kb *KB) lackedSteps(e graph.Entity) map[graph.Step]float64 {
	own, _ := kb.graph.Slots(e)
	shares, total := map[graph.Step]float64{}, 0.0
	var lacked []graph.Step
	for _, peer := range kb.peers(e) {
		steps, _ := kb.graph.Slots(peer)
		lacked = lacked[:0]
		for _, step := range steps {
			if _, has := slices.BinarySearch(own, step); !has {
				lacked = append(lacked, step)
			}
		}
		common := float64(len(steps)-len(lacked)) / float64(len(own))
		if peer == e || common == 0 {
			continue
		}
		weight := common * common * common * common
		total += weight
		for _, step := range lacked {
			shares[step] += weight
		}
	}
	for step := range shares {
		shares[step] /= total
	}
	return shares
}

// peers returns an even sample of the graph, and for the sake of rare kinds, entities that share a neighbour with e.
func (kb *KB) peers(e graph.Entity) (peers []graph.Entity) {
	const sample, mostSiblings = 4096, 32
	g := kb.graph
	for peer := 0; peer < g.NumEntities(); peer += 1 + g.NumEntities()/sample {
		peers = append(peers, graph.Entity(peer))
	}
	steps, _ := g.Slots(e)
	for _, step := range steps {
		siblings := g.Follow(g.Follow(e, step)[0], step^1)
		peers = append(peers, siblings[:min(len(siblings), mostSiblings)]...)
	}
	slices.Sort(peers)
	return slices.Compact(peers)
}
