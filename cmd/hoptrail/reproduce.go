package main

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/cli"
	"github.com/hoptrail/hoptrail/internal/reproduce"
)

func init() { register(newReproduce) }

func newReproduce(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reproduce hypermr|hmn",
		Short: "Run a paper's experiments, and report our figures beside its own",
		Long: `Run a paper's experiments, and report our figures beside its own.

Each row imports a public data set, trains and scores. The folder --out gets a Markdown report with plots.
Run the command again to go on: a row that has a result for the same budget, steps and threads is not repeated.`,
		Example: "  hoptrail reproduce hmn --only fb15k-237 --budget 2m\n  hoptrail reproduce hypermr --only 'pq-2h*' --seeds 3",
		Args:    cobra.ExactArgs(1),
	}
	var o reproduce.Options
	flags := cmd.Flags()
	flags.DurationVar(&o.Budget, "budget", hoptrail.DefaultBudget, "the most time that one row's training takes")
	flags.IntVar(&o.Steps, "steps", 0, "train each network for exactly this many steps, so that a figure can be repeated")
	flags.IntVar(&o.Threads, "threads", 0, "cores to use (default all)")
	flags.IntVar(&o.Seeds, "seeds", 1, "how many seeds to average")
	flags.StringVar(&o.Out, "out", "reproduction", "the `folder` for the report")
	only := flags.StringSlice("only", nil, "the `rows` to run, by name; * stands for any text")
	list := flags.Bool("list", false, "list the rows, and run none")
	data := flags.String("data", "", "a `folder` with a folder for each data set (default: download them as hoptrail fetch does)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		table, known := map[string]reproduce.Table{"hypermr": reproduce.HyperMR, "hmn": reproduce.HMN}[strings.ToLower(args[0])]
		if !known {
			return cli.Usagef("the papers are hypermr and hmn, not %q", args[0])
		}
		rows, err := table.Select(*only)
		switch {
		case err != nil:
			return cli.Usagef("%v: --list shows the names", err)
		case o.Budget <= 0 || o.Steps < 0 || o.Threads < 0 || o.Seeds < 1:
			return cli.Usagef("--budget, --steps, --threads and --seeds must be positive")
		case *list:
			return a.listRows(rows)
		}
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(o.Threads))
		o.Threads, o.Data = runtime.GOMAXPROCS(0), a.dataSets(*data)
		o.Watch = func(row reproduce.Row, seed int) (func(hoptrail.Progress), func()) {
			a.Notef("%s, seed %d", row.Name, seed)
			return a.TrainingDisplay()
		}
		if err := table.Run(cmd.Context(), rows, o); err != nil {
			return err
		}
		return a.printReproduction(table, rows, o.Out)
	}
	return cmd
}

func (a *app) listRows(rows []reproduce.Row) error {
	if a.JSON {
		return a.PrintJSON(rows)
	}
	for _, row := range rows {
		a.Printf("%-25s %s", row.Name, row.About)
	}
	return nil
}

// dataSets returns a function that finds a data set in a folder or, without one, fetches it.
func (a *app) dataSets(folder string) func(context.Context, string) (string, error) {
	return func(ctx context.Context, set string) (string, error) {
		switch {
		case folder != "":
			return filepath.Join(folder, set), nil
		case !slices.ContainsFunc(hoptrail.DataSets(), func(s hoptrail.DataSet) bool { return s.Name == set }):
			return "", fmt.Errorf("%w: put its train.txt, valid.txt and test.txt in DIR/%s, and give --data DIR", reproduce.ErrNoData, set)
		}
		return hoptrail.Fetch(ctx, set, hoptrail.FetchOptions{Progress: a.downloadBar})
	}
}

func (a *app) printReproduction(table reproduce.Table, rows []reproduce.Row, out string) error {
	a.Notef("The report is %s.", table.ReportPath(out))
	if !a.JSON {
		text, err := table.Markdown(out)
		for line := range strings.Lines(text) {
			a.Printf("%s", strings.TrimSpace(line))
		}
		return err
	}
	type outcome struct {
		reproduce.Row
		Results []reproduce.Result `json:"results"`
	}
	outcomes := make([]outcome, len(rows))
	for i, row := range rows {
		results, err := table.Results(out, row)
		if outcomes[i] = (outcome{row, results}); err != nil {
			return err
		}
	}
	return a.PrintJSON(outcomes)
}
