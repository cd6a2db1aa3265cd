// Package train is the one training loop: data-parallel steps, a schedule fitted to a time budget, validation,
// early stopping and checkpoints.
package train

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/nn"
)

// Job is what a model supplies.
type Job struct {
	// Name labels the progress and the checkpoint. A checkpoint resumes only a job with the same Identity, which
	// should cover whatever gives the rows of the weights their meaning.
	Name, Identity string
	Params         *nn.Params
	Optimizer      nn.Adam
	// An epoch visits the numbers below Examples once, in random order, Batch to a step.
	Examples, Batch int
	// Chunk, if set, is the most examples that Loss gets at once. It bounds the memory of a step.
	Chunk int
	// Epochs, if set, ends the schedule before the budget does.
	Epochs float64
	// Loss returns the summed loss of the examples, and adds to the gradients of its outputs on the tape, which
	// has been reset and seeded. The loop calls Backward and divides by the batch size. Workers run at once.
	Loss func(t *nn.Tape, worker int, examples []int) float64
	// Validate scores the current weights; higher is better. It may be nil.
	Validate func(ctx context.Context) float64
	// After Patience validations in a row that gain no more than MinGain, the schedule winds down early.
	// Validation runs every CheckEvery steps (default: an epoch) and at each tenth of the schedule, unless that
	// would take over an eighth of the time. A Patience of 0 never stops early.
	Patience, CheckEvery int
	MinGain              float64
	// Noise is how far Validate wavers by chance. Later weights win unless they score more than this below the peak.
	Noise float64
	// BeforeStep, if set, runs between steps, with the share of the schedule that is done.
	BeforeStep func(step int, done float64)
	// Restored, if set, runs after the weights have been replaced by stored ones.
	Restored func()
	// Pace is about how many examples a core takes in a second. With fixed steps, it sets the length of [Rounds].
	Pace float64
	// Watch, if set, returns values to record in the curve at each validation.
	Watch func() map[string]float64
}

// Settings is what the user chooses.
type Settings struct {
	// Deadline is when Run must have returned. It may be zero if Steps or Job.Epochs is set.
	Deadline time.Time
	// Steps, if set, is the length of the schedule. Time then affects nothing unless the deadline arrives, so the
	// same Seed and Threads give the same weights.
	Steps   int
	Seed    uint64
	Threads int // 0 for all cores
	// Checkpoint is the path for the state that Resume continues from; empty for none.
	Checkpoint string
	Resume     bool
	// Progress, if set, is called about ten times a second.
	Progress func(Progress)
	// Crew, if set, runs the jobs on several machines, each with Threads.
	Crew *Crew
}

// Left returns the time until the deadline.
func (s Settings) Left() time.Duration {
	if s.Crew != nil {
		return s.Deadline.Sub(s.Crew.Now)
	}
	return time.Until(s.Deadline)
}

// Cores returns how many cores train, over all machines.
func (s Settings) Cores() int {
	if s.Crew != nil {
		return s.Workers() * s.Crew.Machines
	}
	return s.Workers()
}

// Workers returns how many goroutines call Job.Loss.
func (s Settings) Workers() int { return cmp.Or(s.Threads, kernel.Threads()) }

// Progress is the state of a running job.
type Progress struct {
	Name string
	Done float64 // share of the schedule
	Left time.Duration
	Loss float64
	// Best is the best validation score so far, if Validated.
	Best      float64
	Validated bool
}

// Point is one validation.
type Point struct {
	Step    int                `json:"step"`
	Seconds float64            `json:"seconds"`
	Loss    float64            `json:"loss"`
	Score   float64            `json:"score"`
	Values  map[string]float64 `json:"values,omitempty"`
}

// Why a run ended.
const (
	Finished    = "finished"
	Converged   = "converged"
	OutOfTime   = "budget"
	Interrupted = "interrupted"
)

// Report sums up a run.
type Report struct {
	Name     string  `json:"name"`
	Steps    int     `json:"steps"`
	Examples int     `json:"examples"`
	Seconds  float64 `json:"seconds"` // spent in steps, without validation
	Best     float64 `json:"best"`
	Stopped  string  `json:"stopped"`
	Curve    []Point `json:"curve"`
}

// ErrDiverged reports that the gradients stopped being finite before any weights were validated.
var ErrDiverged = errors.New("training diverged")

// Run trains the job and leaves the best weights in its Params. When ctx ends it does the same and reports
// Interrupted, without an error.
func Run(ctx context.Context, job Job, settings Settings) (Report, error) {
	if job.Examples == 0 {
		return Report{}, errors.New("there is nothing to train on")
	}
	if settings.Crew != nil {
		return settings.Crew.Run(job, settings)
	}
	r := newRun(job, settings)
	if settings.Resume {
		if err := r.load(); err != nil {
			return Report{}, err
		}
	}
	r.clock.start(r.state.Done)
	err := r.loop(ctx)
	if err == nil {
		r.validateLast(ctx)
		err = r.save()
	}
	r.restoreBest()
	return r.state.Report, err
}

