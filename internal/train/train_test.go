package train

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hoptrail/hoptrail/internal/nn"
)

// fitting returns a job that pulls row i of a table to the value i.
func fitting() Job {
	ps := nn.NewParams(1)
	table := ps.Normal("table", 8, 1, 1)
	return Job{
		Name: "fit", Params: ps, Optimizer: nn.Adam{Rate: 0.3}, Examples: 8, Batch: 4, Chunk: 1,
		Loss: func(t *nn.Tape, _ int, examples []int) float64 {
			y := t.Embed(table, []int32{int32(examples[0])})
			miss := y.Data[0] - float32(examples[0]) + 0.01*float32(t.Rand.NormFloat64())
			t.Grad(y).Data[0] = 2 * miss
			return float64(miss * miss)
		},
	}
}

func weights(job Job) []float32 { return job.Params.All[0].Data }

func mustRun(ctx context.Context, t *testing.T, job Job, settings Settings) Report {
	t.Helper()
	report, err := Run(ctx, job, settings)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestAnInterruptedRunResumesToTheSameWeights(t *testing.T) {
	settings := Settings{Steps: 400, Seed: 7, Threads: 2}
	whole := fitting()
	if report := mustRun(t.Context(), t, whole, settings); report.Stopped != Finished || report.Examples != 1600 {
		t.Errorf("report %+v", report)
	}
	for i, w := range weights(whole) {
		if math.Abs(float64(w)-float64(i)) > 0.1 {
			t.Errorf("row %d is %v", i, w)
		}
	}

	settings.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
	ctx, interrupt := context.WithCancel(t.Context())
	first := fitting()
	first.BeforeStep = func(step int, _ float64) {
		if step == 150 {
			interrupt()
		}
	}
	if report := mustRun(ctx, t, first, settings); report.Stopped != Interrupted || report.Steps != 151 {
		t.Fatalf("stopped %q after %d steps", report.Stopped, report.Steps)
	}
	second := fitting()
	settings.Resume = true
	mustRun(t.Context(), t, second, settings)
	if !slices.Equal(weights(second), weights(whole)) {
		t.Errorf("resumed to %v, uninterrupted %v", weights(second), weights(whole))
	}

	other := fitting()
	other.Identity = "other data"
	if _, err := Run(t.Context(), other, settings); err == nil {
		t.Error("resumed from another job's checkpoint")
	}
}

func TestAStalledRunStopsEarlyWithItsBestWeights(t *testing.T) {
	job, calls := fitting(), 0
	var best []float32
	job.Epochs, job.Patience = 1e6, 3
	job.Validate = func(context.Context) float64 {
		if calls++; calls == 2 {
			best = slices.Clone(weights(job))
			return 1
		}
		return 0
	}
	report := mustRun(t.Context(), t, job, Settings{})
	if report.Stopped != Converged || report.Best != 1 || !slices.Equal(weights(job), best) {
		t.Errorf("stopped %q with best %v and weights %v, want %v", report.Stopped, report.Best, weights(job), best)
	}
}

func TestTheDeadlineEndsARun(t *testing.T) {
	report := mustRun(t.Context(), t, fitting(), Settings{Deadline: time.Now().Add(20 * time.Millisecond)})
	if report.Stopped != OutOfTime {
		t.Errorf("stopped %q", report.Stopped)
	}
}

func TestDivergenceIsAnError(t *testing.T) {
	job := fitting()
	weights(job)[0], job.Batch = float32(math.NaN()), 8
	if _, err := Run(t.Context(), job, Settings{Steps: 100}); !errors.Is(err, ErrDiverged) {
		t.Errorf("error %v", err)
	}
}
