package graph

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hoptrail/hoptrail/internal/flat"
)

type triple [3]string

func randomTriples(random *rand.Rand, n, entities int) []triple {
	triples := make([]triple, n)
	for i := range triples {
		triples[i] = triple{fmt.Sprint("e", random.IntN(entities)), fmt.Sprint("r", random.IntN(4)), fmt.Sprint("e", random.IntN(entities))}
	}
	return triples
}

func builderOf(triples []triple) *Builder {
	b := NewBuilder()
	for _, t := range triples {
		b.Add(t[0], t[1], t[2])
	}
	return b
}

// checkHolds compares every way of reading g with the plain set of triples.
func checkHolds(t *testing.T, g *Graph, triples []triple) {
	t.Helper()
	want, degree, count := map[Fact]bool{}, map[Entity]int{}, map[Relation]int{}
	for _, ids := range triples {
		f, ok := g.LookupFact(ids[0], ids[1], ids[2])
		if !ok || !g.Has(f) || (triple{g.ID(f.Head), g.RelationID(f.Relation), g.ID(f.Tail)}) != ids {
			t.Fatalf("%v is missing", ids)
		}
		if !want[f] {
			want[f] = true
			degree[f.Head]++
			degree[f.Tail]++
			count[f.Relation]++
		}
	}
	got := map[Fact]bool{}
	for f := range g.Facts() {
		got[f] = true
	}
	if !maps.Equal(got, want) || g.NumFacts() != len(want) {
		t.Fatalf("%d facts listed, %d counted, want %d", len(got), g.NumFacts(), len(want))
	}
	for e := range Entity(g.NumEntities()) {
		steps, bounds := g.Slots(e)
		if g.Degree(e) != degree[e] || !slices.IsSorted(steps) {
			t.Fatalf("entity %d: degree %d, want %d; steps %v", e, g.Degree(e), degree[e], steps)
		}
		for i, step := range steps {
			targets := g.Targets()[bounds[i]:bounds[i+1]]
			stray := slices.ContainsFunc(targets, func(to Entity) bool { return !want[FactOf(e, step, to)] })
			if stray || len(targets) == 0 || !slices.IsSorted(targets) || !slices.Equal(targets, g.Follow(e, step)) || g.StepCount(step) != count[step>>1] {
				t.Fatalf("entity %d, step %d leads to %v", e, step, targets)
			}
		}
	}
	checkCensus(t, g)
}

func checkCensus(t *testing.T, g *Graph) {
	t.Helper()
	for step := range Step(2 * g.NumRelations()) {
		var senders []Entity
		var sizes [SizesCounted + 1]uint32
		for e := range Entity(g.NumEntities()) {
			if n := len(g.Follow(e, step)); n > 0 {
				senders = append(senders, e)
				sizes[min(n, SizesCounted)]++
			}
		}
		slices.SortStableFunc(senders, func(a, b Entity) int { return len(g.Follow(b, step)) - len(g.Follow(a, step)) })
		if !slices.Equal(g.Busiest(step), senders[:min(len(senders), BusiestKept)]) || !slices.Equal(g.SlotSizes(step), sizes[:]) {
			t.Fatalf("step %d: the busiest are %v and the sizes %v, want %v and %v", step, g.Busiest(step), g.SlotSizes(step), senders, sizes)
		}
	}
}

func TestTheCensusOfALargeGraphWithOrWithoutItsSections(t *testing.T) {
	triples := randomTriples(rand.New(rand.NewPCG(1, 1)), 30_000, 2*censusRun)
	sections := flat.Sections{}
	builderOf(triples).Build().Save(sections)
	for range 2 {
		g, err := Load(sections)
		if err != nil {
			t.Fatal(err)
		}
		checkCensus(t, g)
		maps.DeleteFunc(sections, func(name string, _ []byte) bool { return strings.HasPrefix(name, "census.") })
	}
}

