package format

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
)

// readSeparated reads tab-, comma-, semicolon-, pipe- or space-separated text.
func (f *fileReader) readSeparated(l *lines) error {
	stem, _, _ := strings.Cut(strings.ToLower(filepath.Base(f.name)), ".")
	shape := tableShape{separator: f.separator(), separators: "\t|;, ", minWidth: 3, isHeader: f.isHeader}
	shape.proseCommas = strings.HasPrefix(stem, "kgfacts") || hasProseCommas(l.sampleLines(sampleRows))
	if f.Format == Labels {
		shape.separators, shape.minWidth, shape.isHeader, shape.proseCommas = "\t;,|", 2, isLabelHeader, false
	} else if f.RelationName != "" {
		shape.minWidth = 2
	}
	t, err := openTable(l, shape)
	if err != nil {
		return err
	}
	defer func() { f.report.Notes = append(t.notes, f.report.Notes...) }()
	f.report.Format = t.dialect.String() + "-separated"
	namedLabels := f.Format == "" && t.width == 2 && oneOf(stem, "labels names entity2text relation2text")
	if f.Format == Labels || namedLabels || hasBytesLiterals(t) {
		return f.readLabels(t)
	}
	if err := f.settleHeader(t); err != nil {
		return err
	}
	return f.readRows(t)
}

// hasProseCommas reports whether lines have three cells only if a comma before a space is text.
func hasProseCommas(sample []string) bool {
	needed := false
	for _, line := range sample {
		commas, prose := strings.Count(line, ","), strings.Count(line, ", ")
		if commas-prose != 2 || strings.Contains(line, `"`) {
			return false
		}
		needed = needed || prose > 0
	}
	return needed
}

// readRows reads a table whose header, if it has one, is known.
func (f *fileReader) readRows(t *table) error {
	if len(t.sample) == 0 && len(t.faults) == 0 && errors.Is(t.ended, io.EOF) {
		return nil
	}
	if f.Format == Labels {
		return f.readLabels(t)
	}
	plan, err := f.planRows(t)
	if err != nil {
		return err
	}
	values := newSpellings(f, t)
	err = f.eachRow(func() error {
		r, err := t.next()
		if err != nil {
			return err
		}
		if len(t.header) > len(plan.columns) { // a JSON record brought a new key
			plan.addColumns(t.header)
		}
		return plan.read(r, values)
	})
	f.report.Columns = plan.describe()
	if err != nil {
		return err
	}
	return values.finish()
}
