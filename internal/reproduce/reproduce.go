// Package reproduce runs the experiments of the two papers, and reports our figures beside theirs.
package reproduce

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/store"
)

// Table is the experiments of one paper.
type Table struct {
	Name, Title string
	// Method says in a sentence or two how the figures are taken.
	Method  string
	Columns []Column
	Rows    []Row
}

// Column is a figure. Its Key is among a Result's Figures.
type Column struct{ Key, Title, Format string }

// Row is one experiment.
type Row struct {
	Name  string `json:"name"`
	About string `json:"about"`
	// Paper has what the paper reports, by the keys of the columns.
	Paper map[string]float64 `json:"paper,omitempty"`
	trial trial
}

// trial is a data set with a way to train on it and score the outcome.
type trial interface {
	// set names the folder of the data, and graphs the files in it to import.
	set() string
	graphs(dir string) ([]string, error)
	run(ctx context.Context, kb *hoptrail.KB, dir string, o hoptrail.TrainOptions) (hoptrail.TrainReport, map[string]float64, error)
}

// Select returns the rows whose names match any of the patterns, as in path.Match; with none, all rows.
func (t Table) Select(patterns []string) ([]Row, error) {
	matches := func(pattern string, row Row) bool {
		matched, _ := path.Match(pattern, row.Name) // a malformed pattern matches nothing
		return matched
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(t.Rows, func(row Row) bool { return matches(pattern, row) }) {
			return nil, fmt.Errorf("no row is named %q", pattern)
		}
	}
	return slices.DeleteFunc(slices.Clone(t.Rows), func(row Row) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, row) })
	}), nil
}

// Effort is what one training may spend.
type Effort struct {
	Budget  time.Duration `json:"budget"`
	Steps   int           `json:"steps"`
	Threads int           `json:"threads"`
}

// Options are the settings of Run.
type Options struct {
	Effort
	// Seeds is how many times each row is run, with seeds from 1 on.
	Seeds int
	// Out is the folder for the report. It also keeps each result, so that a later Run goes on where this one stops.
	Out string
	// Data returns the folder of a data set.
	Data func(ctx context.Context, set string) (string, error)
	// Watch is called before each training, for its progress display; finish is called after it.
	Watch func(row Row, seed int) (progress func(hoptrail.Progress), finish func())
}

// Result is the outcome of one row with one seed.
type Result struct {
	Version int    `json:"version"`
	Row     string `json:"row"`
	Seed    int    `json:"seed"`
	Effort
	Figures map[string]float64     `json:"figures"`
	Seconds float64                `json:"seconds"`
	Runs    []hoptrail.TrainingRun `json:"runs"`
}

const resultVersion = 1

// ErrNoData is for [Options.Data] to report a data set that cannot be had. Its rows are passed over until the end.
var ErrNoData = errors.New("the data set cannot be downloaded")

// Run runs those rows that have no result at this effort yet, and rewrites the report after each.
func (t Table) Run(ctx context.Context, rows []Row, o Options) error {
	if err := os.MkdirAll(filepath.Join(o.Out, t.Name), 0o777); err != nil {
		return err
	}
	var lacking error
	for _, row := range rows {
		if err := t.complete(ctx, row, o); errors.Is(err, ErrNoData) {
			lacking = errors.Join(lacking, fmt.Errorf("%s was left out: %w", row.Name, err))
		} else if err != nil {
			return fmt.Errorf("%s: %w", row.Name, err)
		}
	}
	return lacking
}

// complete runs the seeds that a row lacks, and reports.
func (t Table) complete(ctx context.Context, row Row, o Options) error {
	for seed := 1; seed <= o.Seeds; seed++ {
		result, found, err := t.result(o.Out, row, seed)
		if err == nil && (!found || result.Effort != o.Effort) {
			if result, err = runRow(ctx, row, seed, o); err == nil {
				err = store.WriteFile(t.resultPath(o.Out, row, seed), 0o666, func(w io.Writer) error { return json.NewEncoder(w).Encode(result) })
			}
		}
		if err != nil {
			return err
		}
	}
	return t.report(o.Out, row)
}

func runRow(ctx context.Context, row Row, seed int, o Options) (Result, error) {
	dir, err := o.Data(ctx, row.trial.set())
	if err != nil {
		return Result{}, err
	}
	graphs, err := row.trial.graphs(dir)
	if err != nil {
		return Result{}, err
	}
	scratch, err := os.MkdirTemp("", "hoptrail-reproduce-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(scratch)
	if _, err := hoptrail.Import(ctx, scratch, graphs, hoptrail.ImportOptions{}); err != nil {
		return Result{}, err
	}
	kb, err := hoptrail.Open(scratch)
	if err != nil {
		return Result{}, err
	}
	defer kb.Close()
	progress, finish := o.Watch(row, seed)
	defer finish()
	report, figures, err := row.trial.run(ctx, kb, dir, hoptrail.TrainOptions{
		Budget: o.Budget, Steps: o.Steps, Threads: o.Threads, Seed: uint64(seed), Progress: progress,
	})
	if ctx.Err() != nil { // what an interrupted training scores is no result
		err = ctx.Err()
	}
	return Result{resultVersion, row.Name, seed, o.Effort, figures, report.Seconds, report.Runs}, err
}

func (t Table) resultPath(out string, row Row, seed int) string {
	return filepath.Join(out, t.Name, fmt.Sprintf("%s.%d.json", row.Name, seed))
}

func (t Table) result(out string, row Row, seed int) (result Result, found bool, err error) {
	file := t.resultPath(out, row, seed)
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return result, false, nil
	}
	if err == nil && (json.Unmarshal(data, &result) != nil || result.Version != resultVersion) {
		err = fmt.Errorf("%s is damaged, or from a later release: delete it to run the row again", file)
	}
	return result, err == nil, err
}

// Results returns what the folder holds for a row: its first seed, and the following ones of the same effort.
func (t Table) Results(out string, row Row) (results []Result, err error) {
	for seed := 1; ; seed++ {
		result, found, err := t.result(out, row, seed)
		if !found || seed > 1 && result.Effort != results[0].Effort {
			return results, err
		}
		results = append(results, result)
	}
}
