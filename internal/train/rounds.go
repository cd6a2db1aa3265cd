package train

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/hoptrail/hoptrail/internal/store"
)

// Crew stands for several machines that train together. Each of them builds the same jobs by the same code, so
// whatever shapes a job must read the time from [Settings.Left].
type Crew struct {
	Machines int
	// Round is about how long the machines work between two averagings.
	Round time.Duration
	// Deadline ends the whole training, and Now is the time that the machines have agreed on.
	Deadline, Now time.Time
	// Run takes the place of [Run]. It may return an error to keep the job for [Rounds].
	Run func(Job, Settings) (Report, error)
}

// RoundKind marks the states that [Rounds] passes from machine to machine.
const RoundKind = "round"

// Rounds trains a job on a Crew. In each round every machine takes steps of its own from the same state, and then
// their weights are averaged. Its methods keep nothing between calls, so any machine can make or repeat any of them.
//
// Settings.Steps counts the steps of all machines together; Job.Epochs holds for each.
type Rounds struct {
	Job      Job
	Settings Settings
}

// Round says what the machines do next. With none, the job is over.
type Round struct {
	Machines int
	// They pause at Step or after Time, where those are set.
	Step     int
	Time     time.Duration
	Progress Progress
}

// roundState adds what a single process keeps in memory.
type roundState struct {
	state
	WindFrom, WindTo, CheckedStep int
	WindDone, CheckedDone         float64
	// Span is the job's whole time, and Merging what the latest averaging took.
	Span, Merging time.Duration
	// BestIsLatest spares the state a second copy of the weights.
	BestIsLatest bool
}

const (
	// Weights that part at their random start take different roles, and their average is worth little. So one
	// machine goes alone for this share of the schedule.
	aloneShare = 0.05
	// A short job gets short rounds.
	longestRoundShare = 0.25
	// engineDelay is about what it takes to hand out a round and to hear back.
	engineDelay = 200 * time.Millisecond
)

// ErrOtherJob reports that a state does not belong to the job.
var ErrOtherJob = errors.New("the machines built different jobs from the same data")

// Begin returns the state to start from, which has the job's weights as they are.
func (rs Rounds) Begin() (store.Model, Round, error) {
	return rs.conclude(rs.newRun(), roundState{Span: time.Until(rs.Settings.Deadline)})
}

// Advance takes one machine's steps of a round, and returns its part for Merge.
func (rs Rounds) Advance(ctx context.Context, from store.Model, round Round, machine int) (store.Model, error) {
	rs.Settings.Seed += uint64(machine) << 32
	rs.Job.Validate = nil
	r, _, err := rs.resume(from)
	if err != nil {
		return store.Model{}, err
	}
	r.restored()
	r.state.Report = Report{}
	began := time.Now()
	r.paused = func() bool {
		return round.Step > 0 && r.state.Step >= round.Step || round.Time > 0 && time.Since(began) > round.Time
	}
	if err := errors.Join(r.loop(ctx), ctx.Err()); err != nil {
		return store.Model{}, err
	}
	tensors := r.Params.Tensors()
	if machine == 0 { // any machine's moments serve as well as their mean
		tensors = append(tensors, r.optimizer.Moments()...)
	}
	return roundModel(roundState{state: r.state}, tensors)
}

// Merge averages the parts of a round, of which any may be missing, and validates the result if that is due.
// After the last round the state is one for Restore.
func (rs Rounds) Merge(ctx context.Context, from store.Model, parts func(add func(store.Model) error) error) (store.Model, Round, error) {
	began := time.Now()
	r, s, err := rs.resume(from)
	if err != nil {
		return store.Model{}, Round{}, err
	}
	stepsBefore := r.state.Report.Steps
	if err := parts(func(part store.Model) error { return r.mergePart(part, r.state.Report.Steps-stepsBefore) }); err != nil {
		return store.Model{}, Round{}, err
	}
	report := &r.state.Report
	report.Seconds = (s.Span - time.Until(rs.Settings.Deadline)).Seconds()
	if r.clock.start(r.state.Done); report.Stopped == "" {
		r.state.Done, report.Stopped = r.clock.progress(r.state.Step)
	}
	if r.state.Step > r.checks.step && (report.Stopped != "" || r.validationDue()) {
		r.restored()
		r.validate(ctx)
	}
	if ctx.Err() != nil {
		return store.Model{}, Round{}, ctx.Err()
	}
	report.Seconds, s.Merging = (s.Span - time.Until(rs.Settings.Deadline)).Seconds(), time.Since(began)+engineDelay
	return rs.conclude(r, s)
}

// Restore gives the job the weights that its last round left, and returns its report. Report.Seconds is wall time.
func (rs Rounds) Restore(last store.Model) (Report, error) {
	var s roundState
	if err := json.Unmarshal(last.Meta, &s); err != nil {
		return Report{}, err
	}
	if s.Identity != rs.Job.Identity || !copyTensors(rs.Job.Params.Tensors(), last.Tensors) {
		return Report{}, ErrOtherJob
	}
	(&run{Job: rs.Job}).restored()
	return s.Report, nil
}

