package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/nn"
	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/train"
)

// clubs has people whose club decides their town and their sport. Some of the towns are missing.
// One id is not UTF-8.
func clubs(people int) (facts, missing [][3]string) {
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range people {
		person, club := fmt.Sprint("person", i), rng.IntN(12)
		facts = append(facts, [3]string{person, "member", fmt.Sprint("club", club)}, [3]string{person, "plays", fmt.Sprint("sport\xff", club%5)})
		if home := [3]string{person, "lives", fmt.Sprint("town", club)}; i%8 == 0 {
			missing = append(missing, home)
		} else {
			facts = append(facts, home)
		}
	}
	return facts, missing
}

func trainClubs(o MemoryOptions, s train.Settings) (*Memory, []train.Report) {
	facts, missing := clubs(320)
	g := graphOf(facts)
	m, reports, err := TrainMemory(context.Background(), g, factsIn(g, missing[:20]), o, s)
	return must(m, err), reports
}

var clubsMemory = sync.OnceValue(func() *Memory {
	m, _ := trainClubs(MemoryOptions{}, forSteps(80))
	return m
})

// townScores returns, by id, the scores of the answers to where a person lives.
func townScores(m *Memory, person string) map[string]float32 {
	g := m.network.View.Graph
	from, _ := g.Lookup(person)
	lives, _ := g.LookupRelation("lives")
	row, scores := make([]float32, g.NumEntities()), map[string]float32{}
	m.Score(row, []graph.Entity{from}, []graph.Step{2 * lives})
	for e, score := range row {
		scores[g.ID(graph.Entity(e))] = score
	}
	return scores
}

func townHits(m *Memory) (hits float64) {
	_, missing := clubs(320)
	for _, fact := range missing[20:] {
		scores, best := townScores(m, fact[0]), fact[2]
		for id, score := range scores {
			if !(score <= scores[best]) {
				best = id
			}
		}
		if best == fact[2] {
			hits += 1 / float64(len(missing[20:]))
		}
	}
	return hits
}

func TestEveryMemoryLearnsAPlantedRule(t *testing.T) {
	for _, o := range []MemoryOptions{
		{Flat: true}, {Independent: true, Layers: 2}, {TiedKeys: true, Layers: 4}, {Start: "rotate"}, {Paper: true, StartOnly: true},
	} {
		m, reports := trainClubs(o, forSteps(80))
		if hits := townHits(m); hits < 0.9 || (len(reports) == 1) != o.StartOnly {
			t.Errorf("%+v: Hits@1 is %.2f after %d runs", o, hits, len(reports))
		}
	}
}

func TestTheNetworkAloneReadsFactsThatCameLater(t *testing.T) {
	encoded, tensors := clubsMemory().Store()
	networkOn := func(facts [][3]string) *Memory {
		m := must(LoadMemory(graphOf(facts), encoded, tensors))
		m.network.Trust = 1
		return m
	}
	facts, _ := clubs(320)
	before := networkOn(facts)
	facts[0][2], facts[1][2] = facts[2][2], facts[3][2] // person0 moves to the club of person1
	town := facts[4][2]
	if hits, gain := townHits(before), townScores(networkOn(facts), "person0")[town]-townScores(before, "person0")[town]; hits < 0.9 || gain < 1 {
		t.Errorf("Hits@1 is %.2f, and the new town gained %g", hits, gain)
	}
}

func TestAStoredMemoryFollowsIDs(t *testing.T) {
	facts, _ := clubs(320)
	want, newcomer := townScores(clubsMemory(), "person8"), [3]string{"newcomer", "admires", "person8"}
	backwards := slices.Clone(facts)
	slices.Reverse(backwards)
	fewer := slices.DeleteFunc(slices.Clone(facts), func(f [3]string) bool { return f[0] == "person300" })
	encoded, tensors := clubsMemory().Store()
	for name, triples := range map[string][][3]string{
		"extended": append(slices.Clone(facts), newcomer), "renumbered": append([][3]string{newcomer}, backwards...), "cut": append(fewer, newcomer),
	} {
		m := must(LoadMemory(graphOf(triples), encoded, tensors))
		for id, score := range townScores(m, "person8") {
			// Which targets stand for a large slot depends on the numbering.
			if id == "newcomer" != math.IsInf(float64(score), -1) || id != "newcomer" && math.Abs(float64(score-want[id])) > 0.3 {
				t.Fatalf("%s: %q scores %g, and scored %g", name, id, score, want[id])
			}
		}
		if score := townScores(m, "newcomer")["town1"]; !math.IsInf(float64(score), -1) {
			t.Errorf("%s: a new entity's query scores %g", name, score)
		}
	}
}

