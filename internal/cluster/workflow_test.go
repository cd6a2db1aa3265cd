package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/hoptrail/hoptrail/internal/train"
)

// rehearsal runs the workflow with stand-ins for its activities, and notes their calls.
type rehearsal struct {
	activities map[string]any
	mutex      sync.Mutex
	calls      []string
	runs       int
}

func newRehearsal(activities map[string]any) *rehearsal {
	r := &rehearsal{activities: activities}
	for _, name := range []string{finishActivity, discardActivity} {
		activities[name] = func(JobID) error { r.note(name); return nil }
	}
	return r
}

func (r *rehearsal) note(parts ...any) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.calls = append(r.calls, fmt.Sprint(parts...))
}

// run follows the workflow through every Continue-As-New.
func (r *rehearsal) run(c course) error {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	for {
		env := suite.NewTestWorkflowEnvironment().SetTestTimeout(time.Minute)
		env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
		env.RegisterWorkflowWithOptions(runJob, workflow.RegisterOptions{Name: jobWorkflow})
		for name, task := range r.activities {
			env.RegisterActivityWithOptions(task, activity.RegisterOptions{Name: name})
		}
		env.ExecuteWorkflow(jobWorkflow, c)
		r.runs++
		next, ok := errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError())
		if !ok {
			return env.GetWorkflowError()
		}
		if err := converter.GetDefaultDataConverter().FromPayloads(next.Input, &c); err != nil {
			return err
		}
	}
}

func TestEveryShardIsDoneOnceOverSeveralRuns(t *testing.T) {
	const shards = leastPerRun + 5
	var r *rehearsal
	r = newRehearsal(map[string]any{shardActivity: func(ctx context.Context, _ JobID, n int) error {
		if n == 3 && activity.GetInfo(ctx).Attempt == 1 {
			return errors.New("a passing fault")
		}
		r.note(n)
		return nil
	}})
	if err := r.run(course{Shards: shards, Window: 4}); err != nil {
		t.Fatal(err)
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(r.calls))); len(distinct) != shards+1 || len(r.calls) != shards+1 || r.calls[shards] != finishActivity || r.runs != 2 {
		t.Errorf("%d runs called %v", r.runs, r.calls)
	}
}

func TestAFailedJobStopsAndIsDiscarded(t *testing.T) {
	var r *rehearsal
	r = newRehearsal(map[string]any{shardActivity: func(_ JobID, n int) error {
		if r.note(n); n == 2 {
			return temporal.NewNonRetryableApplicationError("the model is damaged", "", nil)
		}
		return nil
	}})
	if err := r.run(course{Shards: 100, Window: 1}); cause(err) != "the model is damaged" || !slices.Equal(r.calls, []string{"0", "1", "2", discardActivity}) {
		t.Errorf("%v after %v", err, r.calls)
	}
}

func TestStagesAndRoundsFollowEachOtherOverSeveralRuns(t *testing.T) {
	const machines, roundsAStage = 20, 4
	var r *rehearsal
	state := func(s stageTask) string { return fmt.Sprint("state", s.Number) }
	r = newRehearsal(map[string]any{
		openActivity: func(s stageTask) (stageOutcome, error) {
			if r.note("open after ", s.Finished, len(s.Opened)); len(s.Finished) == 2 {
				return stageOutcome{}, nil
			}
			return stageOutcome{State: state(s), Round: train.Round{Machines: machines, Step: 1}}, nil
		},
		advanceActivity: func(s stageTask, machine int, _ time.Time) (string, error) {
			return fmt.Sprint(s.State, "+", machine), nil
		},
		mergeActivity: func(s stageTask, parts []string) (next stageOutcome, err error) {
			for machine := range machines {
				if want := fmt.Sprint("state", s.Number-1, "+", machine); parts[machine] != want {
					t.Errorf("merging %s, want %s", parts[machine], want)
				}
			}
			if next.State = state(s); s.Round.Step < roundsAStage {
				next.Round = train.Round{Machines: machines, Step: s.Round.Step + 1}
			}
			return next, nil
		},
	})
	err := r.run(course{Budget: time.Hour})
	if want := []string{"open after [] 1", "open after [state4] 2", "open after [state4 state9] 3", finishActivity}; err != nil || r.runs != 2 || !slices.Equal(r.calls, want) {
		t.Errorf("%v after %d runs and %q", err, r.runs, r.calls)
	}
}
