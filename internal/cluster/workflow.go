package cluster

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hoptrail/hoptrail/internal/train"
)

// The names under which workers register the workflow and its activities.
const (
	jobWorkflow     = "hoptrail"
	shardActivity   = "Shard"
	openActivity    = "OpenStage"
	advanceActivity = "Advance"
	mergeActivity   = "Merge"
	finishActivity  = "Finish"
	discardActivity = "Discard"
	progressMemo    = "progress"
)

// A worker beats every heartbeatEvery during a task. After heartbeatTimeout without that, the task goes to another.
const heartbeatEvery, heartbeatTimeout = time.Second, 10 * time.Second

// MostWorkers is how many workers one job keeps busy.
const MostWorkers = 256

// leastPerRun is how many activities a run schedules before it continues as new, which keeps its history short.
const leastPerRun = 128

// course is all that a job's workflow knows, and carries from one run to the next.
type course struct {
	ID    JobID
	Began time.Time

	// A batch or an evaluation has Shards, of which Window are out at once and those below Next are done.
	Name                 string
	Shards, Window, Next int

	// A training has a Budget.
	Budget time.Duration
	Stage  stageTask
}

// runJob is the workflow. However it ends, it leaves nothing in the bucket but a whole result.
func runJob(ctx workflow.Context, c course) error {
	if c.Began.IsZero() {
		c.Began = workflow.Now(ctx)
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		HeartbeatTimeout: heartbeatTimeout, StartToCloseTimeout: time.Hour + c.Budget,
		WaitForCancellation: true, // or a task might write after the clean-up
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumInterval: 30 * time.Second, MaximumAttempts: 25},
	})
	work := c.shards
	if c.Budget > 0 {
		work = c.rounds
	}
	finished, err := work(ctx)
	if err == nil && !finished {
		if err = ctx.Err(); err == nil {
			return workflow.NewContinueAsNewError(ctx, jobWorkflow, c)
		}
	}
	if err == nil {
		err = workflow.ExecuteActivity(ctx, finishActivity, c.ID).Get(ctx, nil)
	}
	if err != nil {
		tidy, _ := workflow.NewDisconnectedContext(ctx)
		_ = workflow.ExecuteActivity(workflow.WithScheduleToCloseTimeout(tidy, time.Minute), discardActivity, c.ID).Get(tidy, nil)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return err
}

// show puts the progress where a client can read it while no worker runs.
func show(ctx workflow.Context, p train.Progress) {
	_ = workflow.UpsertMemo(ctx, map[string]any{progressMemo: p}) // it fails only on what JSON cannot hold
}

// fanOut runs the tasks numbered from first up to last, so many at once. After a failure it cancels the rest and
// waits for them.
func fanOut(ctx workflow.Context, first, last, window int, start func(workflow.Context, int) workflow.Future, done func(int, workflow.Future) error) (err error) {
	tasks, cancel := workflow.WithCancel(ctx)
	defer cancel()
	selector := workflow.NewSelector(ctx)
	for next, out := first, 0; out > 0 || next < last && err == nil; out-- {
		for ; next < last && out < window && err == nil; next, out = next+1, out+1 {
			n := next
			selector.AddFuture(start(tasks, n), func(f workflow.Future) {
				if failure := done(n, f); failure != nil && err == nil {
					err = failure
					cancel()
				}
			})
		}
		selector.Select(ctx)
	}
	return err
}

func (c *course) shards(ctx workflow.Context) (finished bool, err error) {
	err = fanOut(ctx, c.Next, min(c.Next+max(leastPerRun, 8*c.Window), c.Shards), c.Window, func(ctx workflow.Context, n int) workflow.Future {
		return workflow.ExecuteActivity(ctx, shardActivity, c.ID, n)
	}, func(_ int, f workflow.Future) error {
		if err := f.Get(ctx, nil); err != nil {
			return err
		}
		c.Next++
		done := float64(c.Next) / float64(c.Shards)
		show(ctx, train.Progress{Name: c.Name, Done: done, Left: time.Duration(float64(workflow.Now(ctx).Sub(c.Began)) * (1 - done) / done)})
		return nil
	})
	return c.Next == c.Shards, err
}

// stageTask tells a worker where a training stands. Its times are the server's.
type stageTask struct {
	ID JobID
	// Deadline ends the training, and StageDeadline this stage: one network's rounds.
	Deadline, StageDeadline time.Time
	// Opened has the time at which each stage began, and Finished the files of the earlier ones' weights.
	Opened   []time.Time
	Finished []string
	// State is the file from which Round, the one with this Number, starts.
	State  string
	Round  train.Round
	Number int
}

// stageOutcome is what opening a stage or merging a round gives. With no State, the model is finished.
type stageOutcome struct {
	State    string
	Round    train.Round
	Deadline time.Time
}

func (c *course) rounds(ctx workflow.Context) (finished bool, err error) {
	s := &c.Stage
	s.ID, s.Deadline = c.ID, c.Began.Add(c.Budget)
	for scheduled := 0; scheduled < leastPerRun; scheduled += 1 + s.Round.Machines {
		var next stageOutcome
		if s.State == "" {
			s.Opened = append(s.Opened, workflow.Now(ctx))
			err = workflow.ExecuteActivity(ctx, openActivity, s).Get(ctx, &next)
			s.StageDeadline = next.Deadline
		} else {
			next, err = s.round(ctx)
		}
		if err != nil || next.State == "" {
			return err == nil, err
		}
		if s.State, s.Round, s.Number = next.State, next.Round, s.Number+1; s.Round.Machines == 0 {
			s.Finished, s.State = append(s.Finished, s.State), ""
		} else {
			show(ctx, s.Round.Progress)
		}
	}
	return false, nil
}

func (s *stageTask) round(ctx workflow.Context) (next stageOutcome, err error) {
	parts, until := make([]string, s.Round.Machines), workflow.Now(ctx).Add(s.Round.Time)
	err = fanOut(ctx, 0, len(parts), len(parts), func(ctx workflow.Context, machine int) workflow.Future {
		return workflow.ExecuteActivity(ctx, advanceActivity, s, machine, until)
	}, func(machine int, f workflow.Future) error { return f.Get(ctx, &parts[machine]) })
	if err == nil {
		err = workflow.ExecuteActivity(ctx, mergeActivity, s, parts).Get(ctx, &next)
	}
	return next, err
}
