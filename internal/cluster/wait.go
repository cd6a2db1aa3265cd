package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/hoptrail/hoptrail/internal/train"
)

// Watcher hears how a job is getting on.
type Watcher struct {
	Progress func(train.Progress)
	// Trouble gets each new reason why the job is held up.
	Trouble func(string)
}

// watch is the state of one call of Wait.
type watch struct {
	*Cluster
	Watcher
	id JobID
	// The latest signs of life from the server and from a worker.
	reached, heard  time.Time
	events, trouble string
}

// Wait returns once a job's workflow has completed. It gives up after Patience without the server or any worker.
func (c *Cluster) Wait(ctx context.Context, id JobID, watcher Watcher) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan struct{}, 1)
	go func() { // this only saves the wait for the next look
		_ = c.temporal.GetWorkflow(ctx, string(id), "").Get(ctx, nil)
		ended <- struct{}{}
	}()
	w := &watch{Cluster: c, Watcher: watcher, id: id, reached: time.Now(), heard: time.Now()}
	for ticks := time.Tick(time.Second); ; {
		s, err := c.describe(ctx, id)
		switch {
		case ctx.Err() != nil:
			err = errors.New("interrupted")
		case err != nil:
			err = w.missServer(err)
		case s.State == Running:
			err = w.follow(ctx, s)
		case s.State == Failed:
			return fmt.Errorf("job %s failed: %s", id, s.Problem)
		case s.State == Cancelled:
			return fmt.Errorf("job %s was cancelled", id)
		default:
			return nil
		}
		if err != nil {
			return left(id, err)
		}
		select {
		case <-ctx.Done():
		case <-ended:
		case <-ticks:
		}
	}
}

// left adds to the reason why a client gives up that its job goes on, and what can be done with it.
func left(id JobID, reason error) error {
	return fmt.Errorf("%v\nThe job is kept: `hoptrail-cluster result %s` takes it up again, and `hoptrail-cluster cancel %[2]s` ends it", reason, id) //nolint:errorlint // it must not pass for a plain interrupt
}

func (w *watch) missServer(err error) error {
	if w.heard = time.Now(); time.Since(w.reached) > w.Patience {
		return err
	}
	w.report(fmt.Sprintf("Temporal at %s does not answer; waiting.", w.server))
	return nil
}

func (w *watch) follow(ctx context.Context, s Status) error {
	if w.reached = time.Now(); s.Stage != "" {
		w.Progress(s.progress)
	}
	if s.Problem != "" {
		w.report("Trying again: " + s.Problem + ".")
	}
	if s.Tasks > 0 || s.events != w.events || time.Since(w.heard) > w.Patience/6 && w.workerAnswers(ctx) {
		w.heard, w.events = time.Now(), s.events
	}
	switch silence := time.Since(w.heard); {
	case silence > w.Patience:
		seen, _ := w.Workers(ctx) // the message is true without them
		return w.noWorker(seen)
	case silence > w.Patience/3:
		w.report("No worker answers; waiting.")
	}
	return nil
}

// workerAnswers tells workers that are busy with other jobs from none: only a worker can answer a query.
func (w *watch) workerAnswers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := w.temporal.QueryWorkflow(ctx, string(w.id), "", client.QueryTypeStackTrace)
	return err == nil
}

func (w *watch) report(trouble string) {
	if trouble != w.trouble {
		w.trouble = trouble
		w.Trouble(trouble)
	}
}
