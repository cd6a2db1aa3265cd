package text

import (
	"slices"
	"testing"

	"github.com/hoptrail/hoptrail/internal/graph"
)

func TestRelationsNamed(t *testing.T) {
	b := graph.NewBuilder()
	for _, relation := range []string{"born_in", "placeOfDeath", "/people/person/nationality"} {
		b.Add("a", relation, "b")
	}
	g := b.Build()
	ids := func(relations []graph.Relation) (ids []string) {
		for _, r := range relations {
			ids = append(ids, g.RelationID(r))
		}
		return ids
	}
	for name, want := range map[string][2][]string{
		"Born In":        {{"born_in"}, nil},
		"place of death": {{"placeOfDeath"}, nil},
		"bornin":         {nil, {"born_in"}},
		"nationalty":     {nil, {"/people/person/nationality"}}, //nolint:misspell // the typo under test
		"spouse":         {},
		"?":              {},
	} {
		if named, near := RelationsNamed(g, name, 3); !slices.Equal(ids(named), want[0]) || !slices.Equal(ids(near), want[1]) {
			t.Errorf("%q names %v and is near %v", name, ids(named), ids(near))
		}
	}
}
