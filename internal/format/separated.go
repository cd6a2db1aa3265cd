package format

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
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

// isHeader reports whether cells are column names that need no further evidence.
func (f *fileReader) isHeader(cells []string) bool {
	keys := keysOf(cells)
	for _, chosen := range []string{f.Head, f.Tail, f.ID} {
		if chosen != "" && !isDigits(chosen) {
			return slices.Contains(keys, columnKey(chosen))
		}
	}
	if slices.ContainsFunc(cells, func(cell string) bool { return parseColumn(cell).system != "" }) {
		return true
	}
	head, relation, tail := findTripleColumns(keys)
	return head >= 0 && tail >= 0 && (relation >= 0 || len(keys[head]) > 1)
}

// settleHeader decides whether the table has a header, and takes it and any titles off.
func (f *fileReader) settleHeader(t *table) error {
	if f.Header != "no" && t.findHeader(f.isHeader) {
		return nil
	}
	body := t.body()
	if len(body) == 0 {
		return nil
	}
	named := f.Header == "yes" || f.Format == Entities || f.ID != ""
	if !named && f.Header == "" && f.Head == "" {
		var err error
		if named, err = f.firstRowNames(t, body); err != nil {
			return err
		}
	}
	if named {
		t.dropTitles(t.titles())
		t.takeHeader()
	} else {
		t.dropSetOffTitles()
	}
	return nil
}

// firstRowNames weighs whether the first row names the columns although they are not the usual ones.
func (f *fileReader) firstRowNames(t *table, body []row) (bool, error) {
	first, rest, left := body[0], body[1:], t.margin()
	if len(rest) == 0 || slices.ContainsFunc(first.cells, func(cell string) bool { return shapeOf(cell) == digitShape }) && len(first.cells)-left <= 3 {
		return false, nil
	}
	contrasts := 0
	for i, cell := range first.cells {
		if cell != "" && slices.Contains(column(rest, i), cell) {
			return false, nil
		}
		if standsOut(cell, column(rest, i)) {
			contrasts++
		}
	}
	keys, threeWide := keysOf(first.cells), len(first.cells)-left == 3
	if threeWide && oneOf(keys[left+1], plainRelationNames) {
		return true, nil
	}
	if f.Format == Triples {
		return false, nil
	}
	if keys.find(idNames+" "+nameNames) == left || !threeWide && (contrasts > 0 || keys.find(idNames+" "+nameNames) >= 0) {
		return true, nil
	}
	if !threeWide || !distinct(column(rest, left)) || len(rest) < 2 {
		return false, nil
	}
	// Three columns with one row an entity could be facts, or a table of two properties.
	odd := standsOut(first.cells[left+1], column(rest, left+1)) || t.dialect.isCSV() && len(rest) > 2 && (contrasts > 1 ||
		standsOut(first.cells[left+2], column(rest, left+2)) && shapeOf(rest[0].cell(left+2)) == digitShape)
	if odd && !t.dialect.isCSV() {
		return false, t.fail(first.line, "this row could be a fact or a header: use --header no if every row is a fact, or --format table if each row is an entity")
	}
	return odd, nil
}

// column returns the cells of a column that are not empty.
func column(rows []row, i int) []string {
	var cells []string
	for _, r := range rows {
		if cell := r.cell(i); cell != "" {
			cells = append(cells, cell)
		}
	}
	return cells
}

func distinct(cells []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(cells)))) == len(cells)
}

func isDigits(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

const (
	otherShape = iota
	digitShape
	capitalShape
	fullNameShape
)

func shapeOf(cell string) int {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(cell, "-+$€£"))
	last, _ := utf8.DecodeRuneInString(cell[strings.LastIndexByte(cell, ' ')+1:])
	switch {
	case unicode.IsDigit(first):
		return digitShape
	case unicode.IsUpper(first) && unicode.IsUpper(last) && strings.Contains(cell, " "):
		return fullNameShape
	case unicode.IsUpper(first):
		return capitalShape
	}
	return otherShape
}

// standsOut reports whether a first cell looks like a name for the cells below it: they are
// nearly all numbers, full names or capitalised, and it is not.
func standsOut(first string, below []string) bool {
	shape, unlike := shapeOf(first), 0
	for _, cell := range below {
		if other := shapeOf(cell); other != otherShape && other != shape && (other != capitalShape || shape == otherShape) {
			unlike++
		}
	}
	return first != "" && shape != digitShape && unlike > 0 && 5*unlike >= 4*len(below)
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
