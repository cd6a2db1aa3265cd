// Package cluster spreads training, batches and evaluation over machines. Temporal runs each job as a workflow, and
// holds nothing but names and counts; graphs, weights, inputs and results travel through a bucket.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// Settings say where the cluster is. Temporal's address and credentials come from its own configuration.
type Settings struct {
	// Bucket is a folder, or a file:// or s3:// URL.
	Bucket string
	// Queue names a pool of workers.
	Queue string
	// Version names the build. Only workers of the same one serve a job.
	Version string
	// Patience is how long to wait for a server or for workers that have fallen silent.
	Patience time.Duration
	Log      *slog.Logger
}

// BuildVersion adds the program's checksum to a version that does not tell one build from another.
func BuildVersion(version string) string {
	if version != "(devel)" && !strings.HasSuffix(version, "+dirty") {
		return version
	}
	path, _ := os.Executable()
	checksum, _ := checksumOf(path) // without it, the plain version is all there is
	return fmt.Sprintf("%s.%.8s", strings.Trim(version, "()"), checksum)
}

// Cluster is a connection to Temporal and to the bucket.
type Cluster struct {
	Settings
	temporal client.Client
	server   string // for messages
	bucket   *bucket
	self     Worker
}

// Worker describes a process of the cluster.
type Worker struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Bucket is the mark of the bucket that it uses.
	Bucket  string `json:"bucket"`
	Threads int    `json:"threads"`
	// Misfit says why it cannot serve the jobs of whoever asked.
	Misfit string `json:"misfit,omitempty"`
}

// identityFormat carries a Worker in the identity that Temporal records of whoever polls a queue.
const identityFormat = "%s version=%s bucket=%s threads=%d"

// briefly bounds a call that should be answered at once.
func briefly(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, 10*time.Second)
}

// Connect checks that the bucket and Temporal's server answer.
func Connect(ctx context.Context, s Settings) (*Cluster, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("cannot read Temporal's settings: %w", err)
	}
	c := &Cluster{Settings: s, server: cmp.Or(options.HostPort, client.DefaultHostPort)}
	opening, cancel := briefly(ctx)
	defer cancel()
	if c.bucket, err = openBucket(opening, s.Bucket); err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	c.self = Worker{fmt.Sprintf("%d@%s", os.Getpid(), strings.Join(strings.Fields(host), "-")), s.Version, c.bucket.mark, kernel.Threads(), ""}
	options.Identity = fmt.Sprintf(identityFormat, c.self.Name, c.self.Version, c.self.Bucket, c.self.Threads)
	options.Logger = log.NewStructuredLogger(s.Log)
	dialling, cancel := briefly(ctx)
	defer cancel()
	if c.temporal, err = client.DialContext(dialling, options); err != nil {
		_ = c.bucket.Close()
		return nil, cmp.Or(ctx.Err(), c.serverFault(err))
	}
	return c, nil
}

// Close ends the connections.
func (c *Cluster) Close() {
	c.temporal.Close()
	_ = c.bucket.Close()
}

func (c *Cluster) serverFault(err error) error {
	if _, ok := errors.AsType[*serviceerror.NamespaceNotFound](err); ok {
		return fmt.Errorf("Temporal at %s: %w Create it, or set TEMPORAL_NAMESPACE", c.server, err) //nolint:staticcheck // a name
	}
	return fmt.Errorf("cannot use Temporal at %s: %w\nCheck that it runs, and TEMPORAL_ADDRESS or your Temporal profile", c.server, err)
}

// workQueue is polled only by workers with this version and this bucket, so that no other can spoil a job.
// Every worker also polls the plain Queue, where no task ever comes, in order to be seen.
func (c *Cluster) workQueue() string { return c.Queue + "/" + c.Version + "/" + c.bucket.mark }

// Workers lists those that Temporal has lately heard from. One that has stopped may stay listed for a minute.
func (c *Cluster) Workers(ctx context.Context) ([]Worker, error) {
	const longestPoll = 80 * time.Second // a minute, and some difference between clocks
	asking, cancel := briefly(ctx)
	defer cancel()
	queue, err := c.temporal.DescribeTaskQueue(asking, c.Queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), c.serverFault(err))
	}
	workers := []Worker{}
	for _, poller := range queue.GetPollers() {
		var w Worker
		_, err := fmt.Sscanf(poller.GetIdentity(), identityFormat, &w.Name, &w.Version, &w.Bucket, &w.Threads)
		if err == nil && time.Since(poller.GetLastAccessTime().AsTime()) < longestPoll {
			w.Misfit = c.misfit(w)
			workers = append(workers, w)
		}
	}
	slices.SortFunc(workers, func(a, b Worker) int { return cmp.Compare(a.Name, b.Name) })
	return workers, nil
}

func (c *Cluster) misfit(w Worker) string {
	switch {
	case w.Version != c.Version:
		return fmt.Sprintf("runs version %s, and this is version %s: use the same build everywhere", w.Version, c.Version)
	case w.Bucket != c.bucket.mark:
		return fmt.Sprintf("does not share the bucket %s, or started before it was emptied: start it with the same --bucket", c.bucket.name)
	}
	return ""
}

// crew returns the workers that can serve a job. It allows a moment for any that are just starting.
func (c *Cluster) crew(ctx context.Context) ([]Worker, error) {
	for began := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		workers, err := c.Workers(ctx)
		fit := slices.DeleteFunc(slices.Clone(workers), func(w Worker) bool { return w.Misfit != "" })
		if err != nil || len(fit) > 0 {
			return fit, err
		}
		if time.Since(began) > min(c.Patience, 5*time.Second) {
			return nil, c.noWorker(workers)
		}
	}
}

func (c *Cluster) noWorker(seen []Worker) error {
	message := fmt.Sprintf("no worker serves the queue %q at %s: start one with `hoptrail-cluster worker`", c.Queue, c.server)
	for _, w := range seen {
		if w.Misfit != "" {
			message += fmt.Sprintf("\nWorker %s %s.", w.Name, w.Misfit)
		}
	}
	return errors.New(message)
}