// newRun returns a run whose steps are those of one machine.
func (rs Rounds) newRun() *run {
	settings := rs.Settings
	settings.Checkpoint = ""
	r := newRun(rs.Job, settings)
	if machines := settings.Crew.Machines; r.clock.fixed {
		alone := r.stepsAlone()
		r.clock.steps = alone + (settings.Steps-alone+machines-1)/machines
	}
	return r
}

func (r *run) stepsAlone() int {
	return min(int(math.Ceil(aloneShare*float64(r.settings.Steps)/float64(r.settings.Crew.Machines))), r.stepsInRound())
}

// stepsInRound guesses without the clock, so that fixed steps give the same weights.
func (r *run) stepsInRound() int {
	if r.Pace == 0 {
		return math.MaxInt32
	}
	return max(int(r.settings.Crew.Round.Seconds()*r.Pace*float64(len(r.tapes)))/r.Batch, 1)
}

func (rs Rounds) resume(from store.Model) (*run, roundState, error) {
	var s roundState
	if err := json.Unmarshal(from.Meta, &s); err != nil {
		return nil, s, err
	}
	r := rs.newRun()
	if r.state = s.state; !r.adopt(from.Tensors) {
		return nil, s, ErrOtherJob
	}
	if s.BestIsLatest {
		r.keepBest()
	}
	r.clock.windFrom, r.clock.windTo, r.clock.windDone, r.clock.validating = s.WindFrom, s.WindTo, s.WindDone, s.Merging
	r.checks = checks{step: s.CheckedStep, done: s.CheckedDone}
	r.clock.start(r.state.Done)
	return r, s, nil
}

// mergePart adds a part to the mean of those before it, which took so many steps. Each counts by its steps.
func (r *run) mergePart(part store.Model, steps int) error {
	var s roundState
	if err := json.Unmarshal(part.Meta, &s); err != nil || s.Report.Steps == 0 {
		return err
	}
	weights := r.Params.Tensors()
	n := min(len(weights), len(part.Tensors))
	if !slices.EqualFunc(weights, part.Tensors[:n], alike) || len(part.Tensors) > n && !copyTensors(r.optimizer.Moments(), part.Tensors[n:]) {
		return ErrOtherJob
	}
	share := float32(s.Report.Steps) / float32(steps+s.Report.Steps)
	for i, mean := range weights {
		for k, weight := range part.Tensors[i].Data {
			mean.Data[k] = (1-share)*mean.Data[k] + share*weight
		}
	}
	own, report := &r.state, &r.state.Report
	own.Step, own.Updates, own.Done = max(own.Step, s.Step), max(own.Updates, s.Updates), max(own.Done, s.Done)
	own.Loss += (s.Loss - own.Loss) * float64(share)
	report.Steps, report.Examples = report.Steps+s.Report.Steps, report.Examples+s.Report.Examples
	if s.Report.Stopped != Interrupted {
		report.Stopped = s.Report.Stopped
	}
	return nil
}

// conclude returns the state after a round, and the next round.
func (rs Rounds) conclude(r *run, s roundState) (store.Model, Round, error) {
	s.state, s.CheckedStep, s.CheckedDone = r.state, r.checks.step, r.checks.done
	s.WindFrom, s.WindTo, s.WindDone = r.clock.windFrom, r.clock.windTo, r.clock.windDone
	if r.state.Report.Stopped != "" {
		r.restoreBest()
		last, err := roundModel(s, r.Params.Tensors())
		return last, Round{}, err
	}
	round := r.nextRound(s.Span)
	if s.BestIsLatest = slices.EqualFunc(r.best, r.Params.Tensors(), func(best []float32, t store.Tensor) bool { return slices.Equal(best, t.Data) }); s.BestIsLatest {
		r.best = nil
	}
	next, err := roundModel(s, r.tensors())
	return next, round, err
}

func (r *run) nextRound(span time.Duration) Round {
	crew, left := r.settings.Crew, max(time.Until(r.settings.Deadline), 0)
	round, share := Round{Machines: crew.Machines}, longestRoundShare
	round.Progress = Progress{r.Name, r.state.Done, left, r.state.Loss, r.state.Report.Best, r.best != nil}
	if done := r.state.Done; done > 0 {
		round.Progress.Left = min(left, time.Duration(float64(span-left)*(1-done)/done))
	}
	if r.state.Step == 0 {
		round.Machines, share = 1, aloneShare
	}
	steps := int(math.Ceil(share * float64(r.clock.steps)))
	switch {
	case !r.clock.fixed:
		if round.Time = max(min(crew.Round, time.Duration(share*float64(span))), 2*engineDelay); left < round.Time*3/2 {
			round.Time = max(left, 1) // a last scrap is not worth a round of its own
		}
	case r.state.Step == 0:
		steps = r.stepsAlone()
	default:
		rest := r.clock.steps - r.state.Step
		steps = rest / max(int(math.Round(float64(rest)/float64(min(steps, r.stepsInRound())))), 1)
	}
	if steps > 0 {
		round.Step = r.state.Step + steps
	}
	return round
}

func roundModel(s roundState, tensors []store.Tensor) (store.Model, error) {
	meta, err := json.Marshal(s)
	return store.Model{Kind: RoundKind, Meta: meta, Tensors: tensors}, err
}
