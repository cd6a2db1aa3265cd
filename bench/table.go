package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// short writes x to three digits in the first of the units that keeps it under a thousand; each is step times the last.
func short(x, step float64, units ...string) string {
	for ; x >= 999.5 && len(units) > 1; units = units[1:] {
		x /= step
	}
	if x >= 999.5 {
		return fmt.Sprintf("%.0f%s", x, units[0])
	}
	return fmt.Sprintf("%.3g%s", x, units[0])
}

func duration(seconds float64) string { return short(seconds*1e6, 1e3, " µs", " ms", " s") }

func (r result) cell() string {
	parts := []string{duration(r.Seconds)}
	if r.Calls > 1 {
		parts[0] += " (slowest " + duration(r.Slowest) + ")"
	} else if r.Cores > 0 {
		parts[0] += fmt.Sprintf(" on %.1f cores", r.Cores)
	}
	if r.Peak > 0 {
		parts = append(parts, short(float64(r.Peak)/1e6, 1e3, " MB", " GB"))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Figures)) {
		parts = append(parts, name+" "+short(r.Figures[name], 1e3, "", "k", "M"))
	}
	return strings.Join(parts, ", ")
}

// writeTable writes Markdown, with a column for each graph. All graphs have the same features, in the same order.
func writeTable(w io.Writer, results []result) error {
	var graphs, rows []string
	cells := map[string][]string{}
	for _, r := range results {
		row := r.Feature + " | " + r.Via
		if cells[row] == nil {
			rows = append(rows, row)
		}
		if cells[row] = append(cells[row], r.cell()); row == rows[0] {
			graphs = append(graphs, r.Graph)
		}
	}
	table := fmt.Sprintf("| Feature | Through | %s |\n|---|---|%s\n", strings.Join(graphs, " | "), strings.Repeat("---|", len(graphs)))
	for _, row := range rows {
		table += fmt.Sprintf("| %s | %s |\n", row, strings.Join(cells[row], " | "))
	}
	_, err := io.WriteString(w, table)
	return err
}
