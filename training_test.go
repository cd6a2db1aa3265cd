package hoptrail

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/hoptrail/hoptrail/internal/train"
)

type trainFunc func(context.Context, TrainOptions) (TrainReport, error)

// eachModel runs a test for both models, with the name that the progress of its first network has.
func eachModel(t *testing.T, test func(t *testing.T, network string, run trainFunc)) {
	kb := openText(t, staffFacts())
	t.Run("qa", func(t *testing.T) {
		test(t, "qa", func(ctx context.Context, o TrainOptions) (TrainReport, error) {
			return kb.TrainQA(ctx, QAOptions{TrainOptions: o})
		})
	})
	t.Run("link", func(t *testing.T) {
		test(t, "walker", func(ctx context.Context, o TrainOptions) (TrainReport, error) {
			return kb.TrainLink(ctx, LinkOptions{TrainOptions: o})
		})
	})
}

func TestAnInterruptLeavesAFinishedModelAlone(t *testing.T) {
	eachModel(t, func(t *testing.T, network string, run trainFunc) {
		must := func(report TrainReport, err error) (TrainReport, string) {
			t.Helper()
			content, readErr := os.ReadFile(report.Model)
			if err != nil || readErr != nil {
				t.Fatal(err, readErr)
			}
			return report, string(content)
		}
		interrupted := func() (TrainReport, error) {
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			return run(ctx, TrainOptions{Seed: 2, Steps: 20, Progress: func(p Progress) {
				if p.Name == network {
					interrupt()
				}
			}})
		}
		finished, before := must(run(t.Context(), TrainOptions{Seed: 1, Steps: 20}))
		cut, _ := must(interrupted())
		if _, now := must(finished, nil); now != before || cut.Kept != finished.Model || !strings.Contains(cut.Notes[0], cut.Model) {
			t.Fatalf("the finished model is unchanged: %v; report %+v", now == before, cut)
		}
		resumed, now := must(run(t.Context(), TrainOptions{Seed: 2, Steps: 20, Resume: true}))
		if _, err := os.Stat(cut.Model); err == nil || now == before || resumed.Model != finished.Model || resumed.Runs[0].Curve[0].Step != cut.Runs[0].Steps {
			t.Errorf("after resuming: %+v, and of the unfinished model %v", resumed, err)
		}
		if err := os.WriteFile(finished.Model, []byte("damaged"), 0o600); err != nil {
			t.Fatal(err)
		}
		if cut, _ := must(interrupted()); cut.Model != finished.Model || cut.Kept != "" {
			t.Errorf("a damaged model was kept: %+v", cut)
		}
	})
}

func TestASecondTrainingOfOneModelIsRefused(t *testing.T) {
	eachModel(t, func(t *testing.T, _ string, run trainFunc) {
		var second error
		_, first := run(t.Context(), TrainOptions{Steps: 2, Progress: func(Progress) { _, second = run(t.Context(), TrainOptions{Steps: 2}) }})
		_, third := run(t.Context(), TrainOptions{Steps: 2})
		if first != nil || !errors.Is(second, ErrTraining) || third != nil {
			t.Errorf("first %v, during it %v, after it %v", first, second, third)
		}
	})
}

func TestWhichTrainingsReplaceAModel(t *testing.T) {
	run := func(stopped string, seconds, best float64) []TrainingRun {
		return []TrainingRun{{Stopped: stopped, Seconds: seconds, Best: best}}
	}
	good := run(train.OutOfTime, 100, 0.8)
	for name, c := range map[string]struct {
		runs, older []TrainingRun
		replaces    bool
	}{
		"finished, though worse":         {run(train.Finished, 1, 0.1), good, true},
		"converged on harder data":       {run(train.Converged, 10, 0.5), good, true},
		"as long on harder data":         {run(train.OutOfTime, 90, 0.5), good, true},
		"short and as good":              {run(train.OutOfTime, 10, 0.79), good, true},
		"short and worse":                {run(train.OutOfTime, 10, 0.5), good, false},
		"interrupted":                    {run(train.Interrupted, 200, 0.9), good, false},
		"interrupted in a later network": {append(run(train.Finished, 200, 0.9), run(train.Interrupted, 1, 0)...), good, false},
		"interrupted, further on":        {run(train.Interrupted, 20, 0.6), run(train.Interrupted, 10, 0.5), true},
		"interrupted, not as far":        {run(train.Interrupted, 5, 0.4), run(train.Interrupted, 10, 0.5), false},
		"interrupted, over a copied one": {run(train.Interrupted, 200, 0.9), nil, false},
		"very short, over a copied one":  {run(train.OutOfTime, 0.2, 0.3), nil, false},
		"whole, over a copied one":       {run(train.OutOfTime, 30, 0.3), nil, true},
	} {
		if why := whyWorse(c.runs, c.older); (why == "") != c.replaces {
			t.Errorf("%s: %q", name, why)
		}
	}
}
