package reproduce

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/train"
)

// ReportPath returns the Markdown file that Run writes.
func (t Table) ReportPath(out string) string { return filepath.Join(out, t.Name+".md") }

// report writes the Markdown for all rows that have results, and the plots of one.
func (t Table) report(out string, redraw Row) error {
	table, err := t.Markdown(out)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("# %s\n\n%s\n\n%s", t.Title, t.Method, table)
	for _, row := range t.Rows {
		results, err := t.Results(out, row)
		if err != nil {
			return err
		}
		if len(results) == 0 {
			continue
		}
		text += fmt.Sprintf("\n## %s\n\n", row.Name)
		for _, c := range chartsOf(results[0]) {
			file := fmt.Sprintf("%s/%s.%s.svg", t.Name, row.Name, c.name)
			text += fmt.Sprintf("![%s](%s)\n", c.title, file)
			if row.Name == redraw.Name {
				if err := store.WriteFile(filepath.Join(out, file), 0o666, c.draw); err != nil {
					return err
				}
			}
		}
	}
	return store.WriteFile(t.ReportPath(out), 0o666, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// Markdown returns a table of the rows that have results in the folder, with the paper's figures beside ours.
func (t Table) Markdown(out string) (string, error) {
	lines := [][]string{{"Row", "What"}}
	for _, c := range t.Columns {
		if lines[0] = append(lines[0], c.Title); t.inPaper(c) {
			lines[0] = append(lines[0], "Paper")
		}
	}
	lines[0] = append(lines[0], "Seeds", "Budget", "Threads", "Took")
	lines = append(lines, slices.Repeat([]string{"---"}, len(lines[0])))
	for _, row := range t.Rows {
		results, err := t.Results(out, row)
		if err != nil {
			return "", err
		}
		if len(results) > 0 {
			lines = append(lines, t.cells(row, results))
		}
	}
	var text strings.Builder
	for _, cells := range lines {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | "))
	}
	return text.String(), nil
}

func (t Table) inPaper(c Column) bool {
	return slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Paper[c.Key] > 0 })
}

// cells gives the means over the seeds.
func (t Table) cells(row Row, results []Result) []string {
	mean := func(of func(Result) float64) (mean float64) {
		for _, r := range results {
			mean += of(r) / float64(len(results))
		}
		return mean
	}
	cells := []string{"`" + row.Name + "`", row.About}
	for _, c := range t.Columns {
		cells = append(cells, fmt.Sprintf(c.Format, mean(func(r Result) float64 { return r.Figures[c.Key] })))
		if claim, made := row.Paper[c.Key]; made {
			cells = append(cells, fmt.Sprintf(c.Format, claim))
		} else if t.inPaper(c) {
			cells = append(cells, "")
		}
	}
	effort := results[0].Effort
	budget := effort.Budget.String()
	if effort.Steps > 0 {
		budget = fmt.Sprintf("%d steps", effort.Steps)
		if slices.ContainsFunc(results, Result.cutShort) {
			budget += ", cut short at " + effort.Budget.String()
		}
	}
	return append(cells, fmt.Sprint(len(results)), budget, fmt.Sprint(effort.Threads), fmt.Sprintf("%.0f s", mean(func(r Result) float64 { return r.Seconds })))
}

func (r Result) cutShort() bool {
	return slices.ContainsFunc(r.Runs, func(run train.Report) bool { return run.Stopped == train.OutOfTime })
}
