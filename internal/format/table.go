package format

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/hoptrail/hoptrail/internal/text"
)

const (
	sampleRows   = 200
	maxTitleRows = 20
)

// table is a source of rows whose first ones can be studied before any is consumed.
type table struct {
	*source
	dialect dialect // zero unless it is separated text
	width   int     // of a usual row
	header  []string
	sample  []row
	faults  []error // among the rows of the sample; they come out before it
	ended   error   // what cut the sample short
	read    func() (row, error)
	notes   []string
}

// takeSample reads ahead. A fault that ends the file is reported only once the rows before it have been.
func (t *table) takeSample() {
	for size := 0; len(t.sample)+len(t.faults) < sampleRows && size < MaxLineBytes; {
		r, err := t.read()
		switch {
		case err == nil:
			r.cells = slices.Clone(r.cells)
			t.sample = append(t.sample, r)
			for _, cell := range r.cells {
				size += len(cell)
			}
		case skippable(err):
			t.faults = append(t.faults, err)
		default:
			t.ended = err
			return
		}
	}
}

// next returns the next row that is neither a comment nor the header again, or io.EOF.
func (t *table) next() (r row, err error) {
	for {
		switch {
		case len(t.faults) > 0:
			err, t.faults = t.faults[0], t.faults[1:]
		case len(t.sample) > 0:
			r, t.sample = t.sample[0], t.sample[1:]
		case t.ended != nil:
			err = t.ended
		default:
			r, err = t.read()
		}
		if err != nil {
			return row{}, err
		}
		if r.comment || strings.HasPrefix(r.cell(0), "#") && len(r.cells) == 1 {
			t.notef("line %d is taken for a comment: %s", r.line, excerpt(strings.Join(r.cells, " ")))
		} else if t.dialect.separator == 0 || !slices.Equal(r.cells, t.header) {
			return r, nil
		}
	}
}

const maxNotes = 10

func (t *table) notef(format string, args ...any) {
	if len(t.notes) < maxNotes {
		t.notes = append(t.notes, fmt.Sprintf(format, args...))
	}
}

// tableShape is what a reader expects of separated text.
type tableShape struct {
	separator   byte // 0 to choose among separators
	separators  string
	minWidth    int
	proseCommas bool
	isHeader    func(cells []string) bool
}

func openTable(l *lines, shape tableShape) (*table, error) {
	sample := l.sampleLines(sampleRows)
	if len(sample) > 0 { // Excel's way to name the separator
		if named, ok := strings.CutPrefix(strings.ToLower(strings.Trim(sample[0], `" `)), "sep="); ok && len(named) == 1 {
			shape.separator, sample = named[0], sample[1:]
			_, _ = l.next()
		}
	}
	cells := &cellReader{lines: l}
	var width int
	cells.dialect, width = shape.chooseDialect(sample)
	cells.width = max(width, shape.minWidth)
	t := &table{source: l.source, dialect: cells.dialect, width: width, read: cells.next}
	t.takeSample()
	if t.ended != nil && !errors.Is(t.ended, io.EOF) && len(t.sample) < maxTitleRows {
		return nil, t.ended
	}
	return t, nil
}

// chooseDialect picks the separator that gives a known header or else the most even rows.
func (s tableShape) chooseDialect(sample []string) (best dialect, bestWidth int) {
	separators := s.separators
	if s.separator != 0 {
		separators = string([]byte{s.separator})
	}
	bestScore := -1.0
	for _, separator := range []byte(separators) {
		d := dialect{separator: separator, proseCommas: s.proseCommas && separator == ','}
		d.quotesAll = quotesAll(sample, separator)
		if width, score := s.score(d, sample); score > bestScore {
			best, bestWidth, bestScore = d, width, score
		}
	}
	return best, bestWidth
}