func TestAMemoryDoesNotKnowOtherThingsWithTheSameIDs(t *testing.T) {
	facts, _ := clubs(320)
	for i := range facts {
		facts[i][0] = facts[(i+30)%len(facts)][0]
	}
	encoded, tensors := clubsMemory().Store()
	if m := must(LoadMemory(graphOf(facts), encoded, tensors)); m.Knows(0) || m.Explain(0, 0) != nil {
		t.Error("it took another graph's entities for its own")
	}
}

func TestADamagedMemoryIsRefused(t *testing.T) {
	g := clubsMemory().network.View.Graph
	encoded, tensors := clubsMemory().Store()
	for i, tensor := range tensors {
		if _, err := LoadMemory(g, encoded, slices.Delete(slices.Clone(tensors), i, i+1)); err == nil {
			t.Errorf("it loaded without %s", tensor.Name)
		}
	}
	for _, change := range [][2]string{{`"width":256`, `"width":0`}, {`"hops":2`, `"hops":-1`}, {`[64,64,64]`, `[]`}, {`"complex"`, `"other"`}, {`[[0,`, `[[9999,`}} {
		if _, err := LoadMemory(g, json.RawMessage(strings.Replace(string(encoded), change[0], change[1], 1)), tensors); err == nil {
			t.Errorf("it loaded with %s", change[1])
		}
	}
}

func TestExplainNamesWhatEachLayerRead(t *testing.T) {
	m := clubsMemory()
	person, _ := m.network.View.Graph.Lookup("person8")
	lives, _ := m.network.View.Graph.LookupRelation("lives")
	layers := m.Explain(person, 2*lives)
	if len(layers) != 3 || layers[0].Layer != 3 || layers[0].Slots[0].Size <= layers[1].Slots[0].Size || layers[0].Slots[0].Relations[0] != "lives" {
		t.Fatalf("the layers are %+v", layers)
	}
	club := func(s MemorySlot) bool {
		return s.Entities[0] == "person8" && s.Relations[0] == "member" && strings.HasPrefix(s.Targets[0], "club")
	}
	if !slices.ContainsFunc(layers[2].Slots, club) {
		t.Errorf("the base layer read %+v", layers[2].Slots)
	}
}

func TestMemoryTrainingRepeatsAndResumes(t *testing.T) {
	s := forSteps(5)
	s.Checkpoint = filepath.Join(t.TempDir(), "link")
	weights := func(m *Memory, _ []train.Report) []store.Tensor {
		return append(m.params.Tensors(), m.networkParams.Tensors()...)
	}
	if !reflect.DeepEqual(weights(trainClubs(MemoryOptions{}, s)), weights(trainClubs(MemoryOptions{}, s))) {
		t.Error("one seed gave two models")
	}
	s.Resume = true
	if _, reports := trainClubs(MemoryOptions{}, s); reports[0].Steps != 10 || reports[1].Steps != 10 {
		t.Errorf("resuming gave %+v", reports)
	}
}

func TestMemoryTrainingWithoutTime(t *testing.T) {
	_, _, err := TrainMemory(t.Context(), clubsMemory().network.View.Graph, nil, MemoryOptions{}, train.Settings{Deadline: time.Now()})
	if !errors.Is(err, ErrMemoryNoTime) {
		t.Errorf("got %v", err)
	}
}

func TestAMemoryOfOneFact(t *testing.T) {
	for _, tail := range []string{"a", "b"} {
		m, _, err := TrainMemory(t.Context(), graphOf([][3]string{{"a", "lives", tail}}), nil, MemoryOptions{Layers: 4}, forSteps(3))
		if score := townScores(must(m, err), "a")[tail]; !(score <= 0) || len(m.Explain(0, 0)) != 4 {
			t.Errorf("the fact scores %g", score)
		}
	}
}

func TestSampledNegativesStandForAllEntities(t *testing.T) {
	facts, _ := clubs(900)
	g, rng := graphOf(facts), rand.New(rand.NewPCG(1, 1))
	d := newMemoryDeck(g, nil, 1).dealer(memoryDraw{ByFacts: 40, ByRange: 40, AtLarge: 40}, nil, nn.Contrast{})
	for d.step = range graph.Step(2 * g.NumRelations()) {
		const draws = 200
		var mean float64
		for range draws {
			d.drawNegatives(rng)
			for _, chance := range d.contrast.Chances {
				mean += math.Exp(-float64(chance)) / draws
			}
		}
		if math.Abs(mean/float64(g.NumEntities())-1) > 0.03 {
			t.Errorf("step %d: the weights sum to %.0f, for %d entities", d.step, mean, g.NumEntities())
		}
	}
}
