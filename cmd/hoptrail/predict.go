package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/format"
)

func init() { register(newPredict) }

func newPredict(a *app) *cobra.Command {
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
	input, flags := format.Input{Stdin: a.stdin}, cmd.Flags()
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
			return usagef("--top must be positive, and --trails cannot be negative")
		case *batch != "" && q != hoptrail.LinkQuery{}:
			return usagef("--batch does not go with --head, --tail or --relation")
		case *batch == "" && q.Check() != nil:
			return usagef("give --relation and either --head or --tail, or else --batch")
		}
		o.Trails = cmp.Or(o.Trails, -1)
		kb, err := a.open()
		if err != nil {
			return err
		}
		if *batch != "" {
			return a.predictBatch(cmd.Context(), kb, *batch, input, o)
		}
		return a.predictOne(cmd.Context(), kb, q, o)
	}
	return cmd
}

func (a *app) predictOne(ctx context.Context, kb *hoptrail.KB, q hoptrail.LinkQuery, o hoptrail.PredictOptions) error {
	p, err := kb.Predict(ctx, q, o)
	switch {
	case err != nil:
		return err
	case a.json:
		err = a.printJSON(p)
	case p.Reason == "":
		a.printPrediction(q, p)
	}
	if p.Reason != "" {
		return errors.New(p.Reason)
	}
	if o.Explain && len(p.Memory) == 0 {
		a.notef("Nothing to explain: the model has no memory network that knows this entity.")
	}
	return err
}

// queryLine is a line of a batch, or why it is no query.
type queryLine struct {
	query hoptrail.LinkQuery
	fault error
}

func (a *app) predictBatch(ctx context.Context, kb *hoptrail.KB, path string, input format.Input, o hoptrail.PredictOptions) error {
	read := func(emit func(queryLine) error) error {
		return format.ReadQueryLines(path, input, func(q format.Query, fault error) error {
			return emit(queryLine{hoptrail.LinkQuery(q.Triple), fault})
		})
	}
	const mostLines, mostAnswers = 512, 1 << 17
	return inBatches(ctx, max(min(mostLines, mostAnswers/o.Top), 2), read, func(lines []queryLine) error {
		return a.predictLines(ctx, kb, lines, o)
	})
}

func (a *app) predictLines(ctx context.Context, kb *hoptrail.KB, lines []queryLine, o hoptrail.PredictOptions) error {
	queries := make([]hoptrail.LinkQuery, len(lines))
	for i, line := range lines {
		queries[i] = line.query
	}
	predictions, err := kb.PredictBatch(ctx, queries, o)
	for i, p := range predictions {
		if lines[i].fault != nil {
			p.Reason = lines[i].fault.Error()
		}
		if !a.json {
			a.printPrediction(queries[i], p)
			a.printf("")
		} else if err := a.printJSON(p); err != nil {
			return err
		}
	}
	return err
}

func (a *app) printPrediction(q hoptrail.LinkQuery, p hoptrail.Prediction) {
	switch {
	case p.Reason != "":
		a.printf("No prediction: %s", p.Reason)
	case q.Head != "":
		a.printf("%s ─%s→ ?", p.Linked[0].Label, p.Relation.Label)
	default:
		a.printf("? ─%s→ %s", p.Relation.Label, p.Linked[0].Label)
	}
	a.printAnswers(p.Answers)
	for _, layer := range p.Memory {
		a.printf("Memory layer %d: %s of the state", layer.Layer, percent(layer.Share))
		for _, slot := range layer.Slots {
			about := strings.Join(slot.Entities, ", ") + ": " + strings.Join(slot.Relations, ", ")
			if len(slot.Targets) > 0 {
				about += " → " + strings.Join(slot.Targets, ", ")
			} else {
				about += " (" + count(slot.Size, "slot") + ")"
			}
			a.printf("    %4s  %s", percent(slot.Weight), about)
		}
	}
}
