package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hoptrail/hoptrail/internal/testenv"
)

// score runs the program, and returns its output and the percentage on its last line.
func score(t *testing.T, files ...string) (output string, percent float64) {
	var out strings.Builder
	if err := run(t.Context(), &out, files); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if _, err := fmt.Sscanf(lines[len(lines)-1], "%f%%", &percent); err != nil {
		t.Fatal(err)
	}
	return out.String(), percent
}

func TestTheFigure(t *testing.T) {
	output, percent := score(t)
	for _, want := range []string{"milk now? office", "is Joe? bathroom", "before the office? kitchen"} {
		if percent < 95 || !strings.Contains(output, want) {
			t.Fatalf("want %q and 95%%, got:\n%s", want, output)
		}
	}
}

func TestBAbI(t *testing.T) {
	for task, floor := range map[string]float64{"qa1_single-supporting-fact": 95, "qa2_two-supporting-facts": 90} {
		if _, percent := score(t, testenv.Data(t, "babi", task+"_train.txt.gz"), testenv.Data(t, "babi", task+"_test.txt.gz")); percent < floor {
			t.Errorf("%s: %.1f%%, want %.0f%%", task, percent, floor)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(figure)
	f.Add("1 Where is Joe? \tnowhere\t3\r\n\n2\n")
	f.Fuzz(func(t *testing.T, text string) {
		if questions, err := parse(strings.NewReader(text)); err == nil && len(questions) == 0 {
			t.Error("no questions, and no error")
		}
	})
}
