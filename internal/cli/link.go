package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
)

// factFiles reads the files of facts that a command's flags name.
type factFiles struct {
	cmd     *cobra.Command
	options hoptrail.ReadOptions
}

func newFactFiles(a *App, cmd *cobra.Command) *factFiles {
	f := &factFiles{cmd: cmd}
	f.options.Stdin = a.Stdin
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

// NewTrainLink returns the train link command.
func NewTrainLink(a *App, engine Engine) *cobra.Command {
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
			return Usagef("%w", err)
		}
		read := func(*hoptrail.KB) (err error) {
			o.Valid, err = files.read(*valid...)
			return err
		}
		return a.train(&o.TrainOptions, read, func(kb *hoptrail.KB) error { return engine.TrainLink(cmd.Context(), kb, o) })
	}
	return cmd
}

// NewEvalLink returns the eval link command.
func NewEvalLink(a *App, engine Engine) *cobra.Command {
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
			return Usagef("name the facts to predict with --test, and any other true facts with --known")
		}
		kb, err := a.Open()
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
		return engine.EvalLink(cmd.Context(), kb, facts, o)
	}
	return cmd
}

// PrintLinkScore prints the outcome of eval link.
func (a *App) PrintLinkScore(score hoptrail.LinkScore) error {
	if score.Leaks > 0 {
		a.Notef("Leaks, not scored: %s that the graph already has.", Count(score.Leaks, "test fact"))
	}
	if score.Unknown > 0 {
		a.Notef("Counted as misses: %s with an id that the graph lacks.", Count(score.Unknown, "test fact"))
	}
	if score.Unanswered > 0 {
		a.Notef("Counted as misses: %s that the model was not trained for. Run `hoptrail train link` again.", Count(score.Unanswered, "query"))
	}
	if a.JSON {
		return a.PrintJSON(score)
	}
	a.Printf("%-15s %8s %7s %7s %7s %8s %10s", "", "queries", "MRR", "Hits@1", "Hits@3", "Hits@10", "mean rank")
	row := func(name string, m hoptrail.LinkMetrics) {
		a.Printf("%-15s %8d %7.4f %7.4f %7.4f %8.4f %10.1f", name, m.Queries, m.MRR, m.Hits1, m.Hits3, m.Hits10, m.MeanRank)
	}
	row("both directions", score.LinkMetrics)
	row("tails only", score.Tail)
	a.Printf("Expected calibration error of the top prediction: %.4f", score.CalibrationError)
	return nil
}
