package main

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail/internal/cli"
	"github.com/hoptrail/hoptrail/internal/cluster"
)

func (a *app) newWorker() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Work on the cluster's jobs until stopped",
		Long: `Work on the cluster's jobs until stopped.

Run one on each machine. It needs no knowledge base: a job brings its graph and models.`,
		Example: "  hoptrail-cluster worker --bucket s3://my-bucket",
		Args:    cobra.NoArgs,
	}
	threads := cmd.Flags().Int("threads", 0, "cores to use (default all)")
	dir := cmd.Flags().String("cache", "", "the `folder` for graphs and models (default hoptrail/cluster in the user's cache)")
	gigabytes := cmd.Flags().Float64("cache-gb", 10, "the most that the cache keeps of earlier jobs")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *threads < 0 || !(*gigabytes >= 0) {
			return cli.Usagef("--threads and --cache-gb cannot be negative")
		}
		if *threads > 0 {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(*threads))
		}
		cache := cluster.Cache{Dir: *dir, Bytes: int64(min(*gigabytes, 1e9) * 1e9)}
		if cache.Dir == "" {
			home, err := os.UserCacheDir()
			if err != nil {
				return fmt.Errorf("%w: name a folder with --cache", err)
			}
			cache.Dir = filepath.Join(home, "hoptrail", "cluster")
		}
		a.settings.Log = a.Logger(slog.LevelWarn)
		return a.connected(cmd.Context(), func(c *cluster.Cluster) error {
			return c.Serve(cmd.Context(), cache, func(w cluster.Worker) {
				a.Notef("Worker %s, version %s, serves the queue %q with %s.", w.Name, w.Version, c.Queue, cli.Count(w.Threads, "thread"))
			})
		})
	}
	return cmd
}
