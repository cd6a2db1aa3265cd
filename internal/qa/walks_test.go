package qa

import (
	"slices"
	"strconv"
	"testing"

	"github.com/hoptrail/hoptrail/internal/graph"
)

func TestHubsDoNotUseUpTheSearch(t *testing.T) {
	const hubs, members = 60, 5 * largeSet // scanning them all would take more than mostSearchWork
	b := graph.NewBuilder()
	for hub := range hubs {
		b.Add("0", "kind"+strconv.Itoa(hub), "hub")
	}
	for i := range members {
		b.Add(strconv.Itoa(i), "is", "hub")
	}
	b.Add("0", "father", "1")
	b.Add("1", "lives_in", "Rome")
	b.Add("Rome", "lies_in", "Italy")
	g := b.Build()
	topic, _ := g.Lookup("0")
	answer, _ := g.Lookup("Italy")
	f := newPathFinder(newWorld(g), 3, 2*g.NumRelations())
	f.probe(set{answer})
	father, _ := g.LookupRelation("father")
	walks := f.walks(topic, &gold{entities: set{answer}, listed: 1})
	if !slices.ContainsFunc(walks, func(w walk) bool { return len(w.path) == 3 && w.path[0] == 2*father }) {
		t.Errorf("the path by the father is not among the %d that were found", len(walks))
	}
}
