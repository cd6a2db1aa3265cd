package hoptrail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixtureCopy returns a folder with the stored knowledge base and these further facts.
func fixtureCopy(t *testing.T, facts string) string {
	dir := t.TempDir()
	orPanic(0, os.CopyFS(dir, os.DirFS(fixtureDir)))
	if facts != "" {
		orPanic(importText(t, dir, facts))
	}
	return dir
}

func openCopy(t *testing.T, facts string) *KB {
	kb := orPanic(Open(fixtureCopy(t, facts)))
	t.Cleanup(func() { _ = kb.Close() })
	return kb
}

func TestSearchAndComplete(t *testing.T) {
	kb := openCopy(t, "The Old Mill\tcountry\tland0\nDuke of Townsend\tborn_in\ttown0\n")
	for query, want := range map[string]string{"": "land0", "person23": "person23", "ZOE": "person23", "scri": "person23", "quilk": "person23"} {
		if got := orPanic(kb.Search(t.Context(), query, 1)); len(got) != 1 || got[0].ID != want {
			t.Errorf("Search(%q) = %v, want %s", query, got, want)
		}
	}
	for question, want := range map[string]string{
		"Where was zoe qu": "zoe qu", "Where is the old m": "the old m", "Who is a citizen of town": "town",
		"Where is the": "", "Where was z": "", "Where was Zoë Quill born?": "", "": "",
	} {
		if got := orPanic(kb.Complete(t.Context(), question, 3)); got.Typed != want || (len(got.Matches) == 0) != (want == "") {
			t.Errorf("Complete(%q) = %v, want %q", question, got, want)
		}
	}
}

func TestNeighboursPagesHoldEachFactOnce(t *testing.T) {
	kb := openCopy(t, "")
	var listed []string
	for offset := 0; offset < 12; offset += 3 {
		page := orPanic(kb.Neighbours(t.Context(), "land0", NeighbourOptions{Relation: "citizen of", Offset: offset, Limit: 3}))
		for _, e := range page.Groups[0].Entities {
			listed = append(listed, strings.TrimPrefix(e.ID, "person"))
		}
	}
	if got := strings.Join(listed, " "); got != "0 1 6 7 12 13 18 19" {
		t.Errorf("listed %s", got)
	}
	if _, err := kb.Neighbours(t.Context(), "land0", NeighbourOptions{Relation: "capital"}); !errors.Is(err, ErrNotFound) {
		t.Errorf("an unknown relation gave %v", err)
	}
}

func TestNeighbourhoodIsATreeOfStoredFacts(t *testing.T) {
	var crowd strings.Builder
	for i := range 500 {
		fmt.Fprintf(&crowd, "extra%d\tborn_in\ttown0\n", i)
	}
	kb := openCopy(t, crowd.String()+"town0\tprecedes\ttown0\n")
	for _, n := range []int{1, 5, 30, 1000} {
		tree, seen := orPanic(kb.Neighbourhood(t.Context(), "town0", n)), map[string]bool{"town0": true}
		for i, b := range tree[1:] {
			head, tail := tree[b.Parent].ID, b.ID
			if b.Step.Incoming {
				head, tail = tail, head
			}
			if fact, _ := kb.graph.LookupFact(head, b.Step.Relation.ID, tail); b.Parent > i || seen[b.ID] || !kb.graph.Has(fact) {
				t.Errorf("branch %d is %+v", i+1, b)
			}
			seen[b.ID] = true
		}
		if len(tree) > n || n > 1 && !seen["land0"] {
			t.Errorf("%d entities for %d; the one country must be among them: %v", len(tree), n, seen)
		}
	}
}

func TestGapsAreWhatPeersHave(t *testing.T) {
	kb := openCopy(t, "")
	gaps := orPanic(kb.Gaps(t.Context(), "person23", PredictOptions{}))
	if len(gaps) != 1 || gaps[0].Relation.ID != "citizen_of" || gaps[0].Incoming || gaps[0].Share != 1 || gaps[0].Answers[0].ID != "land2" {
		t.Errorf("gaps: %+v", gaps)
	}
	for _, whole := range []string{"person0", "town0", "first"} {
		if gaps := orPanic(kb.Gaps(t.Context(), whole, PredictOptions{})); len(gaps) > 0 {
			t.Errorf("%s lacks nothing, but got %+v", whole, gaps)
		}
	}
}

