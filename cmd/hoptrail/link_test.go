package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/testenv"
)

func tsvOf(triples [][3]string) string {
	var text strings.Builder
	for _, t := range triples {
		text.WriteString(strings.Join(t[:], "\t") + "\n")
	}
	return text.String()
}

// linkBase is a knowledge base with the planted rule of testenv.Citizens.
type linkBase struct {
	*testing.T
	dir     string
	missing [][3]string
}

func newLinkBase(t *testing.T) linkBase {
	facts, missing := testenv.Citizens("", 200)
	b := linkBase{t, t.TempDir(), missing}
	b.expect(0, "", tsvOf(facts), "import", "-")
	return b
}

// expect runs a command that must end with status and say want, and returns its standard output.
func (b linkBase) expect(status int, want, stdin string, args ...string) string {
	b.Helper()
	got, stdout, stderr := runOn(b.T, b.dir, stdin, args...)
	if got != status || !strings.Contains(stdout+stderr, want) {
		b.Fatalf("%q ended with %d, want %d and %q:\n%s%s", args, got, status, want, stdout, stderr)
	}
	return stdout
}

func decodeLine[T any](t *testing.T, line string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(line), &value); err != nil {
		t.Fatal(err, line)
	}
	return value
}

func TestLinkCommands(t *testing.T) {
	b := newLinkBase(t)
	query := []string{"predict", "--head", "person0", "--relation", "citizen_of"}
	b.expect(1, "hoptrail train link", "", query...)
	b.expect(1, "use ids, not names", "Ada\tknows\tBob\n", "train", "link", "--valid", "-")
	b.expect(0, "validation mrr", tsvOf(b.missing[20:]), "train", "link", "--valid", "-", "--steps", "80")
	b.expect(0, "person0 ─lives_in→ town", "", query...)
	if full := decodeLine[hoptrail.Prediction](t, b.expect(0, "", "", "predict", "--head", "person1", "--relation", "citizen_of", "--json")); full.Answers[0].Probability > 0.1 {
		t.Errorf("nobody has two countries, yet %+v", full.Answers[0])
	}
	b.expect(2, "either --head or --tail", "", append(query, "--tail", "country0")...)
	b.expect(1, "near matches: person0", "", "predict", "--head", "person0 junior", "--relation", "citizen_of")
	b.expect(1, "train link` again; near matches: citizen_of", "", "predict", "--head", "person0", "--relation", "citizn_of")

	t.Run("batch", func(t *testing.T) {
		lines := "Person0\tCitizen Of\t?\n\nnobody\tknows\t?\nnonsense\n?\tcitizen_of\t" + b.missing[0][2] + "\n"
		out := strings.Split(strings.TrimSpace(b.expect(0, "", lines, "predict", "--batch", "-", "--json", "--top", "3", "--trails", "0")), "\n")
		for i, answers := range []int{3, 0, 0, 0, 3} {
			if p := decodeLine[hoptrail.Prediction](t, out[i]); len(out) != 5 || p.Answers == nil || len(p.Answers) != answers || (p.Reason == "") != (answers > 0) {
				t.Errorf("line %d of %d: %s", i+1, len(out), out[i])
			}
		}
	})
	t.Run("eval", func(t *testing.T) {
		known := filepath.Join(t.TempDir(), "known.tsv")
		if err := os.WriteFile(known, []byte(tsvOf(b.missing[20:])), 0o600); err != nil {
			t.Fatal(err)
		}
		test := tsvOf(b.missing[:20]) + "town0\tlies_in\tcountry0\nstranger\tcitizen_of\tcountry0\n"
		score := decodeLine[hoptrail.LinkScore](t, b.expect(0, "Leaks", test, "eval", "link", "--test", "-", "--known", known, "--json"))
		if score.Leaks != 1 || score.Unknown != 1 || score.Queries != 42 || score.Tail.Queries != 21 || score.Tail.MRR < 0.9 || score.MRR > 20.01/21 {
			t.Errorf("scored %+v", score)
		}
		b.expect(1, "every test fact leaks", "town0\tlies_in\tcountry0\n", "eval", "link", "--test", "-")
	})
	t.Run("new facts need no training", func(t *testing.T) {
		b.expect(0, "", "Ada\tlives_in\tNewtown\nNewtown\tlies_in\tcountry3\nAda\tadmires\tperson1\nHermit\tknows\tGhost\n", "import", "-")
		top := decodeLine[hoptrail.Prediction](t, b.expect(0, "", "", "predict", "--head", "Ada", "--relation", "citizen_of", "--json")).Answers[0]
		if top.ID != "country3" || len(top.Trails[0].Facts) != 2 || top.Trails[0].Facts[0].Tail != "Newtown" {
			t.Errorf("predicted %+v", top)
		}
		b.expect(1, "trained without this relation", "", "predict", "--head", "Ada", "--relation", "admires")
		b.expect(0, "No path supports this", "", "predict", "--head", "Hermit", "--relation", "citizen_of")
	})
}

func TestThePaperPresetExplainsItself(t *testing.T) {
	b := newLinkBase(t)
	b.expect(0, "", "", "train", "link", "--preset", "paper", "--steps", "3")
	b.expect(0, "Memory layer 3", "", "predict", "--head", "person0", "--relation", "citizen_of", "--explain")
	b.expect(0, "", "Ada\tknows\tperson0\n", "import", "-")
	b.expect(1, "trained without this entity", "", "predict", "--head", "Ada", "--relation", "knows")
}

func TestATinyGraphTrains(t *testing.T) {
	b := linkBase{T: t, dir: t.TempDir()}
	b.expect(0, "", "a\tlikes\tb\n", "import", "-")
	b.expect(0, "probabilities are rough", "", "train", "link", "--steps", "5")
	b.expect(0, "", "", "predict", "--head", "b", "--relation", "likes")
}
