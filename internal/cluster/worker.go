package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/store"
)

// Serve works on jobs until ctx ends, and calls ready once it does. It outlasts any absence of the server.
func (c *Cluster) Serve(ctx context.Context, cache Cache, ready func(Worker)) error {
	if err := os.MkdirAll(cache.Dir, 0o700); err != nil {
		return fmt.Errorf("cannot create the cache: %w", err)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	jobs := worker.New(c.temporal, c.workQueue(), jobsOptions(fail))
	(&tasks{bucket: c.bucket, cache: cache, name: c.self.Name}).register(jobs)
	// Temporal lists the pollers of one of a queue's partitions, so it takes several polls to be seen for sure.
	beacon := worker.New(c.temporal, c.Queue, worker.Options{DisableWorkflowWorker: true, MaxConcurrentActivityTaskPollers: 12, OnFatalError: fail})
	beacon.RegisterActivityWithOptions(func() error { return nil }, activity.RegisterOptions{Name: "Beacon"})
	for _, w := range []worker.Worker{jobs, beacon} {
		if err := w.Start(); err != nil {
			return c.serverFault(err)
		}
		defer w.Stop()
	}
	ready(c.self)
	<-ctx.Done()
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return c.serverFault(err)
	}
	return nil
}

func jobsOptions(fail func(error)) worker.Options {
	return worker.Options{
		MaxConcurrentActivityExecutionSize: 1,                  // a task uses every core
		MaxHeartbeatThrottleInterval:       heartbeatEvery / 2, // so that none is held back, to be sent as its task ends
		StickyScheduleToStartTimeout:       2 * time.Second,
		DeadlockDetectionTimeout:           5 * time.Second, // workflow code waits its turn behind training
		WorkerStopTimeout:                  time.Second,
		OnFatalError:                       fail,
	}
}

// tasks has a worker's activities. Each can be repeated: what it writes is either the same every time, or goes to
// a file that only its attempt knows.
type tasks struct {
	bucket *bucket
	cache  Cache
	name   string

	mutex sync.Mutex
	open  []*openJob // the latest last
	idle  *time.Timer
}

// openJob is what a worker keeps from one task of a job to the next.
type openJob struct {
	job
	input
	kb    *hoptrail.KB
	exam  sitting
	stage *stage
}

func (t *tasks) register(r worker.Registry) {
	r.RegisterWorkflowWithOptions(runJob, workflow.RegisterOptions{Name: jobWorkflow})
	for name, task := range map[string]any{
		shardActivity: t.shard, openActivity: t.openStage, advanceActivity: t.advance, mergeActivity: t.merge,
		finishActivity: t.finish, discardActivity: t.discard,
	} {
		r.RegisterActivityWithOptions(task, activity.RegisterOptions{Name: name})
	}
}

// attend does a task's work, with heartbeats, and tells Temporal whether a failure is worth another attempt.
func (t *tasks) attend(ctx context.Context, id JobID, work func() error) error {
	defer beat(ctx)()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	defer t.restLater()
	err := id.Check()
	if err == nil {
		err = work()
	}
	if err == nil {
		return nil
	}
	t.close(id)
	select {
	case <-activity.GetWorkerStopChannel(ctx):
		err = outage{errors.New("it was stopped")}
	default:
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return temporal.NewApplicationErrorWithOptions(fmt.Sprintf("worker %s: %v", t.name, err), "", temporal.ApplicationErrorOptions{NonRetryable: !passing(err)})
}

// passing reports whether another attempt may succeed. A file that is missing here was evicted by a worker with the same cache.
func passing(err error) bool {
	return errors.As(err, new(outage)) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, hoptrail.ErrNoKB) || errors.Is(err, hoptrail.ErrNoModel)
}

// beat sends heartbeats until stop is called. Their replies are also how a task hears that it is cancelled.
func beat(ctx context.Context) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for ticks := time.Tick(heartbeatEvery); ; {
			select {
			case <-stopped:
				return
			case <-ticks:
				activity.RecordHeartbeat(ctx)
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}

// attendJob is attend for work that needs the job's graph.
func (t *tasks) attendJob(ctx context.Context, id JobID, work func(*openJob) error) error {
	return t.attend(ctx, id, func() error {
		j, err := t.job(ctx, id)
		if err != nil {
			return err
		}
		return work(j)
	})
}

func (t *tasks) job(ctx context.Context, id JobID) (*openJob, error) {
	const mostOpen = 2
	if i := slices.IndexFunc(t.open, func(j *openJob) bool { return j.ID == id }); i >= 0 {
		j := t.open[i]
		t.open = append(slices.Delete(t.open, i, i+1), j)
		return j, nil
	}
	if len(t.open) == mostOpen {
		t.close(t.open[0].ID)
	}
	j, err := t.load(ctx, id)
	if err == nil {
		t.open = append(t.open, j)
	}
	return j, err
}

// load takes no path from the job: the models are those that it names by checksum.
func (t *tasks) load(ctx context.Context, id JobID) (*openJob, error) {
	j := &openJob{}
	if err := t.bucket.getValue(ctx, id.key(jobFile), &j.job); err != nil {
		return nil, err
	}
	if err := t.bucket.getValue(ctx, id.key(inputFile), &j.input); err != nil {
		return nil, err
	}
	defer t.cache.trim(j.Graph, j.Link, j.QA)
	dirs := map[string]string{}
	for name, checksum := range map[string]string{store.GraphFile: j.Graph, linkName: j.Link, qaName: j.QA} {
		var err error
		if dirs[name] = t.cache.Dir; checksum != "" {
			dirs[name], err = t.cache.fetch(ctx, t.bucket, id, checksum, name)
		}
		if err != nil {
			return nil, err
		}
	}
	j.ID, j.Predict.Model, j.Ask.Model = id, "", filepath.Join(dirs[qaName], qaName)
	var err error
	j.kb, err = hoptrail.OpenApart(dirs[store.GraphFile], dirs[linkName])
	return j, err
}

func (t *tasks) close(id JobID) {
	t.open = slices.DeleteFunc(t.open, func(j *openJob) bool {
		if j.ID == id {
			_ = j.kb.Close()
		}
		return j.ID == id
	})
}

// restLater frees the memory of all jobs, unless another task comes first.
func (t *tasks) restLater() {
	if t.idle != nil {
		t.idle.Stop()
	}
	t.idle = time.AfterFunc(5*time.Minute, func() {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		for len(t.open) > 0 {
			t.close(t.open[0].ID)
		}
		debug.FreeOSMemory()
	})
}
