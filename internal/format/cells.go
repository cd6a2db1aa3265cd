package format

import (
	"errors"
	"io"
	"strings"
)

// A row is the cells of one record, without empty ones at its end.
type row struct {
	cells []string
	line  int
	// comment says that it starts with "# ", outside quotes.
	comment bool
}

func (r row) cell(i int) string {
	if i < 0 || i >= len(r.cells) {
		return ""
	}
	return r.cells[i]
}

func (r row) filled() int {
	n := 0
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// A dialect is a way to split lines into cells. encoding/csv does not serve, because in tab- and
// pipe-separated files a quote is most often part of a name.
type dialect struct {
	separator byte
	// quotesAll says that the file puts quotes round cells that do not need them.
	quotesAll bool
	// proseCommas says that a comma followed by a space is text, and that nothing is quoted.
	proseCommas bool
}

// isCSV reports whether quotes always mean what they do in RFC 4180.
func (d dialect) isCSV() bool { return d.separator == ',' || d.separator == ';' }

func (d dialect) String() string {
	return map[byte]string{'\t': "tab", ',': "comma", ';': "semicolon", '|': "pipe", ' ': "space"}[d.separator]
}

var errOpenQuote = errors.New("a quote is not closed")

// split appends the cells of text. If a quote is still open at the end, the error is
// errOpenQuote, and the cells are those with that quote taken for text.
func (d dialect) split(cells []string, text string) (_ []string, err error) {
	if d.separator == ' ' {
		return append(cells, strings.Fields(text)...), nil
	}
	for len(cells) <= MaxColumns {
		end := d.cellEnd(text)
		cell := trim(text[:end])
		if cell != "" && cell[0] == '"' && !d.proseCommas {
			start := strings.IndexByte(text, '"')
			if content, size := d.unquote(text[start:]); size < 0 {
				err = errOpenQuote
			} else if size > 0 {
				cell, end = content, start+size
			}
		}
		if cells = append(cells, cell); end == len(text) {
			break
		}
		text = text[end+1:]
	}
	return cells, err
}

func trim(cell string) string {
	if n := len(cell); n > 0 && cell[0]-'!' < 94 && cell[n-1]-'!' < 94 {
		return cell
	}
	return strings.TrimSpace(cell)
}

func (d dialect) cellEnd(text string) int {
	for from := 0; ; {
		i := strings.IndexByte(text[from:], d.separator)
		if i < 0 {
			return len(text)
		}
		if from += i + 1; !d.proseCommas || !strings.HasPrefix(text[from:], " ") {
			return from - 1
		}
	}
}

// closingQuote returns the offset of the first quote in s that is not doubled, or -1.
func closingQuote(s string) int {
	for at := 0; ; at += 2 {
		i := strings.IndexByte(s[at:], '"')
		if i < 0 {
			return -1
		}
		if at += i; !strings.HasPrefix(s[at:], `""`) {
			return at
		}
	}
}

// unquote reads the quoted cell that text starts with, and returns its size up to the separator.
// The size is 0 if the quotes are part of the cell, and -1 if they do not close.
func (d dialect) unquote(text string) (content string, size int) {
	end := closingQuote(text[1:]) + 1
	if end == 0 {
		return "", -1
	}
	content, rest := text[1:end], strings.TrimLeft(text[end+1:], " ")
	if rest != "" && rest[0] != d.separator || !d.isCSV() && !d.quotesAll && !needsQuotes(content, d.separator) {
		return "", 0
	}
	return strings.ReplaceAll(content, `""`, `"`), len(text) - len(rest)
}

// needsQuotes reports whether a spreadsheet, or an export, would have had a reason to quote content.
func needsQuotes(content string, separator byte) bool {
	return content == "" || strings.ContainsAny(content, "\",\r\n") || strings.IndexByte(content, separator) >= 0 ||
		trim(content) != content || isComment(content) || strings.HasPrefix(content, "\ufeff")
}

func isComment(line string) bool { return line == "#" || strings.HasPrefix(line, "# ") }

// cellReader reads the rows of separated text, without the empty ones.
type cellReader struct {
	*lines
	dialect
	width int // of a usual row
	cells []string
}

// next returns a row whose slice of cells is valid until the next call.
func (c *cellReader) next() (row, error) {
	for {
		text, err := c.lines.next()
		if err != nil {
			return row{}, err
		}
		r := row{line: c.number, comment: isComment(text)}
		if strings.IndexByte(text, 0) >= 0 {
			return row{}, c.badText(r.line)
		}
		c.cells, err = c.split(c.cells[:0], text)
		for joins := 0; err != nil && !r.comment && c.quoteGoesOn(text); joins++ {
			if joins == maxQuotedCells {
				return row{}, c.fail(r.line, "the row has more than the limit of %d cells with line breaks", maxQuotedCells)
			}
			if text, err = c.joinQuoted(text, r.line); err != nil {
				return row{}, err
			}
			c.cells, err = c.split(c.cells[:0], text)
		}
		if len(c.cells) > MaxColumns {
			return row{}, c.fail(r.line, "the row has more than the limit of %d columns", MaxColumns)
		}
		if r.cells = trimEmpty(c.cells); len(r.cells) > 0 {
			return r, nil
		}
	}
}

func trimEmpty(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// quoteGoesOn decides whether an open quote starts a cell of several lines. Outside CSV it does
// not when this line and the next are whole rows as they stand.
func (c *cellReader) quoteGoesOn(text string) bool {
	if c.isCSV() {
		return true
	}
	following := strings.TrimLeft(c.peek(sampleBytes), "\r\n")
	if end := lineEnd(following); end >= 0 {
		following = following[:end]
	}
	whole := func(line string) bool { return strings.Count(line, string(rune(c.separator))) >= c.width-1 }
	return following != "" && (!whole(text) || !whole(following))
}

// maxQuotedCells bounds the cells of one row that span lines, since the row is split anew after each.
const maxQuotedCells = 64

// joinQuoted returns text with the following lines, up to one that has a closing quote.
func (c *cellReader) joinQuoted(text string, start int) (string, error) {
	var joined strings.Builder
	joined.WriteString(text)
	for joined.Len() <= MaxLineBytes {
		joined.WriteByte('\n')
		line, err := c.lines.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return "", err
		}
		joined.WriteString(line)
		if end := closingQuote(line); end >= 0 {
			if rest := strings.TrimLeft(line[end+1:], " "); rest != "" && rest[0] != c.separator {
				break
			}
			return joined.String(), nil
		}
	}
	return "", c.fail(start, `a quote opens here and does not close: close it, or write a quote in a quoted cell as ""`)
}
