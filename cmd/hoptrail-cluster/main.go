// Command hoptrail-cluster trains, scores and answers batches on many machines, with Temporal and a shared bucket.
package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail/internal/cli"
	"github.com/hoptrail/hoptrail/internal/cluster"
)

var program cli.Program = newRoot

// version names this build. The tests stand in for others.
var version = func() string { return cluster.BuildVersion(cli.Version()) }

func main() { program.Main() }

// app adds the flags that say where the cluster is.
type app struct {
	*cli.App
	settings cluster.Settings
}

func newRoot(shared *cli.App) *cobra.Command {
	a := &app{App: shared}
	root := a.NewRoot("hoptrail-cluster", "Train, score and answer batches on many machines")
	root.Long = root.Short + `.

It needs a Temporal server, a bucket that all machines share, and a worker on each machine. Temporal is found by its
own settings: $TEMPORAL_ADDRESS, $TEMPORAL_NAMESPACE, $TEMPORAL_API_KEY, $TEMPORAL_TLS_* or a profile.`
	root.Example = "  hoptrail-cluster worker --bucket /shared/bucket\n  hoptrail-cluster train link --bucket /shared/bucket --budget 5m"
	flags := root.PersistentFlags()
	flags.StringVar(&a.settings.Bucket, "bucket", "", "a shared `folder`, or s3://NAME (default $HOPTRAIL_BUCKET)")
	flags.StringVar(&a.settings.Queue, "queue", cmp.Or(os.Getenv("HOPTRAIL_QUEUE"), "hoptrail"), "the `name` of the pool of workers; $HOPTRAIL_QUEUE sets the default")
	flags.DurationVar(&a.settings.Patience, "patience", 30*time.Second, "how long to wait for a server or for workers that have fallen silent")

	train := &cobra.Command{Use: "train", Short: "Train a model on the knowledge base"}
	train.AddCommand(a.newTrainLink())
	eval := &cobra.Command{Use: "eval", Short: "Score a model on held-out data"}
	eval.AddCommand(a.sharded(cli.NewEvalLink, "eval link --test test.tsv --known valid.tsv"), a.sharded(cli.NewEvalQA, "eval qa --test test.jsonl"))
	root.AddCommand(a.newWorker(), train, eval, a.newPredict(), a.newAsk(), a.newStatus(), a.newResult(), a.newCancel())
	return root
}

// connected runs work with a connection to the cluster.
func (a *app) connected(ctx context.Context, work func(*cluster.Cluster) error) error {
	s := a.settings
	s.Bucket, s.Version, s.Log = cmp.Or(s.Bucket, os.Getenv("HOPTRAIL_BUCKET")), version(), cmp.Or(s.Log, slog.New(slog.DiscardHandler))
	switch {
	case s.Bucket == "":
		return cli.Usagef("name a folder or an S3 bucket that all machines share, with --bucket or $HOPTRAIL_BUCKET")
	case s.Queue == "" || s.Patience <= 0:
		return cli.Usagef("--queue cannot be empty, and --patience must be positive")
	}
	c, err := cluster.Connect(ctx, s)
	if err != nil {
		return err
	}
	defer c.Close()
	return work(c)
}
