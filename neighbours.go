package hoptrail

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// DefaultNeighbours is how many entities [KB.Neighbours] lists for a relation unless told otherwise.
const DefaultNeighbours = 20

// Step is a relation as one entity sees it.
type Step struct {
	Relation Entity `json:"relation"`
	// Incoming is set where that entity is the tail.
	Incoming bool `json:"incoming"`
}

// Neighbours is an entity with its facts.
type Neighbours struct {
	Match
	// Groups has outgoing relations first.
	Groups []NeighbourGroup `json:"groups"`
}

// NeighbourGroup is the entities that one step leads to.
type NeighbourGroup struct {
	Step
	// Total also counts those that are not listed.
	Total    int      `json:"total"`
	Entities []Entity `json:"entities"`
}

// NeighbourOptions are the settings of [KB.Neighbours]. The zero value is ready for use.
type NeighbourOptions struct {
	// Relation, if given, is the id or name of the only relation to list.
	Relation string
	// Each group lists up to Limit entities, after passing over Offset.
	Offset, Limit int
}

// Neighbours lists the facts of the entity with this id or name. Its error may be [ErrNotFound].
func (kb *KB) Neighbours(ctx context.Context, entity string, o NeighbourOptions) (Neighbours, error) {
	if o.Offset < 0 || o.Limit < 0 {
		return Neighbours{}, errors.New("the offset and the limit cannot be negative")
	}
	e, err := find(ctx, entity, kb.resolveEntity)
	if err != nil {
		return Neighbours{}, err
	}
	steps := kb.stepsOf(e)
	if o.Relation != "" {
		r, err := find(ctx, o.Relation, kb.resolveRelation)
		if err != nil {
			return Neighbours{}, err
		}
		steps = slices.DeleteFunc(steps, func(step graph.Step) bool { return step>>1 != r })
	}
	found := Neighbours{kb.match(e), make([]NeighbourGroup, len(steps))}
	for i, step := range steps {
		all := kb.graph.Follow(e, step)
		page := all[min(o.Offset, len(all)):]
		page = page[:min(cmp.Or(o.Limit, DefaultNeighbours), len(page))]
		found.Groups[i] = NeighbourGroup{kb.step(step), len(all), append([]Entity{}, kb.entities(page)...)}
	}
	return found, nil
}

func (kb *KB) step(step graph.Step) Step { return Step{kb.relation(step >> 1), step&1 == 1} }

// stepsOf returns a copy of the steps that leave e, the outgoing ones first.
func (kb *KB) stepsOf(e graph.Entity) []graph.Step {
	steps, _ := kb.graph.Slots(e)
	return slices.SortedStableFunc(slices.Values(steps), func(a, b graph.Step) int { return cmp.Compare(a&1, b&1) })
}

// Branch is an entity in a [KB.Neighbourhood].
type Branch struct {
	Entity
	// Facts counts the facts that it is in.
	Facts int `json:"facts"`
	// Parent is the index of the entity that Step leads here from. The centre has -1, and no Step.
	Parent int  `json:"parent"`
	Step   Step `json:"step,omitzero"`
}

// Neighbourhood returns a tree of up to n entities around the one with this id or name, breadth first and at most
// four steps deep. An entity's relations take turns to fill its share of branches, so no hub crowds out the rest.
func (kb *KB) Neighbourhood(ctx context.Context, entity string, n int) ([]Branch, error) {
	centre, err := find(ctx, entity, kb.resolveEntity)
	if err != nil {
		return nil, err
	}
	shares := []int{max(n/10, 4), 6, 4, 3} // by depth
	tree := []Branch{{Entity: kb.entity(centre), Facts: kb.graph.Degree(centre), Parent: -1}}
	entities, depths, seen := []graph.Entity{centre}, []int{0}, map[graph.Entity]bool{centre: true}
	for parent := 0; parent < len(tree) && len(tree) < n && depths[parent] < len(shares); parent++ {
		for _, b := range kb.branches(entities[parent], min(shares[depths[parent]], n-len(tree)), seen) {
			tree = append(tree, Branch{kb.entity(b.to), kb.graph.Degree(b.to), parent, kb.step(b.step)})
			entities, depths = append(entities, b.to), append(depths, depths[parent]+1)
		}
	}
	return tree, nil
}

type branch struct {
	step graph.Step
	to   graph.Entity
}

// branches picks up to n of e's neighbours that are not yet seen, and marks them. They come grouped by step.
func (kb *KB) branches(e graph.Entity, n int, seen map[graph.Entity]bool) (picked []branch) {
	steps := kb.stepsOf(e)
	for len(steps) > 0 && len(picked) < n {
		var unspent []graph.Step
		for _, step := range steps {
			if len(picked) == n {
				break
			}
			if to, ok := kb.bestUnseen(kb.graph.Follow(e, step), seen); ok {
				seen[to], picked, unspent = true, append(picked, branch{step, to}), append(unspent, step)
			}
		}
		steps = unspent
	}
	slices.SortStableFunc(picked, func(a, b branch) int { return cmp.Compare(a.step, b.step) })
	return picked
}

// bestUnseen returns the best-connected entity that is not seen. Of a hub's it looks at the first thousand.
func (kb *KB) bestUnseen(entities []graph.Entity, seen map[graph.Entity]bool) (best graph.Entity, ok bool) {
	for _, e := range entities[:min(len(entities), 1000)] {
		if (!ok || kb.graph.Degree(e) > kb.graph.Degree(best)) && !seen[e] {
			best, ok = e, true
		}
	}
	return best, ok
}
