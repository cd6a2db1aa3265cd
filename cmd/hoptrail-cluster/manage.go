package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail/internal/cluster"
)

const exampleJob = "predict-20270102-150405-x7k2mq"

// jobArgs accepts from least to one id of a job.
func jobArgs(least int) cobra.PositionalArgs {
	return cobra.MatchAll(cobra.RangeArgs(least, 1), func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return cluster.JobID(args[0]).Check()
	})
}

func (a *app) newResult() *cobra.Command {
	return &cobra.Command{
		Use:   "result JOB",
		Short: "Wait for a job that was left, and fetch its result",
		Long: `Wait for a job that was left, and fetch its result.

It prints what the job's own command would have, and puts a trained model into the knowledge base. The result is then
removed from the bucket.`,
		Example: "  hoptrail-cluster result " + exampleJob + " > predictions.jsonl",
		Args:    jobArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.connected(cmd.Context(), func(c *cluster.Cluster) error {
				return a.await(cmd.Context(), c, cluster.JobID(args[0]), cmd.Flags().Changed("kb"))
			})
		},
	}
}

func (a *app) newCancel() *cobra.Command {
	return &cobra.Command{
		Use:     "cancel JOB",
		Short:   "Stop a job, and remove its files and any result",
		Example: "  hoptrail-cluster cancel " + exampleJob,
		Args:    jobArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.connected(cmd.Context(), func(c *cluster.Cluster) error {
				if err := c.Cancel(cmd.Context(), cluster.JobID(args[0])); err != nil {
					return err
				}
				if a.JSON {
					return a.PrintJSON(map[string]string{"cancelled": args[0]})
				}
				a.Printf("Job %s has ended, and its files are removed.", args[0])
				return nil
			})
		},
	}
}

func (a *app) newStatus() *cobra.Command {
	return &cobra.Command{
		Use:     "status [JOB]",
		Short:   "List the workers and the jobs",
		Example: "  hoptrail-cluster status\n  hoptrail-cluster status " + exampleJob + " --json",
		Args:    jobArgs(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			var ids []cluster.JobID
			for _, arg := range args {
				ids = append(ids, cluster.JobID(arg))
			}
			return a.connected(cmd.Context(), func(c *cluster.Cluster) error { return a.printStatus(cmd.Context(), c, ids) })
		},
	}
}

type overview struct {
	Workers []cluster.Worker `json:"workers"`
	Jobs    []cluster.Status `json:"jobs"`
}

func (a *app) printStatus(ctx context.Context, c *cluster.Cluster, ids []cluster.JobID) (err error) {
	var o overview
	if o.Workers, err = c.Workers(ctx); err != nil {
		return err
	}
	if o.Jobs, err = c.Jobs(ctx, ids...); err != nil {
		return err
	}
	if a.JSON {
		return a.PrintJSON(o)
	}
	a.Printf("Workers: %d", len(o.Workers))
	for _, w := range o.Workers {
		a.Printf("  %s  %s", w.Name, cmp.Or(w.Misfit, fmt.Sprint("threads: ", w.Threads)))
	}
	a.Printf("Jobs: %d", len(o.Jobs))
	for _, job := range o.Jobs {
		line := fmt.Sprintf("  %-33s  %7.1f MB  %s", job.ID, float64(job.Bytes)/1e6, job.State)
		if job.Stage != "" {
			line += fmt.Sprintf(", %s %.0f%%", job.Stage, 100*job.Done)
		}
		if job.Problem != "" {
			line += ": " + job.Problem
		}
		a.Printf("%s", line)
	}
	return nil
}