type run struct {
	Job
	settings  Settings
	optimizer *nn.Optimizer
	tapes     []*nn.Tape
	losses    []float64
	order     []int // of the examples in this epoch
	epoch     int
	batch     []int
	work      func(worker, shard int)
	best      [][]float32
	state     state
	clock     schedule
	checks    checks
	paused    func() bool // ends a round
}

// state is what a checkpoint holds besides tensors.
type state struct {
	Identity string
	Report   Report
	// Updates counts steps over all runs, Step those of this schedule.
	Updates, Step int
	Done          float64
	Loss, Peak    float64
	Stalls        int
}

func newRun(job Job, settings Settings) *run {
	r := &run{Job: job, settings: settings, optimizer: nn.NewOptimizer(job.Params, job.Optimizer), epoch: -1}
	r.Batch = min(job.Batch, job.Examples)
	r.state = state{Identity: job.Identity, Report: Report{Name: job.Name}}
	for range min(settings.Workers(), r.Batch) {
		r.tapes = append(r.tapes, nn.NewTape(true))
	}
	r.losses, r.work = make([]float64, len(r.tapes)), r.runShard
	r.CheckEvery = cmp.Or(job.CheckEvery, r.stepsPerEpoch())
	r.clock = schedule{deadline: settings.Deadline, steps: settings.Steps, fixed: settings.Steps > 0}
	if !r.clock.fixed {
		r.clock.steps = int(math.Ceil(job.Epochs * float64(r.stepsPerEpoch())))
	}
	return r
}

func (r *run) stepsPerEpoch() int { return r.Examples / r.Batch }

func (r *run) loop(ctx context.Context) error {
	const mostFailures, checkpointEvery, showEvery = 20, 30 * time.Second, 100 * time.Millisecond
	failures, saved, shown := 0, time.Now(), time.Time{}
	r.checks = checks{step: r.state.Step, done: r.state.Done, at: saved}
	for {
		r.state.Done, r.state.Report.Stopped = r.clock.progress(r.state.Step)
		if ctx.Err() != nil || r.state.Report.Stopped == "" && r.paused != nil && r.paused() {
			r.state.Report.Stopped = Interrupted
		}
		if r.state.Report.Stopped != "" {
			return nil
		}
		if r.step() {
			failures = 0
		} else if failures++; failures == mostFailures && r.best == nil {
			return ErrDiverged
		} else if failures == mostFailures {
			r.restoreBest()
			failures = 0
		}
		if r.validationDue() {
			r.validate(ctx)
		}
		if time.Since(saved) > max(checkpointEvery, 50*r.clock.saving) {
			if err := r.save(); err != nil {
				return err
			}
			saved = time.Now()
		}
		if r.settings.Progress != nil && time.Since(shown) > showEvery {
			shown = time.Now()
			r.settings.Progress(Progress{r.Name, r.state.Done, r.clock.left(r.state.Done), r.state.Loss, r.state.Report.Best, r.best != nil})
		}
	}
}

// step takes one batch and reports whether its gradient was finite.
func (r *run) step() bool {
	if r.BeforeStep != nil {
		r.BeforeStep(r.state.Step, r.state.Done)
	}
	began := time.Now()
	r.batch = r.batchAt(r.state.Updates)
	kernel.Parallel(len(r.tapes), len(r.tapes), r.work)
	finite := r.optimizer.Step(r.tapes, 1/float64(r.Batch), r.clock.rate(r.state.Step, r.state.Done))
	r.state.Step++
	r.state.Updates++
	var loss float64
	for _, part := range r.losses {
		loss += part / float64(r.Batch)
	}
	if finite && !math.IsNaN(loss) && !math.IsInf(loss, 0) {
		r.state.Loss += (loss - r.state.Loss) / float64(min(r.state.Step, 50))
	}
	r.clock.stepping = time.Since(began)
	report := &r.state.Report
	report.Steps, report.Examples, report.Seconds = report.Steps+1, report.Examples+r.Batch, report.Seconds+r.clock.stepping.Seconds()
	return finite
}

// batchAt depends on the seed and the step alone, so a resumed run sees the batches that it would have seen.
func (r *run) batchAt(step int) []int {
	if epoch := step / r.stepsPerEpoch(); epoch != r.epoch {
		r.epoch, r.order = epoch, rand.New(rand.NewPCG(r.settings.Seed, uint64(epoch))).Perm(r.Examples)
	}
	return r.order[step%r.stepsPerEpoch()*r.Batch:][:r.Batch]
}

// runShard always gives a shard the same tape, so that sums do not depend on which goroutine came first.
func (r *run) runShard(_, shard int) {
	tape, examples := r.tapes[shard], r.batch[shard*r.Batch/len(r.tapes):(shard+1)*r.Batch/len(r.tapes)]
	tape.Seed(r.settings.Seed+uint64(shard)<<48, uint64(r.state.Updates)*0x9e3779b97f4a7c15)
	r.losses[shard] = 0
	for len(examples) > 0 {
		n := min(len(examples), cmp.Or(r.Chunk, len(examples)))
		tape.Reset()
		r.losses[shard] += r.Loss(tape, shard, examples[:n])
		tape.Backward()
		examples = examples[n:]
	}
}
