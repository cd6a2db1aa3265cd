package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/demo"
	"github.com/hoptrail/hoptrail/internal/testenv"
)

func TestAskFromTheCommandLine(t *testing.T) {
	dir, questions := filepath.Join(t.TempDir(), "kb"), filepath.Join(t.TempDir(), "questions.tsv")
	if err := os.WriteFile(questions, []byte(demo.Questions), 0o600); err != nil {
		t.Fatal(err)
	}
	expect := func(status int, want, stdin string, args ...string) string {
		t.Helper()
		got, stdout, stderr := runOn(t, dir, stdin, args...)
		if got != status || !strings.Contains(stdout+stderr, want) {
			t.Fatalf("%q: status %d, want %d with %q in:\n%s%s", args, got, status, want, stdout, stderr)
		}
		return stdout
	}
	expect(0, "", demo.Facts, "import", "-")
	expect(1, "hoptrail train qa", "", "ask", "Who is the father of Zeus?")
	expect(1, "no questions", "", "train", "qa", "--questions", "-")
	expect(2, "geometry", "", "train", "qa", "--geometry", "flat")
	expect(2, "hops", "", "train", "qa", "--hops", "7")
	expect(0, `"examples_per_second"`, "", "train", "qa", "--questions", questions, "--steps", "2500", "--threads", "1", "--json")

	expect(0, "Hector ─killed_by→ Achilles ─mother→ Thetis", "", "ask", "Who is the mother of the killer of Hector?")
	expect(0, "Heracles ←killed_by─ ", "", "ask", "Who", "was", "killed", "by", "[Heracles]?")
	expect(1, "lacks the fact (Thetis, killed_by, ?)", "", "ask", "Who killed the mother of Achilles?")
	expect(1, "hoptrail train link", "", "ask", "--infer", "Who killed Thetis?")
	expect(1, `"answers":[]`, "", "ask", "--json", "Who is the father of Batman?")
	expect(2, "either", "", "ask")
	expect(0, `"hits1"`, "", "eval", "qa", "--test", questions, "--json")

	t.Run("from pixels to trail", func(t *testing.T) {
		models, photos := testenv.Data(t, "faces", "models"), testenv.Data(t, "faces", "photos")
		expect(0, "", "", "faces", "add", "Hector", filepath.Join(photos, "Barack_Obama", "obama1.jpg"),
			"--detector", filepath.Join(models, "yunet_n_dynamic.onnx"), "--embedder", filepath.Join(models, "mobilefacenet_foamliu.onnx"))
		const question = "Where was the person in the photo born?"
		expect(0, "Hector ─born_in→ Troy", "", "ask", "--image", filepath.Join(photos, "Barack_Obama", "obama2.jpg"), question)
		expect(1, "not recognised", "", "ask", "--image", filepath.Join(photos, "Jacques_Chirac", "chirac1.jpg"), question)
	})

	batch := "Who is the father of Zeus?\n\n{broken\n" + `{"question": "Who is the father of the person on the left?", "scene": ["Paris", null]}` + "\n" +
		`{"question": "Who is this?", "image": "absent.jpg"}` + "\n"
	lines := strings.Split(strings.TrimSpace(expect(0, "", batch, "ask", "--batch", "-", "--json")), "\n")
	for i, want := range []string{"Cronus", "", "", "Priam", ""} {
		result := decodeLine[hoptrail.Result](t, lines[i])
		if want == "" && (len(result.Answers) > 0 || result.Reason == "") || want != "" && (len(result.Answers) != 1 || result.Answers[0].ID != want) {
			t.Errorf("line %d: want %q, got %s", i+1, want, lines[i])
		}
	}
}

func TestDemoLeavesOtherKnowledgeBasesAlone(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "kb")
	runOn(t, dir, "a\tb\tc\n", "import", "-")
	status, _, stderr := runOn(t, dir, "", "demo")
	if _, facts, _ := runOn(t, dir, "", "export"); status != 1 || !strings.Contains(stderr, "other facts") || facts != "a\tb\tc\n" {
		t.Errorf("status %d, %s, facts %q", status, stderr, facts)
	}
}

func TestDemoShowsOnlyWhatItWasNotTaught(t *testing.T) {
	for _, question := range demo.Shown {
		if strings.Contains(demo.Questions, question) {
			t.Errorf("%q is a training question", question)
		}
	}
	if strings.Contains(demo.Facts, demo.Head+"\t"+demo.Relation+"\t") {
		t.Error("the fact to predict is in the graph")
	}
}