// score returns the commonest width of the sample's rows, and how well d suits them.
func (s tableShape) score(d dialect, sample []string) (width int, score float64) {
	counts, rows, header := map[int]int{}, 0, 0.0
	for i, line := range sample {
		cells, _ := d.split(nil, line)
		if i < maxTitleRows && len(cells) > 1 && d.separator != ' ' && s.isHeader(cells) {
			header = 2
		}
		if isComment(line) {
			continue
		}
		rows++
		if n := len(cells); n > 1 {
			if counts[n]++; counts[n] > counts[width] || counts[n] == counts[width] && width != s.minWidth && n >= s.minWidth {
				width = n
			}
		}
	}
	even := float64(counts[width]) / float64(max(1, rows))
	switch {
	case width == 0, d.separator == ' ' && (even < 1 || width != s.minWidth):
		return width, 0
	case d.separator == ' ':
		return width, 0.01
	case d.separator == '\t' && (even >= 0.5 || width >= s.minWidth && rows < maxTitleRows): // names hold commas, hardly ever tabs
		return width, header + 1 + even
	case width < s.minWidth:
		return width, header + even/4
	}
	return width, header + even
}

// quotesAll reports whether every line of several cells starts with a quoted one.
func quotesAll(sample []string, separator byte) bool {
	quoted, plain := 0, 0
	for _, line := range sample {
		switch {
		case line[0] == '"' && strings.Contains(line, string([]byte{'"', separator})):
			quoted++
		case strings.IndexByte(strings.Trim(line, string([]byte{separator})), separator) >= 0 && !isComment(line):
			plain++
		}
	}
	return quoted > 4*plain
}

// findHeader takes the first row that isHeader accepts for the header, if only titles stand above it.
func (t *table) findHeader(isHeader func([]string) bool) bool {
	full := false // a row above is as full as one of data
	for i, r := range t.sample[:min(len(t.sample), maxTitleRows)] {
		setOff := i > 0 && t.sample[0].filled() == 1 && r.line > t.sample[i-1].line+1
		if isHeader(r.cells) && (!full || setOff) && (!r.comment || len(r.cells) == t.width) {
			t.dropTitles(i)
			t.takeHeader()
			return true
		}
		full = full || !r.comment && r.filled() >= min(t.width, 3)
	}
	return false
}

func (t *table) takeHeader() { t.header, t.sample = t.sample[0].cells, t.sample[1:] }

func (t *table) dropTitles(n int) {
	for _, r := range t.sample[:n] {
		t.notef("line %d is taken for a title: %s", r.line, excerpt(strings.Join(r.cells, " ")))
	}
	t.sample = t.sample[n:]
}

// titles returns how many rows at the top are comments or have a single cell.
func (t *table) titles() int {
	n := slices.IndexFunc(t.sample, func(r row) bool { return !r.comment && r.filled() > 1 })
	if n < 0 || n > maxTitleRows {
		return 0
	}
	return n
}

// dropSetOffTitles drops titles above a table with no header if an empty row sets them off.
// Otherwise one cannot be told from a broken first row.
func (t *table) dropSetOffTitles() {
	if n := t.titles(); n > 0 && t.sample[n].line > t.sample[n-1].line+1 {
		t.dropTitles(n)
	}
}

// body returns the rows of the sample that have several cells.
func (t *table) body() []row {
	return slices.DeleteFunc(slices.Clone(t.sample), func(r row) bool { return r.comment || r.filled() < 2 })
}

// margin returns the number of empty columns at the left.
func (t *table) margin() int {
	margin := -1
	for _, r := range t.body() {
		if first := slices.IndexFunc(r.cells, func(c string) bool { return c != "" }); margin < 0 || first < margin {
			margin = first
		}
	}
	return max(margin, 0)
}

// columnKey is a column's name without case, accents, spaces and punctuation.
func columnKey(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text.Fold(name))
}

// columnKeys are the keys of a header's columns.
type columnKeys []string

func keysOf(header []string) columnKeys {
	keys := make(columnKeys, len(header))
	for i, name := range header {
		keys[i] = columnKey(name)
	}
	return keys
}

// find returns the column with the earliest of the space-separated names, or -1.
func (k columnKeys) find(names string) int {
	for name := range strings.FieldsSeq(names) {
		if i := slices.Index(k, name); i >= 0 {
			return i
		}
	}
	return -1
}

func oneOf(key, names string) bool { return columnKeys{key}.find(names) == 0 }
