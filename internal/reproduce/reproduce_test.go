package reproduce

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hoptrail/hoptrail"
)

// smallSets returns options for data sets in the public layouts, of a few facts each, and a count of trainings.
func smallSets(t *testing.T) (Options, *int) {
	files := map[string]string{}
	for i := range 40 {
		part := map[int]string{0: "valid", 1: "test"}[i%10]
		if part == "" {
			part = "train"
		}
		files["fb15k-237/train.txt"] += fmt.Sprintf("p%d\tmember\tclub%d\n", i, i%3)
		files["fb15k-237/"+part+".txt"] += fmt.Sprintf("p%d\tlives\ttown%d\n", i, i%3)
		files["pathquestion/2H-kb.txt"] += fmt.Sprintf("p%d\tmember\tclub%d\nclub%[2]d\tseat\ttown%[2]d\n", i, i%3)
		files["pathquestion/PQ-2H.txt"] += fmt.Sprintf("where is the club of p%d ?\ttown%d(town%[2]d/)\tp%[1]d#member#club%[2]d#seat#town%[2]d\n", i, i%3)
	}
	data, trainings := t.TempDir(), 0
	for name, text := range files {
		file := filepath.Join(data, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return Options{
		Effort: Effort{Budget: time.Hour, Steps: 2, Threads: 1}, Seeds: 1, Out: t.TempDir(),
		Data: func(_ context.Context, set string) (string, error) {
			if set == "nell-995" {
				return "", ErrNoData
			}
			return filepath.Join(data, set), nil
		},
		Watch: func(Row, int) (func(hoptrail.Progress), func()) { return nil, func() { trainings++ } },
	}, &trainings
}

func runRows(ctx context.Context, table Table, o Options, names ...string) error {
	rows, err := table.Select(names)
	if err != nil {
		return err
	}
	return table.Run(ctx, rows, o)
}

func mustHold(t *testing.T, file string, parts ...string) {
	t.Helper()
	text, err := os.ReadFile(file)
	for _, part := range parts {
		if !strings.Contains(string(text), part) {
			t.Errorf("%s lacks %q: %v\n%.2000s", file, part, err, text)
		}
	}
}

func TestARunGoesOnWhereItStopped(t *testing.T) {
	o, trainings := smallSets(t)
	if err := runRows(t.Context(), HMN, o, "nell-995", "ablation-flat"); !errors.Is(err, ErrNoData) || *trainings != 1 {
		t.Fatalf("a set that cannot be had gave %v, after %d trainings", err, *trainings)
	}
	o.Seeds = 2
	if err := runRows(t.Context(), HMN, o, "*-flat"); err != nil || *trainings != 2 {
		t.Fatalf("a second seed gave %v, after %d trainings", err, *trainings)
	}
	o.Seeds, o.Steps = 1, 3
	if err := runRows(t.Context(), HMN, o, "baseline-transe", "default-no-memory"); err != nil {
		t.Fatal(err)
	}
	mustHold(t, HMN.ReportPath(o.Out), "| 0.461 |", "| 2 | 2 steps | 1 |", "| 1 | 3 steps | 1 |", "(hmn/ablation-flat.validation.svg)")
	mustHold(t, filepath.Join(o.Out, "hmn/ablation-flat.loss.svg"), "transe", "memory")
}

func TestAnInterruptedRowLeavesNoResult(t *testing.T) {
	o, _ := smallSets(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	o.Watch = func(Row, int) (func(hoptrail.Progress), func()) {
		return func(hoptrail.Progress) { interrupt() }, func() {}
	}
	err := runRows(ctx, HMN, o, "fb15k-237")
	if results, _ := HMN.Results(o.Out, HMN.Rows[0]); !errors.Is(err, context.Canceled) || results != nil {
		t.Errorf("got %v and %v", err, results)
	}
}

func TestHyperMRPlotsEachCurvature(t *testing.T) {
	o, _ := smallSets(t)
	o.Steps = 1
	if err := runRows(t.Context(), HyperMR, o, "pq-2h-topic"); err != nil {
		t.Fatal(err)
	}
	mustHold(t, filepath.Join(o.Out, "hypermr/pq-2h-topic.curvature.svg"), "curvature0", "curvature3")
}

func TestAPartitionKeepsTopicsApart(t *testing.T) {
	var questions []hoptrail.Question
	var keys []string
	for i := range 600 {
		questions, keys = append(questions, hoptrail.Question{Text: fmt.Sprint(i % 200)}), append(keys, fmt.Sprint(i%200))
	}
	partOf := map[string]int{}
	for p, part := range partition(questions, keys, 7) {
		if want := []int{480, 60, 60}[p]; len(part) != want {
			t.Errorf("part %d has %d questions, want %d", p, len(part), want)
		}
		for _, q := range part {
			if other, seen := partOf[q.Text]; seen && other != p {
				t.Fatalf("topic %s is in two parts", q.Text)
			}
			partOf[q.Text] = p
		}
	}
}

func TestEveryRowHasItsOwnNameAndSoundOptions(t *testing.T) {
	for _, table := range []Table{HMN, HyperMR} {
		for _, row := range table.Rows {
			rows, err := table.Select([]string{row.Name})
			switch trial := row.trial.(type) {
			case links:
				trial.memory.Paper = trial.preset == hoptrail.PresetPaper
				err = errors.Join(err, trial.memory.Check())
			case pathQuestions:
				err = errors.Join(err, trial.network.Check(trial.preset))
			}
			if err != nil || len(rows) != 1 {
				t.Errorf("%s names %d rows: %v", row.Name, len(rows), err)
			}
		}
		if _, err := table.Select([]string{"["}); err == nil {
			t.Error("a malformed name was accepted")
		}
	}
}

func TestOnlyTheBudgetCutsARowShort(t *testing.T) {
	// The default link preset gives its memory fewer steps than were asked for.
	r := Result{Effort: Effort{Steps: 160}, Runs: []hoptrail.TrainingRun{{Steps: 160, Stopped: "finished"}, {Steps: 10, Stopped: "finished"}}}
	if r.cutShort() {
		t.Error("a finished row counts as cut short")
	}
	if r.Runs[1].Stopped = "budget"; !r.cutShort() {
		t.Error("a row that ran out of time counts as whole")
	}
}
