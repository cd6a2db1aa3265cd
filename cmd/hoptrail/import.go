package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/cli"
)

func init() {
	register(newImport)
	register(newRemove)
	register(newExport)
}

func newImport(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE|DIR...",
		Short: "Create or extend the knowledge base",
		Long: `Create or extend the knowledge base. A repeated fact counts once.

Reads triples and tables as TSV, CSV, JSON Lines or Parquet; N-Triples, N-Quads and Turtle; and the
node and edge files of Neo4j and Gremlin. Files may be compressed, and - is standard input.
It prints how it understood each file. After an error nothing has changed.`,
		Example: `  hoptrail import facts.tsv --labels names.tsv
  hoptrail import nodes.csv edges.csv
  hoptrail import follows.csv --head user --tail friend --relation-name follows`,
	}
	return changeCommand(a, cmd, hoptrail.Import, func(c *hoptrail.Change) string { return "Added " + cli.Count(c.Added, "new fact") })
}

func newRemove(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove FILE...",
		Short: "Take the facts and names in files out of the knowledge base",
	}
	return changeCommand(a, cmd, hoptrail.Remove, func(c *hoptrail.Change) string {
		if c.Absent > 0 {
			return fmt.Sprintf("Removed %s; the graph did not have %d more", cli.Count(c.Removed, "fact"), c.Absent)
		}
		return "Removed " + cli.Count(c.Removed, "fact")
	})
}

type changeFunc func(context.Context, string, []string, hoptrail.ImportOptions) (*hoptrail.Change, error)

func changeCommand(a *app, cmd *cobra.Command, apply changeFunc, summary func(*hoptrail.Change) string) *cobra.Command {
	options := hoptrail.ImportOptions{Notify: func(message string) { a.Notef("%s", message) }}
	options.Stdin = a.Stdin
	addReadFlags(cmd, &options)
	cli.MaxMemoryFlag(cmd, &options.MaxMemory)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths)+len(options.Labels) == 0 {
			return cli.Usagef("name a file or a folder, or - for standard input")
		}
		if err := options.Validate(); err != nil {
			return cli.Usagef("%w", err)
		}
		var finish func()
		options.Progress, finish = a.readingBar()
		change, err := apply(cmd.Context(), a.KB, paths, options)
		finish()
		if fault, ok := errors.AsType[*hoptrail.InputError](err); ok && fault.Skippable() {
			return fmt.Errorf("%w (nothing was changed; --skip-bad passes over such rows)", err)
		}
		if err != nil {
			return err
		}
		if a.JSON {
			return a.PrintJSON(change)
		}
		a.printChange(change, summary(change))
		return nil
	}
	return cmd
}

// readingBar shows a progress bar on a terminal, for input that takes more than a moment.
func (a *app) readingBar() (progress func(done, total int64), finish func()) {
	const large = 20 << 20
	var bar *progressbar.ProgressBar
	progress = func(done, total int64) {
		if bar == nil {
			bar = a.bytesBar("reading", total, total >= large)
		}
		_ = bar.Set64(min(done, total-1)) // it stays until the graph is stored
	}
	return progress, func() {
		if bar != nil {
			_ = bar.Finish()
		}
	}
}

func addReadFlags(cmd *cobra.Command, o *hoptrail.ImportOptions) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&o.Labels, "labels", nil, "a `file` whose rows are an id, its label and any aliases")
	flags.BoolVar(&o.SkipBad, "skip-bad", false, "pass over rows that cannot be read, and count them")
	flags.StringVar(&o.Format, "format", "", "triples, table, labels, csv, tsv, json, parquet, nt, nq or ttl (default: by name and content)")
	flags.StringVar(&o.Encoding, "encoding", "", "the text encoding, such as windows-1252 (default: UTF-8, or as a byte-order mark says)")
	flags.StringVar(&o.Separator, "separator", "", "the `character` between cells, or tab")
	flags.StringVar(&o.Header, "header", "", "whether the first row names the columns: `yes|no`")
	flags.StringVar(&o.Head, "head", "", "the `column` of heads, by name or by number from 1")
	flags.StringVar(&o.Relation, "relation", "", "the `column` of relations")
	flags.StringVar(&o.Tail, "tail", "", "the `column` of tails")
	flags.StringVar(&o.RelationName, "relation-name", "", "the relation of every row of an edge list")
	flags.StringVar(&o.ID, "id", "", "the `column` of ids, in a table with one row an entity")
	flags.StringArrayVar(&o.References, "references", nil, "a `column` whose numbers are the ids of entities")
	flags.StringArrayVar(&o.Values, "values", nil, "a `column` whose numbers are not ids")
	flags.BoolVar(&o.EdgeProperties, "edge-properties", false, "make an entity of each edge that has properties, and facts of those")
	flags.StringVar(&o.Dates, "dates", "", "how to read 01/02/2024: `dmy|mdy`")
	flags.StringVar(&o.Decimal, "decimal", "", "the decimal mark in 1,234: `point|comma`")
	flags.StringSliceVar(&o.Languages, "lang", []string{"en"}, "the preferred `languages` of RDF labels, best first")
	flags.StringVar(&o.Base, "base", "", "the `IRI` that Turtle's relative IRIs start from")
}

func (a *app) printChange(c *hoptrail.Change, summary string) {
	for _, file := range c.Files {
		a.Printf("%s: %s; %s, %s", file.Path, file.Format, cli.Count(file.Facts, "fact"), cli.Count(file.Names, "name"))
		if len(file.Columns) > 0 {
			a.Printf("  %s", strings.Join(file.Columns, "; "))
		}
		for _, fact := range file.Examples {
			a.Printf("    %.80s  —%.80s→  %.80s", fact.Head, fact.Relation, fact.Tail)
		}
		for _, note := range file.Notes {
			a.Notef("  %s", note)
		}
	}
	if len(c.Ignored) > 0 {
		a.Notef("Not read, as no graph file has such a name: %s", strings.Join(c.Ignored[:min(len(c.Ignored), 10)], ", "))
	}
	if c.Skipped > 0 {
		a.Printf("Skipped %s.", cli.Count(c.Skipped, "bad row"))
	}
	for _, pair := range c.Lookalikes {
		a.Notef("%+q and %+q look alike, and are kept apart: ids are compared byte for byte.", pair[0], pair[1])
	}
	if c.SpareNames > 0 {
		a.Notef("Names are kept for %s that no fact mentions.", cli.Count(c.SpareNames, "id"))
	}
	a.Printf("%s. %s has %s, %s and %s.", summary, a.KB, cli.Count(c.Entities, "entity"), cli.Count(c.Relations, "relation"), cli.Count(c.Facts, "fact"))
}

func newExport(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write the graph to standard output",
		Args:  cobra.NoArgs,
	}
	format := cmd.Flags().String("format", "tsv", "tsv or jsonl (facts), labels (names) or nt (both)")
	cmd.RunE = func(*cobra.Command, []string) error {
		as := hoptrail.ExportFormat(*format)
		if a.JSON && !cmd.Flags().Changed("format") {
			as = hoptrail.ExportJSONLines
		}
		if !slices.Contains([]hoptrail.ExportFormat{hoptrail.ExportTSV, hoptrail.ExportLabels, hoptrail.ExportNTriples, hoptrail.ExportJSONLines}, as) {
			return cli.Usagef("--format is %q, and must be tsv, nt, jsonl or labels", as)
		}
		kb, err := a.Open()
		if err != nil {
			return err
		}
		return kb.Export(cmd.Context(), a.Stdout, as)
	}
	return cmd
}
