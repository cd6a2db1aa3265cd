package hoptrail

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const fixtureDir = "testdata/v1.kb"

var writeFixture = flag.Bool("write-fixture", false, "write "+fixtureDir+" anew; never after a release, whose files must stay readable")

// fixtureFacts has 24 people, each born in a town and a citizen of that town's country, but for the last, whose citizenship is missing.
func fixtureFacts() string {
	var facts strings.Builder
	facts.WriteString("first\tprecedes\tsecond\n")
	for i := range 24 {
		if i < 6 {
			fmt.Fprintf(&facts, "town%d\tcountry\tland%d\n", i, i/2)
		}
		fmt.Fprintf(&facts, "person%d\tborn_in\ttown%d\n", i, i%6)
		if i < 23 {
			fmt.Fprintf(&facts, "person%d\tcitizen_of\tland%d\n", i, i%6/2)
		}
	}
	return facts.String() + "person23\trdfs:label\tZoë Quill\nperson23\tskos:altLabel\tThe Scribe\n"
}

func createFixture(t *testing.T) {
	check := func(_ any, err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(nil, os.RemoveAll(fixtureDir))
	check(importText(t, fixtureDir, fixtureFacts()))
	kb, err := Open(fixtureDir)
	check(nil, err)
	var questions []Question
	for i := range 23 {
		questions = append(questions,
			Question{Text: fmt.Sprintf("where was person%d born?", i), Answers: []string{fmt.Sprint("town", i%6)}},
			Question{Text: fmt.Sprintf("what is person%d a citizen of?", i), Answers: []string{fmt.Sprint("land", i%6/2)}})
	}
	options := TrainOptions{Seed: 1, Steps: 150, Threads: 1}
	check(kb.TrainQA(t.Context(), QAOptions{TrainOptions: options, Questions: questions}))
	check(kb.TrainLink(t.Context(), LinkOptions{TrainOptions: options}))
	checkpoints, _ := filepath.Glob(filepath.Join(fixtureDir, "*.checkpoint*"))
	locks, _ := filepath.Glob(filepath.Join(fixtureDir, "*.lock"))
	for _, path := range append(checkpoints, locks...) {
		check(nil, os.Remove(path))
	}
}

func checkFixtureAnswers(t *testing.T, dir string) {
	t.Helper()
	kb, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer kb.Close()
	for _, question := range []string{"where was zoe quill born?", "where was The Scribe born?"} {
		result, err := kb.Ask(t.Context(), Question{Text: question}, AskOptions{})
		if err != nil || len(result.Answers) == 0 || result.Answers[0].ID != "town5" {
			t.Errorf("%s: %+v, %v", question, result, err)
		}
	}
	prediction, err := kb.Predict(t.Context(), LinkQuery{Head: "person23", Relation: "citizen_of"}, PredictOptions{})
	if err != nil || len(prediction.Answers) == 0 || prediction.Answers[0].ID != "land2" {
		t.Errorf("citizenship: %+v, %v", prediction, err)
	}
}

func TestVersion1KnowledgeBaseStillWorks(t *testing.T) {
	if *writeFixture {
		createFixture(t)
	}
	checkFixtureAnswers(t, fixtureDir)

	dir := filepath.Join(t.TempDir(), "kb")
	if err := os.CopyFS(dir, os.DirFS(fixtureDir)); err != nil {
		t.Fatal(err)
	}
	// Taking out the first fact renumbers every entity and relation, and the models must not notice.
	paths, options := fromText("first\tprecedes\tsecond\n")
	if _, err := Remove(t.Context(), dir, paths, options); err != nil {
		t.Fatal(err)
	}
	if change, err := importText(t, dir, "newcomer\tborn_in\ttown0\n"); err != nil || change.Facts != 54 {
		t.Fatalf("%+v, %v", change, err)
	}
	checkFixtureAnswers(t, dir)
}
