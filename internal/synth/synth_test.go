package synth

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
)

// steps maps a name and a relation, with a "-" before it for the way back, to the names that it leads to.
type steps map[[2]string][]string

func stepsOf(g Graph) steps {
	s := steps{}
	for f := range g.All() {
		head, relation, tail := Name(f.Head), RelationName(f.Relation), Name(f.Tail)
		s[[2]string{head, relation}] = append(s[[2]string{head, relation}], tail)
		s[[2]string{tail, "-" + relation}] = append(s[[2]string{tail, "-" + relation}], head)
	}
	return s
}

func (s steps) follow(from string, path ...string) []string {
	for _, relation := range path[:len(path)-1] {
		from = s[[2]string{from, relation}][0]
	}
	return s[[2]string{from, path[len(path)-1]}]
}

// answers words every planted question about every entity, and answers it from the facts.
func (s steps) answers(entities int) map[string][]string {
	all := map[string][]string{}
	for e := range entities {
		name := Name(e)
		all["How many members does "+name+" have?"] = []string{strconv.Itoa(len(s.follow(name, "-member_of")))}
		for rule, w := range wordings {
			first, second := plantedNames[3*rule], plantedNames[3*rule+1]
			if len(s.follow(name, first)) > 0 {
				all[fmt.Sprintf(w[0], name)], all[fmt.Sprintf(w[1], name)] = s.follow(name, first), s.follow(name, first, second)
			}
			back := s.follow(name, "-"+first)
			all[fmt.Sprintf(w[2], name)], all[fmt.Sprintf(w[3], name)] = back, []string{strconv.Itoa(len(back))}
		}
	}
	return all
}

func TestWhatIsPlantedIsInTheFacts(t *testing.T) {
	for i, shape := range Shapes {
		g := Graph{Entities: 1001, Facts: 9009, Relations: 20, Seed: uint64(i), Shape: shape}
		s, held := stepsOf(g), g.HeldOut()
		if n := len(slices.Collect(g.All())); n != g.Facts || len(held) < 20 {
			t.Errorf("%s: %d facts, and %d held out", shape, n, len(held))
		}
		for _, f := range held {
			implied := s.follow(Name(f.Head), RelationName(f.Relation-2), RelationName(f.Relation-1))
			if !slices.Equal(implied, []string{Name(f.Tail)}) || s.follow(Name(f.Head), RelationName(f.Relation)) != nil {
				t.Errorf("%s: %v is in the graph, or the rule gives %q", shape, f, implied)
			}
		}
		answers := s.answers(g.Entities)
		for _, q := range g.Questions(100, 0) {
			if !slices.Equal(q.Answers, answers[q.Text]) {
				t.Errorf("%s: %q has the answers %q, and the facts give %q", shape, q.Text, q.Answers, answers[q.Text])
			}
		}
	}
}

func TestTheSeedDecides(t *testing.T) {
	facts := func(n int, seed uint64) []Fact {
		return slices.Collect(Graph{Entities: 200, Facts: n, Relations: 5, Seed: seed}.All())
	}
	if !slices.Equal(facts(100, 1), facts(2000, 1)[:100]) || slices.Equal(facts(100, 1), facts(100, 2)) {
		t.Error("a seed must give one sequence of facts, and another seed another")
	}
}

func TestNamesAreDistinct(t *testing.T) {
	seen := map[string]bool{}
	for i := range 20_000 {
		for _, name := range []string{Name(i * 37), RelationName(i)} {
			if seen[name] {
				t.Fatalf("%q repeats", name)
			}
			seen[name] = true
		}
	}
}