func TestSchema(t *testing.T) {
	schema := orPanic(openCopy(t, "").Schema(t.Context()))
	want := RelationUse{RelationCount{"born_in", "born_in", 24}, Fact{Head: "person0", Relation: "born_in", Tail: "town0"}}
	if len(schema.Relations) != 4 || schema.Relations[0] != want || !schema.CanAsk || !schema.CanPredict || schema.CanIdentify {
		t.Errorf("schema: %+v", schema)
	}
}

func TestVectorsFollowIDs(t *testing.T) {
	vectors := func(kb *KB) map[string][]float32 {
		byID := map[string][]float32{}
		for v := range orPanic(kb.Vectors(t.Context())) {
			byID[v.ID] = v.Values
		}
		return byID
	}
	want, dir := vectors(openCopy(t, "")), fixtureCopy(t, "newcomer\tborn_in\ttown0\n")
	paths, options := fromText("first\tprecedes\tsecond\n") // taking it out renumbers every entity
	orPanic(Remove(t.Context(), dir, paths, options))
	delete(want, "first")
	delete(want, "second")
	if got := vectors(orPanic(Open(dir))); len(got) != 33 || !reflect.DeepEqual(got, want) {
		t.Errorf("%d vectors, which differ from those before the change", len(got))
	}
}

func TestCurvesBelongToTheirModel(t *testing.T) {
	kb := openCopy(t, "")
	report := orPanic(kb.TrainLink(t.Context(), LinkOptions{TrainOptions: TrainOptions{Steps: 5, Threads: 1}}))
	if got := orPanic(kb.Trainings(t.Context())); len(got) != 2 || len(got[1].Runs[0].Curve) == 0 || !reflect.DeepEqual(got[1].Runs, report.Runs) {
		t.Errorf("kept %+v of %+v", got, report.Runs)
	}
	orPanic(0, os.WriteFile(report.Model, orPanic(os.ReadFile(filepath.Join(fixtureDir, "link.safetensors"))), 0o666))
	if got := orPanic(kb.Trainings(t.Context())); len(got[1].Runs) > 0 {
		t.Error("another model got the curves")
	}
}

func TestLiveKeepsTheLastGoodFiles(t *testing.T) {
	dir := fixtureCopy(t, "")
	live := orPanic(OpenLive(dir))
	ask := func(kb *KB) error {
		_, err := kb.Ask(t.Context(), Question{Text: "where was person1 born?"}, AskOptions{})
		return err
	}
	for _, name := range []string{"qa.safetensors", "graph.hoptrail"} {
		path := filepath.Join(dir, name)
		whole := orPanic(os.ReadFile(path))
		orPanic(0, os.WriteFile(path, whole[:100], 0o666))
		if switched, err := live.Reload(); switched || !errors.Is(err, ErrDamaged) || live.Use(ask) != nil {
			t.Errorf("%s cut short: switched %v, %v", name, switched, err)
		}
		orPanic(0, os.WriteFile(path, whole, 0o666))
		if !orPanic(live.Reload()) || orPanic(live.Reload()) {
			t.Errorf("%s restored: want exactly one switch", name)
		}
	}
	orPanic(0, os.Remove(filepath.Join(dir, "qa.safetensors")))
	if !orPanic(live.Reload()) || !errors.Is(live.Use(ask), ErrNoModel) {
		t.Error("a deleted model is still in use")
	}
	if orPanic(0, live.Close()); !errors.Is(live.Use(ask), fs.ErrClosed) {
		t.Error("Use works after Close")
	}
}

func TestLiveClosesAnOldKBOnlyAfterItsCalls(t *testing.T) {
	dir := fixtureCopy(t, "")
	live := orPanic(OpenLive(dir))
	defer live.Close()
	orPanic(importText(t, dir, "newcomer\tborn_in\ttown0\n"))
	reloaded := make(chan bool, 1)
	_ = live.Use(func(old *KB) error {
		go func() { reloaded <- orPanic(live.Reload()) }()
		for newest := old; newest == old; time.Sleep(time.Millisecond) {
			_ = live.Use(func(kb *KB) error { newest = kb; return nil })
		}
		found := orPanic(old.Search(t.Context(), "newcomer", 1))
		if len(reloaded) > 0 || slices.ContainsFunc(found, func(m Match) bool { return m.ID == "newcomer" }) {
			t.Error("the old KB changed or was retired during a call")
		}
		return nil
	})
	if !<-reloaded {
		t.Error("no switch")
	}
}
