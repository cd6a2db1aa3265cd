package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/format"
)

// NewPredict returns the predict command.
func NewPredict(a *App, engine Engine) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "predict (--head X | --tail X) --relation R | --batch FILE",
		Short: "Rank the facts that the graph is missing, with the trails behind them",
		Long: `Rank the facts that the graph is missing, with the trails behind them.

Entities and relations are given by id or by name. A probability is the chance that the fact is true,
given that the graph is missing some answer to the query. Facts that the graph has are left out.`,
		Example: `  hoptrail predict --head "Ada Lovelace" --relation born_in
  hoptrail predict --tail London --relation born_in --top 20
  hoptrail predict --batch queries.tsv --json`,
		Args: cobra.NoArgs,
	}
	var q hoptrail.LinkQuery
	var o hoptrail.PredictOptions
	input, flags := format.Input{Stdin: a.Stdin}, cmd.Flags()
	flags.StringVar(&q.Head, "head", "", "the `entity` whose tails are wanted")
	flags.StringVar(&q.Tail, "tail", "", "the `entity` whose heads are wanted")
	flags.StringVar(&q.Relation, "relation", "", "the relation's id or `name`")
	batch := flags.String("batch", "", "a `file` of lines head<TAB>relation<TAB>? or ?<TAB>relation<TAB>tail; - is standard input")
	flags.StringVar(&input.Encoding, "encoding", "", "the batch's text encoding (default: UTF-8, or as a byte-order mark says)")
	flags.IntVar(&o.Top, "top", hoptrail.DefaultPredictTop, "the most answers to show")
	flags.IntVar(&o.Trails, "trails", hoptrail.DefaultPredictTrails, "the most trails to show for each answer")
	flags.StringVar(&o.Model, "model", "", "a model `file` to use in place of the knowledge base's own")
	flags.BoolVar(&o.Explain, "explain", false, "show what each layer of the memory network attended to")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case o.Top < 1 || o.Trails < 0:
			return Usagef("--top must be positive, and --trails cannot be negative")
		case *batch != "" && q != hoptrail.LinkQuery{}:
			return Usagef("--batch does not go with --head, --tail or --relation")
		case *batch == "" && q.Check() != nil:
			return Usagef("give --relation and either --head or --tail, or else --batch")
		}
		o.Trails = cmp.Or(o.Trails, -1)
		kb, err := a.Open()
		if err != nil {
			return err
		}
		if *batch != "" {
			return engine.Predict(cmd.Context(), kb, queryBatch(*batch, input, o), o)
		}
		return a.predictOne(cmd.Context(), kb, q, o)
	}
	return cmd
}

func (a *App) predictOne(ctx context.Context, kb *hoptrail.KB, q hoptrail.LinkQuery, o hoptrail.PredictOptions) error {
	p, err := kb.Predict(ctx, q, o)
	switch {
	case err != nil:
		return err
	case a.JSON:
		err = a.PrintJSON(p)
	case p.Reason == "":
		a.PrintPrediction(q, p)
	}
	if p.Reason != "" {
		return errors.New(p.Reason)
	}
	if o.Explain && len(p.Memory) == 0 {
		a.Notef("Nothing to explain: the model has no memory network that knows this entity.")
	}
	return err
}

// QueryLine is a line of a batch, or why it is no query.
type QueryLine struct {
	Query hoptrail.LinkQuery
	Fault string
}

// queriesAtOnce bounds the answers that wait to be printed.
func queriesAtOnce(o hoptrail.PredictOptions) int {
	const mostAnswers = 1 << 17
	return max(min(linesAtOnce, mostAnswers/o.Top), 2)
}

func queryBatch(path string, input format.Input, o hoptrail.PredictOptions) Batch[QueryLine] {
	read := func(emit func(QueryLine) error) error {
		return format.ReadQueryLines(path, input, func(q format.Query, fault error) error {
			return emit(QueryLine{hoptrail.LinkQuery(q.Triple), faultText(fault)})
		})
	}
	return func(ctx context.Context, handle func([]QueryLine) error) error {
		return inBatches(ctx, queriesAtOnce(o), read, handle)
	}
}

// PredictLines prints the predictions for some lines of a batch.
func (a *App) PredictLines(ctx context.Context, kb *hoptrail.KB, lines []QueryLine, o hoptrail.PredictOptions) error {
	for some := range slices.Chunk(lines, queriesAtOnce(o)) {
		if err := a.predictAtOnce(ctx, kb, some, o); err != nil {
			return err
		}
	}
	return nil
}

func (a *App) predictAtOnce(ctx context.Context, kb *hoptrail.KB, lines []QueryLine, o hoptrail.PredictOptions) error {
	queries := make([]hoptrail.LinkQuery, len(lines))
	for i, line := range lines {
		queries[i] = line.Query
	}
	predictions, err := kb.PredictBatch(ctx, queries, o)
	for i, p := range predictions {
		p.Reason = cmp.Or(lines[i].Fault, p.Reason)
		if !a.JSON {
			a.PrintPrediction(queries[i], p)
			a.Printf("")
		} else if err := a.PrintJSON(p); err != nil {
			return err
		}
	}
	return err
}

// PrintPrediction shows a query above its answers.
func (a *App) PrintPrediction(q hoptrail.LinkQuery, p hoptrail.Prediction) {
	switch {
	case p.Reason != "":
		a.Printf("No prediction: %s", p.Reason)
	case q.Head != "":
		a.Printf("%s ─%s→ ?", p.Linked[0].Label, p.Relation.Label)
	default:
		a.Printf("? ─%s→ %s", p.Relation.Label, p.Linked[0].Label)
	}
	a.printAnswers(p.Answers)
	for _, layer := range p.Memory {
		a.Printf("Memory layer %d: %s of the state", layer.Layer, percent(layer.Share))
		for _, slot := range layer.Slots {
			about := strings.Join(slot.Entities, ", ") + ": " + strings.Join(slot.Relations, ", ")
			if len(slot.Targets) > 0 {
				about += " → " + strings.Join(slot.Targets, ", ")
			} else {
				about += " (" + Count(slot.Size, "slot") + ")"
			}
			a.Printf("    %4s  %s", percent(slot.Weight), about)
		}
	}
}