func TestEveryChangeAgreesWithASet(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		first, second := randomTriples(random, random.IntN(400), 30), randomTriples(random, random.IntN(30), 50)
		base := builderOf(first).Build()
		checkHolds(t, base, first)

		g, all := builderOf(second).BuildOn(base), slices.Concat(first, second)
		checkHolds(t, g, all)
		checkHolds(t, base, first)
		if !g.Extends(base) {
			t.Fatal("adding facts renumbered the graph")
		}

		sections := flat.Sections{}
		g.Save(sections)
		loaded, err := Load(sections)
		if err != nil {
			t.Fatal(err)
		}
		checkHolds(t, loaded, all)

		removal := NewRemoval(g)
		for _, ids := range first {
			removal.Fact(ids[0], ids[1], ids[2])
		}
		left := slices.DeleteFunc(second, func(ids triple) bool { return slices.Contains(first, ids) })
		rest := removal.Apply()
		checkHolds(t, rest, left)
		if want := builderOf(left).Build(); rest.NumEntities() != want.NumEntities() || rest.NumRelations() != want.NumRelations() {
			t.Fatalf("%d entities are left, want %d", rest.NumEntities(), want.NumEntities())
		}
		checkHolds(t, g, all)
		dropped := slices.DeleteFunc(slices.Collect(g.Facts()), func(f Fact) bool { return g.RelationID(f.Relation) != "r1" })
		checkHolds(t, g.Without(dropped), slices.DeleteFunc(all, func(ids triple) bool { return ids[1] == "r1" }))
	}
}

func TestNamesOutliveAndPrecedeFacts(t *testing.T) {
	b := builderOf([]triple{{"Q1", "P19", "Q2"}})
	b.OfferLabel("Q2", "Londres", -1)
	b.OfferLabel("Q2", "London", 5)
	b.SetLabel("Q1", "Ada Lovlace")
	b.SetLabel("P19", "place of birth")
	b.SetLabel("Q3", "Byron")
	g := b.Build()

	removal := NewRemoval(g)
	removal.Fact("Q1", "P19", "Q2")
	if g = removal.Apply(); g.NumEntities() != 0 {
		t.Fatalf("%d entities are left", g.NumEntities())
	}

	b = builderOf([]triple{{"Q1", "P19", "Q2"}, {"Q3", "P19", "Q2"}})
	b.SetLabel("Q1", "Ada Lovelace")
	b.OfferLabel("Q2", "Londra", -1)
	g = b.BuildOn(g)
	got := fmt.Sprint(g.Label(0), g.Aliases(0), g.Label(1), g.Aliases(1), g.Label(2), "|", g.RelationLabel(0), g.NumSpareNames())
	if want := "Ada Lovelace[]London[Londra Londres]Byron|place of birth0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDefaultLabel(t *testing.T) {
	for id, want := range map[string]string{
		"http://e.org/a/Ada_Lovelace": "Ada_Lovelace", "http://e.org/ns#born": "born", "https://e.org/Z%C3%BCrich/": "Zürich",
		"urn:isbn:123": "123", `"1815"^^<http://e.org/year>`: "1815", `"a \"b\""@en-gb`: `a "b"`,
		"/m/027rn": "/m/027rn", "concept:city": "concept:city", `"Weird Al" Yankovic`: `"Weird Al" Yankovic`, `"`: `"`, `"@a`: `"@a`,
	} {
		if got := DefaultLabel(id); got != want {
			t.Errorf("%s: got %q, want %q", id, got, want)
		}
	}
}

func TestWalkingDoesNotAllocate(t *testing.T) {
	g := builderOf(randomTriples(rand.New(rand.NewPCG(1, 1)), 100, 10)).Build()
	if n := testing.AllocsPerRun(10, func() { g.Slots(1); g.Follow(1, 2); g.Has(Fact{1, 1, 2}); g.Lookup("e1") }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
