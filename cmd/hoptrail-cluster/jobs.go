package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/cli"
	"github.com/hoptrail/hoptrail/internal/cluster"
)

// engine makes a job of what one machine would do itself.
type engine struct {
	*app
	sharing cluster.Sharing
	detach  bool
}

// adopt builds one of hoptrail's own commands, with this engine.
func (e *engine) adopt(build func(*cli.App, cli.Engine) *cobra.Command, example string) *cobra.Command {
	cmd := build(e.App, e)
	cmd.Example = "  hoptrail-cluster " + example
	cmd.Flags().BoolVar(&e.detach, "detach", false, "print the job's id and leave; the result command fetches the result")
	return cmd
}

func (a *app) newTrainLink() *cobra.Command {
	e := &engine{app: a}
	cmd := e.adopt(cli.NewTrainLink, "train link --budget 5m")
	flags := cmd.Flags()
	flags.IntVar(&e.sharing.Workers, "workers", 0, "how many workers train at once (default all that are there)")
	flags.DurationVar(&e.sharing.Round, "round", cluster.DefaultRound, "the time between two averagings of the workers' weights")
	flags.Lookup("steps").Usage = "train for this many steps, counted over all workers, so that a seed gives the same model"
	flags.Lookup("threads").Usage = "cores to use on each worker (default as many as the largest has)"
	flags.Lookup("resume").Hidden = true
	return cmd
}

func (a *app) sharded(build func(*cli.App, cli.Engine) *cobra.Command, example string) *cobra.Command {
	e := &engine{app: a}
	cmd := e.adopt(build, example)
	cmd.Flags().IntVar(&e.sharing.Shard, "shard", 0, "how many a worker takes at a time (default 1024 queries or 4096 questions)")
	return cmd
}

// batchOnly takes from a command what serves a single query.
func batchOnly(cmd *cobra.Command, flags ...string) *cobra.Command {
	cmd.Use, cmd.Long, cmd.Args = cmd.Name()+" --batch FILE", "", cobra.NoArgs
	_ = cmd.MarkFlagRequired("batch")
	for _, name := range flags {
		cmd.Flags().Lookup(name).Hidden = true
	}
	return cmd
}

func (a *app) newPredict() *cobra.Command {
	return batchOnly(a.sharded(cli.NewPredict, "predict --batch queries.tsv --json"), "head", "relation", "tail")
}

func (a *app) newAsk() *cobra.Command {
	cmd := batchOnly(a.sharded(cli.NewAsk, "ask --batch questions.txt --json"))
	cmd.Short = "Answer a file of questions, with the trail of facts behind each answer"
	return cmd
}

func (e *engine) TrainLink(ctx context.Context, kb *hoptrail.KB, o hoptrail.LinkOptions) error {
	if o.Resume {
		return cli.Usagef("a job needs no --resume, as it goes on without its client: `hoptrail-cluster status` lists the jobs")
	}
	began := time.Now()
	return e.run(ctx, kb, func(order *cluster.Order) (cluster.JobID, error) { return order.TrainLink(ctx, o, began) })
}

func (e *engine) EvalLink(ctx context.Context, kb *hoptrail.KB, test []hoptrail.Fact, o hoptrail.EvalLinkOptions) error {
	return e.run(ctx, kb, func(order *cluster.Order) (cluster.JobID, error) { return order.EvalLink(ctx, test, o) })
}

func (e *engine) EvalQA(ctx context.Context, kb *hoptrail.KB, test []hoptrail.Question, o hoptrail.AskOptions) error {
	return e.run(ctx, kb, func(order *cluster.Order) (cluster.JobID, error) { return order.EvalQA(ctx, test, o) })
}

func (e *engine) Predict(ctx context.Context, kb *hoptrail.KB, batch cli.Batch[cli.QueryLine], o hoptrail.PredictOptions) error {
	return e.run(ctx, kb, func(order *cluster.Order) (cluster.JobID, error) { return order.Predict(ctx, batch, o) })
}

func (e *engine) Ask(ctx context.Context, kb *hoptrail.KB, batch cli.Batch[cli.QuestionLine], o hoptrail.AskOptions) error {
	return e.run(ctx, kb, func(order *cluster.Order) (cluster.JobID, error) { return order.Ask(ctx, batch, o) })
}

func (e *engine) run(ctx context.Context, kb *hoptrail.KB, submit func(*cluster.Order) (cluster.JobID, error)) error {
	if s := e.sharing; s.Workers < 0 || s.Workers > cluster.MostWorkers || s.Round < 0 || s.Shard < 0 {
		return cli.Usagef("--workers, --round and --shard must be positive, and a job has at most %d workers", cluster.MostWorkers)
	}
	return e.connected(ctx, func(c *cluster.Cluster) error {
		id, err := submit(&cluster.Order{Cluster: c, Sharing: e.sharing, KB: kb, JSON: e.JSON})
		switch {
		case err != nil:
			return err
		case e.detach && e.JSON:
			return e.PrintJSON(map[string]cluster.JobID{"id": id})
		case e.detach:
			e.Printf("%s", id)
			return nil
		}
		e.Notef("Started job %s.", id)
		return e.await(ctx, c, id, false)
	})
}

// await shows a job's progress, and then prints its result.
func (a *app) await(ctx context.Context, c *cluster.Cluster, id cluster.JobID, anyKB bool) error {
	show, finish := a.TrainingDisplay()
	err := c.Wait(ctx, id, cluster.Watcher{Progress: show, Trouble: func(trouble string) { a.Notef("%s", trouble) }})
	if finish(); err != nil {
		return err
	}
	return c.Collect(ctx, a.App, id, anyKB)
}
