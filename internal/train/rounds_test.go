package train

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/hoptrail/hoptrail/internal/store"
)

// crewRun trains with a new job for every call, as if each fell to another machine. It loses the parts that lost picks.
type crewRun struct {
	*testing.T
	newJob   func() Job
	settings Settings
	lost     func(round, machine int) bool
	rounds   []Round
}

func onCrew(t *testing.T, machines int, s Settings) *crewRun {
	if s.Crew = (&Crew{Machines: machines, Round: time.Second}); s.Deadline.IsZero() {
		s.Deadline = time.Now().Add(time.Hour)
	}
	return &crewRun{T: t, newJob: fitting, settings: s, lost: func(int, int) bool { return false }}
}

func (c *crewRun) fresh() Rounds { return Rounds{c.newJob(), c.settings} }

func (c *crewRun) run() (Job, Report) {
	state, round, err := c.fresh().Begin()
	for err == nil && round.Machines > 0 {
		c.rounds = append(c.rounds, round)
		from, current := state, round
		state, round, err = c.fresh().Merge(c.Context(), from, func(add func(store.Model) error) error {
			for machine := range current.Machines {
				part, err := c.fresh().Advance(c.Context(), from, current, machine)
				if err == nil && !c.lost(len(c.rounds), machine) {
					err = add(part)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	last := c.fresh()
	report, restoreErr := last.Restore(state)
	if err := errors.Join(err, restoreErr); err != nil {
		c.Fatal(err)
	}
	return last.Job, report
}

func TestRoundsOnOneMachineEqualOneRun(t *testing.T) {
	settings := Settings{Steps: 400, Seed: 7, Threads: 2}
	whole, crew := fitting(), onCrew(t, 1, settings)
	mustRun(t.Context(), t, whole, settings)
	if job, _ := crew.run(); !slices.Equal(weights(job), weights(whole)) || len(crew.rounds) < 3 {
		t.Errorf("%d rounds gave %v, and one run %v", len(crew.rounds), weights(job), weights(whole))
	}
}

func TestMachinesShareTheSteps(t *testing.T) {
	for _, steps := range []int{1, 2, 7, 1000} {
		crew := onCrew(t, 3, Settings{Steps: steps, Seed: 7, Threads: 1})
		job, report := crew.run()
		if report.Steps < steps || report.Steps >= steps+3 || report.Stopped != Finished || crew.rounds[0].Machines != 1 {
			t.Errorf("for %d steps: %+v after %+v", steps, report, crew.rounds)
		}
		for i, w := range weights(job) {
			if steps == 1000 && math.Abs(float64(w)-float64(i)) > 0.1 {
				t.Errorf("row %d is %v", i, w)
			}
		}
	}
}

func TestPartsCountByTheirSteps(t *testing.T) {
	crew := onCrew(t, 2, Settings{Steps: 1000, Threads: 1})
	from, _, _ := crew.fresh().Begin()
	long, _ := crew.fresh().Advance(t.Context(), from, Round{Step: 30}, 0)
	short, _ := crew.fresh().Advance(t.Context(), from, Round{Step: 10}, 1)
	merged, _, err := crew.fresh().Merge(t.Context(), from, func(add func(store.Model) error) error { return errors.Join(add(long), add(short)) })
	if err != nil {
		t.Fatal(err)
	}
	for i, got := range merged.Tensors[0].Data {
		if want := 0.75*long.Tensors[0].Data[i] + 0.25*short.Tensors[0].Data[i]; math.Abs(float64(got-want)) > 1e-5 {
			t.Errorf("row %d is %v, want %v", i, got, want)
		}
	}
	other := crew.fresh()
	other.Job.Identity = "other data"
	if _, err := other.Advance(t.Context(), from, Round{Step: 1}, 0); !errors.Is(err, ErrOtherJob) {
		t.Errorf("another job's state gave %v", err)
	}
}

func TestRoundsKeepTheBestWeightsAndOutlastLostParts(t *testing.T) {
	crew, calls := onCrew(t, 2, Settings{Threads: 1}), 0
	crew.lost = func(round, machine int) bool { return round == 2 || round == 3 && machine == 0 }
	var best []float32
	crew.newJob = func() Job {
		job := fitting()
		job.Epochs, job.Validate = 200, func(context.Context) float64 {
			if calls++; calls == 2 {
				best = slices.Clone(weights(job))
				return 1
			}
			return 0
		}
		return job
	}
	if job, report := crew.run(); report.Best != 1 || calls < 3 || !slices.Equal(weights(job), best) {
		t.Errorf("after %d validations: %+v with %v, want %v", calls, report, weights(job), best)
	}
}

func TestTheDeadlineEndsRoundsAlsoIfNoPartComes(t *testing.T) {
	crew := onCrew(t, 2, Settings{Threads: 1, Deadline: time.Now().Add(30 * time.Millisecond)})
	crew.lost = func(int, int) bool { return true }
	if _, report := crew.run(); report.Stopped != OutOfTime || report.Steps != 0 {
		t.Errorf("report %+v", report)
	}
}
