package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
)

func init() {
	registerUnder("train", newTrainLink)
	registerUnder("eval", newEvalLink)
}

// factFiles reads the files of facts that a command's flags name.
type factFiles struct {
	cmd     *cobra.Command
	options hoptrail.ReadOptions
}

func newFactFiles(a *app, cmd *cobra.Command) *factFiles {
	f := &factFiles{cmd: cmd}
	f.options.Stdin = a.stdin
	cmd.Flags().StringVar(&f.options.Encoding, "encoding", "", "the files' text encoding (default: UTF-8, or as a byte-order mark says)")
	return f
}

func (f *factFiles) read(paths ...string) ([]hoptrail.Fact, error) {
	facts, err := hoptrail.ReadFacts(f.cmd.Context(), paths, f.options)
	if err == nil && len(paths) > 0 && len(facts) == 0 {
		return nil, fmt.Errorf("%s holds no facts", paths[0])
	}
	return facts, err
}

func newTrainLink(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "link",
		Short:   "Train the model that predicts missing facts",
		Example: "  hoptrail train link --budget 2m",
		Args:    cobra.NoArgs,
	}
	var o hoptrail.LinkOptions
	trainFlags(cmd, &o.TrainOptions)
	memoryFlags(cmd, &o.Memory)
	valid := cmd.Flags().StringArray("valid", nil, "a `file` of true facts to validate on (default: some of the graph's are held out)")
	files := newFactFiles(a, cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := o.Memory.Check(); err != nil {
			return usageError{err}
		}
		read := func(*hoptrail.KB) (err error) {
			o.Valid, err = files.read(*valid...)
			return err
		}
		return a.train(&o.TrainOptions, read, func(kb *hoptrail.KB) (hoptrail.TrainReport, error) { return kb.TrainLink(cmd.Context(), o) })
	}
	return cmd
}

func newEvalLink(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "link --test FILE [--known FILE...]",
		Short: "Score the link model on facts that the graph lacks",
		Long: `Score the link model on facts that the graph lacks.

Each fact's head and tail are ranked among all entities. Other true answers, from the graph, the test
file and the --known files, are left out of the ranking, and ties share their mean rank.`,
		Example: "  hoptrail eval link --test test.tsv --known valid.tsv",
	}
	var o hoptrail.EvalLinkOptions
	test := cmd.Flags().String("test", "", "the `file` of facts to predict")
	known := cmd.Flags().StringArray("known", nil, "`files` of other true facts, such as the validation set")
	cmd.Flags().StringVar(&o.Model, "model", "", "a model `file` to use in place of the knowledge base's own")
	files := newFactFiles(a, cmd)
	cmd.RunE = func(cmd *cobra.Command, more []string) error {
		if *test == "" || len(more) > 0 && len(*known) == 0 {
			return usagef("name the facts to predict with --test, and any other true facts with --known")
		}
		kb, err := a.open()
		if err != nil {
			return err
		}
		facts, err := files.read(*test)
		if err != nil {
			return err
		}
		if o.Known, err = files.read(append(*known, more...)...); err != nil {
			return err
		}
		score, err := kb.EvalLink(cmd.Context(), facts, o)
		if err != nil {
			return err
		}
		return a.printLinkScore(score)
	}
	return cmd
}

func (a *app) printLinkScore(score hoptrail.LinkScore) error {
	if score.Leaks > 0 {
		a.notef("Leaks, not scored: %s that the graph already has.", count(score.Leaks, "test fact"))
	}
	if score.Unknown > 0 {
		a.notef("Counted as misses: %s with an id that the graph lacks.", count(score.Unknown, "test fact"))
	}
	if score.Unanswered > 0 {
		a.notef("Counted as misses: %s that the model was not trained for. Run `hoptrail train link` again.", count(score.Unanswered, "query"))
	}
	if a.json {
		return a.printJSON(score)
	}
	a.printf("%-15s %8s %7s %7s %7s %8s %10s", "", "queries", "MRR", "Hits@1", "Hits@3", "Hits@10", "mean rank")
	row := func(name string, m hoptrail.LinkMetrics) {
		a.printf("%-15s %8d %7.4f %7.4f %7.4f %8.4f %10.1f", name, m.Queries, m.MRR, m.Hits1, m.Hits3, m.Hits10, m.MeanRank)
	}
	row("both directions", score.LinkMetrics)
	row("tails only", score.Tail)
	a.printf("Expected calibration error of the top prediction: %.4f", score.CalibrationError)
	return nil
}
