package format

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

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
	if len(rest) == 0 || slices.ContainsFunc(first.cells, isNumeric) && len(first.cells)-left <= 3 {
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
	named, oneRowEach := keys.find(idNames+" "+nameNames), distinct(column(rest, left))
	if !threeWide {
		wide := len(first.cells) - left
		likely := contrasts > 0 || oneRowEach && (wide > 4 || wide == 4 && mostly(column(rest, left+1), isProperName))
		return named >= 0 || likely && !slices.ContainsFunc(first.cells, isNumeric), nil
	}
	if named == left || !oneRowEach || chained(body, left) {
		return named == left, nil
	}
	return t.threeColumnsAreProperties(first, rest, left)
}

// threeColumnsAreProperties decides between facts and a table of two properties, where each row
// has a head of its own. Relations are not numbers, and seldom names.
func (t *table) threeColumnsAreProperties(first row, rest []row, left int) (bool, error) {
	middle, least := column(rest, left+1), 3
	if t.dialect.isCSV() {
		least = 2
	}
	switch {
	case t.dialect.isCSV() && mostly(middle, isNumeric),
		t.dialect.isCSV() && len(rest) > least && mostly(middle, isFullName) && !isFullName(first.cell(left+1)) && distinct(middle):
		return true, nil
	case len(rest) >= least && (mostly(middle, isProperName) || mostly(middle, isNumeric)),
		t.dialect.isCSV() && len(rest) > least && mostly(column(rest, left+2), isNumeric):
		return false, t.fail(first.line, "this row could be a fact or a header: use --format triples if every row is a fact, or --format table if each row below it is an entity")
	}
	return false, nil
}

// chained reports whether some row's tail is another's head, as in any graph.
func chained(rows []row, left int) bool {
	heads := column(rows, left)
	return slices.ContainsFunc(rows, func(r row) bool {
		tail := r.cell(left + 2)
		return tail != r.cell(left) && !isDigits(tail) && slices.Contains(heads, tail)
	})
}

// mostly reports whether four in five cells or more pass the test.
func mostly(cells []string, test func(string) bool) bool {
	return len(cells) > 0 && 5*len(slices.DeleteFunc(slices.Clone(cells), test)) <= len(cells)
}

func isNumeric(cell string) bool  { return shapeOf(cell) == digitShape }
func isFullName(cell string) bool { return shapeOf(cell) == fullNameShape }

// isProperName accepts "Paris" and "Le Havre", but not P19, WORKS_AT or BornIn.
func isProperName(cell string) bool {
	word, _, _ := strings.Cut(cell, " ")
	first, size := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first) && size < len(word) && !strings.ContainsFunc(word[size:], func(r rune) bool { return !unicode.IsLower(r) && r != '.' })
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
