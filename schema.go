package hoptrail

import (
	"context"
	"os"
	"slices"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/link"
)

// Schema says what a knowledge base can be asked about.
type Schema struct {
	Entities int `json:"entities"`
	Facts    int `json:"facts"`
	// Relations has the commonest first.
	Relations []RelationUse `json:"relations"`
	// Each of these is set if the model or the gallery for the job is in the folder.
	CanAsk      bool `json:"can_ask"`
	CanPredict  bool `json:"can_predict"`
	CanIdentify bool `json:"can_identify"`
}

// RelationUse is a relation with a fact that shows which way it runs.
type RelationUse struct {
	RelationCount
	Example Fact `json:"example"`
}

// Schema describes the graph's relations. The first call reads the whole graph.
func (kb *KB) Schema(ctx context.Context) (Schema, error) {
	if err := ctx.Err(); err != nil {
		return Schema{}, err
	}
	relations, _ := cached(kb, "schema", func() ([]RelationUse, error) { return kb.relationUses(), nil })
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	return Schema{
		Entities: kb.graph.NumEntities(), Facts: kb.graph.NumFacts(), Relations: slices.Clone(relations),
		CanAsk: exists(kb.modelPath(qaModel, "")), CanPredict: exists(kb.modelPath(link.Kind, "")), CanIdentify: exists(kb.galleryPath()),
	}, nil
}

func (kb *KB) relationUses() []RelationUse {
	g := kb.graph
	heads := make([]graph.Entity, g.NumRelations())
	for e := graph.Entity(g.NumEntities()) - 1; e >= 0; e-- { // backwards, so that the first head stays
		steps, _ := g.Slots(e)
		for _, step := range steps {
			if step&1 == 0 {
				heads[step>>1] = e
			}
		}
	}
	uses := make([]RelationUse, len(heads))
	for i, count := range topRelations(g, len(heads)) {
		r, _ := g.LookupRelation(count.ID)
		uses[i].RelationCount = count
		if tails := g.Follow(heads[r], 2*r); len(tails) > 0 {
			uses[i].Example = kb.fact(graph.FactOf(heads[r], 2*r, tails[0]))
		}
	}
	return uses
}
