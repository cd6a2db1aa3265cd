package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/hoptrail/hoptrail/internal/train"
)

// The states of a job.
const (
	Running   = "running"
	Finished  = "finished" // its result waits in the bucket
	Collected = "collected"
	Failed    = "failed"
	Cancelled = "cancelled"
	// Unknown is a job that Temporal does not know: it is still being uploaded, or never was whole.
	Unknown = "unknown"
)

// Status is how a job stands.
type Status struct {
	ID    JobID  `json:"id"`
	State string `json:"state"`
	// Stage is what a running job is at, and Done the share of that which is done.
	Stage string  `json:"stage,omitempty"`
	Done  float64 `json:"done,omitempty"`
	// Tasks counts those that workers have in hand.
	Tasks int `json:"tasks,omitempty"`
	// Problem is why the job failed, or why a task is being tried again.
	Problem string `json:"problem,omitempty"`
	// Bytes is what the job takes in the bucket.
	Bytes int64 `json:"bytes"`

	progress train.Progress
	events   string // changes whenever the workflow moves on
}

// describe asks Temporal alone, so it calls a job that has been collected Finished.
func (c *Cluster) describe(ctx context.Context, id JobID) (Status, error) {
	asking, cancel := briefly(ctx)
	defer cancel()
	s := Status{ID: id, State: Unknown}
	described, err := c.temporal.DescribeWorkflow(asking, string(id), "")
	if _, unknown := errors.AsType[*serviceerror.NotFound](err); unknown {
		return s, nil
	}
	if err != nil {
		return s, cmp.Or(ctx.Err(), c.serverFault(err))
	}
	switch described.Status {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING, enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW, enums.WORKFLOW_EXECUTION_STATUS_PAUSED:
		s.readRunning(described.RawResponse)
	case enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		s.State = Finished
	case enums.WORKFLOW_EXECUTION_STATUS_CANCELED, enums.WORKFLOW_EXECUTION_STATUS_TERMINATED:
		s.State = Cancelled
	default:
		s.State, s.Problem = Failed, cause(c.temporal.GetWorkflow(asking, string(id), "").Get(asking, nil))
	}
	return s, nil
}

func (s *Status) readRunning(described *workflowservice.DescribeWorkflowExecutionResponse) {
	info := described.GetWorkflowExecutionInfo()
	if memo := info.GetMemo().GetFields()[progressMemo]; memo != nil {
		_ = converter.GetDefaultDataConverter().FromPayload(memo, &s.progress) // a job runs as well unwatched
	}
	s.State, s.Stage, s.Done = Running, s.progress.Name, s.progress.Done
	s.events = fmt.Sprint(info.GetExecution().GetRunId(), info.GetHistoryLength())
	for _, task := range described.GetPendingActivities() {
		if task.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED {
			s.Tasks++
		}
		switch failure := task.GetLastFailure(); {
		case failure.GetTimeoutFailureInfo() != nil:
			s.Problem = errSilence.Error()
		case failure != nil:
			s.Problem = failure.GetMessage()
		}
	}
}

var errSilence = errors.New("a worker fell silent during a task")

// cause leaves out the layers that Temporal wraps round a failure.
func cause(err error) string {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return failure.Message()
	}
	if temporal.IsTimeoutError(err) {
		return errSilence.Error() + ", time after time: see whether the workers run out of memory"
	}
	return fmt.Sprint(err)
}

// Jobs describes the given jobs or, with none, the latest and all that have files in the bucket.
func (c *Cluster) Jobs(ctx context.Context, ids ...JobID) (jobs []Status, err error) {
	if len(ids) == 0 {
		if ids, err = c.known(ctx); err != nil {
			return nil, err
		}
	}
	jobs = make([]Status, len(ids))
	for i, id := range ids {
		if jobs[i], err = c.describe(ctx, id); err != nil {
			return nil, err
		}
	}
	held, err := c.bucket.holdings(ctx) // only now, or a job that has just finished would seem to lack its result
	for i := range jobs {
		s := &jobs[i]
		switch s.Bytes = held[s.ID].bytes; {
		case s.State == Unknown && held[s.ID].result: // Temporal forgets a finished job in the end
			s.State = Finished
		case s.State == Finished && !held[s.ID].result:
			s.State = Collected
		}
	}
	return jobs, err
}

// holding is what the bucket has of a job.
type holding struct {
	bytes  int64
	result bool
}

func (b *bucket) holdings(ctx context.Context) (map[JobID]holding, error) {
	files, err := b.list(ctx, jobPrefix)
	held := map[JobID]holding{}
	for _, file := range files {
		name, _, _ := strings.Cut(strings.TrimPrefix(file.Key, jobPrefix), ".")
		if id := JobID(name); id.Check() == nil {
			held[id] = holding{held[id].bytes + file.Size, held[id].result || file.Key == id.key(doneFile)}
		}
	}
	return held, err
}

// known lists jobs in the order of their start.
func (c *Cluster) known(ctx context.Context) ([]JobID, error) {
	held, err := c.bucket.holdings(ctx)
	if err != nil {
		return nil, err
	}
	ids, err := c.latest(ctx)
	ids = slices.AppendSeq(ids, maps.Keys(held))
	slices.SortFunc(ids, func(a, b JobID) int { return cmp.Compare(a[len(a.kind()):], b[len(b.kind()):]) })
	return slices.Compact(ids), err
}

func (c *Cluster) latest(ctx context.Context) (ids []JobID, err error) {
	const most = 10
	asking, cancel := briefly(ctx)
	defer cancel()
	query := "ExecutionStatus != 'ContinuedAsNew' AND TaskQueue = " + strconv.Quote(c.workQueue())
	listed, err := c.temporal.ListWorkflow(asking, &workflowservice.ListWorkflowExecutionsRequest{PageSize: most, Query: query})
	if err != nil {
		return nil, cmp.Or(ctx.Err(), c.serverFault(err))
	}
	for _, info := range listed.GetExecutions() {
		if id := JobID(info.GetExecution().GetWorkflowId()); id.Check() == nil {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// Cancel stops a job if it runs, and removes its files, also a result that nobody has collected. It needs no worker.
func (c *Cluster) Cancel(ctx context.Context, id JobID) error {
	jobs, err := c.Jobs(ctx, id)
	switch {
	case err != nil:
		return err
	case jobs[0].State == Unknown && jobs[0].Bytes == 0:
		return id.unknown()
	case jobs[0].State == Running:
		if err := c.stop(ctx, id); err != nil {
			return cmp.Or(ctx.Err(), c.serverFault(err))
		}
	}
	return c.bucket.discard(ctx, id)
}

// stop gives the workers a moment to wind the job up, and then ends it without them.
func (c *Cluster) stop(ctx context.Context, id JobID) error {
	waiting, cancel := context.WithTimeout(ctx, min(c.Patience, 5*time.Second))
	defer cancel()
	if c.temporal.CancelWorkflow(waiting, string(id), "") == nil {
		_ = c.temporal.GetWorkflow(waiting, string(id), "").Get(waiting, nil)
	}
	ending, cancel := briefly(ctx)
	defer cancel()
	err := c.temporal.TerminateWorkflow(ending, string(id), "", "cancelled")
	if _, over := errors.AsType[*serviceerror.NotFound](err); over {
		return nil
	}
	return err
}

func (id JobID) unknown() error {
	return fmt.Errorf("there is no job %s: `hoptrail-cluster status` lists them", id)
}
