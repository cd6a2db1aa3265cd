package format

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// lexer reads the terminals that N-Triples and Turtle share from the rest of one line.
type lexer struct{ rest string }

func (x *lexer) skipSpace() {
	for x.rest != "" && (x.rest[0] == ' ' || x.rest[0] == '\t') {
		x.rest = x.rest[1:]
	}
	if x.rest != "" && x.rest[0] == '#' {
		x.rest = ""
	}
}

func (x *lexer) take(prefix string) (ok bool) {
	x.rest, ok = strings.CutPrefix(x.rest, prefix)
	return ok
}

func (x *lexer) advance(n int) string {
	taken := x.rest[:n]
	x.rest = x.rest[n:]
	return taken
}

func (x *lexer) expected(what string) error {
	if x.rest == "" {
		return fmt.Errorf("expected %s, and found the end", what)
	}
	return fmt.Errorf("expected %s, and found %s", what, excerpt(x.rest))
}

var notInIRI = func() (table [256]bool) {
	for c := range table {
		table[c] = c <= ' ' || strings.IndexByte("<>\"{}|^`\\", byte(c)) >= 0
	}
	return table
}()

// iriEnd returns the offset of the first byte of s that no IRI may hold, or len(s).
func iriEnd(s string) int {
	for i := range len(s) {
		if notInIRI[s[i]] {
			return i
		}
	}
	return len(s)
}

// iriRef reads an IRI after its "<".
func (x *lexer) iriRef() (string, error) {
	value := x.advance(iriEnd(x.rest))
	if x.take(">") {
		return value, nil
	}
	unescaped := []byte(value)
	for strings.HasPrefix(x.rest, `\u`) || strings.HasPrefix(x.rest, `\U`) {
		r, err := x.escape()
		if err != nil {
			return "", err
		}
		if r < utf8.RuneSelf && notInIRI[r] {
			return "", fmt.Errorf("an IRI cannot hold %q: percent-encode it", r)
		}
		unescaped = append(utf8.AppendRune(unescaped, r), x.advance(iriEnd(x.rest))...)
	}
	if !x.take(">") {
		return "", x.expected("> to end the IRI " + excerpt(value) + " (percent-encode spaces and quotes)")
	}
	return string(unescaped), nil
}

// escape reads a backslash and what follows it.
func (x *lexer) escape() (rune, error) {
	if len(x.rest) > 1 {
		if i := strings.IndexByte(`tbnrf"'\`, x.rest[1]); i >= 0 {
			x.advance(2)
			return rune("\t\b\n\r\f\"'\\"[i]), nil
		}
		size := 6
		if x.rest[1] == 'U' {
			size = 10
		}
		if x.rest[1]|0x20 == 'u' && len(x.rest) >= size {
			if code, err := strconv.ParseUint(x.rest[2:size], 16, 31); err == nil && utf8.ValidRune(rune(code)) {
				x.advance(size)
				return rune(code), nil
			}
		}
	}
	return 0, x.expected(`an escape such as \n, \\ or \u00e9`)
}

var errOpenString = errors.New("a string is not closed on its line")

// stringPart appends the text up to the closing quote. At the end of the line it returns errOpenString.
func (x *lexer) stringPart(dst []byte, quote string) ([]byte, error) {
	for !x.take(quote) {
		switch {
		case x.rest == "":
			return dst, errOpenString
		case x.rest[0] == '\\':
			r, err := x.escape()
			if err != nil {
				return nil, err
			}
			dst = utf8.AppendRune(dst, r)
		default:
			dst = append(dst, x.advance(1)...)
		}
	}
	return dst, nil
}

// shortString reads a string after its opening quote.
func (x *lexer) shortString(quote string) (string, error) {
	if end := strings.Index(x.rest, quote); end >= 0 && strings.IndexByte(x.rest[:end], '\\') < 0 {
		return x.advance(end + 1)[:end], nil
	}
	value, err := x.stringPart(nil, quote)
	return string(value), err
}

// language reads a language tag after its "@".
func (x *lexer) language() (string, error) {
	end, subtag := 0, false
	for ; end < len(x.rest); end++ {
		c := x.rest[end]
		if c == '-' && end > 0 && end+1 < len(x.rest) && (isLetter(x.rest[end+1]) || isDigit(x.rest[end+1])) {
			subtag = true
		} else if !isLetter(c) && (!subtag || !isDigit(c)) {
			break
		}
	}
	if end == 0 {
		return "", x.expected("a language tag")
	}
	return x.advance(end), nil
}

// nameLetters is PN_CHARS_BASE outside ASCII.
var nameLetters = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0xC0, Hi: 0xD6, Stride: 1}, {Lo: 0xD8, Hi: 0xF6, Stride: 1}, {Lo: 0xF8, Hi: 0x2FF, Stride: 1},
		{Lo: 0x370, Hi: 0x37D, Stride: 1}, {Lo: 0x37F, Hi: 0x1FFF, Stride: 1}, {Lo: 0x200C, Hi: 0x200D, Stride: 1},
		{Lo: 0x2070, Hi: 0x218F, Stride: 1}, {Lo: 0x2C00, Hi: 0x2FEF, Stride: 1}, {Lo: 0x3001, Hi: 0xD7FF, Stride: 1},
		{Lo: 0xF900, Hi: 0xFDCF, Stride: 1}, {Lo: 0xFDF0, Hi: 0xFFFD, Stride: 1},
	},
	R32: []unicode.Range32{{Lo: 0x10000, Hi: 0xEFFFF, Stride: 1}},
}

func isNameLetter(r rune) bool {
	if r < utf8.RuneSelf {
		return isLetter(byte(r))
	}
	return unicode.Is(nameLetters, r)
}

func startsLabel(r rune) bool { return isNameLetter(r) || r == '_' || r >= '0' && r <= '9' }

func continuesName(r rune) bool {
	return startsLabel(r) || r == '-' || r == 0xB7 || r >= 0x300 && r <= 0x36F || r == 0x203F || r == 0x2040
}

// dottedName reads a name that may hold dots but not end in one. It is empty if starts refuses the first character.
func (x *lexer) dottedName(starts func(rune) bool) string {
	end := 0
	for i, r := range x.rest {
		if i == 0 && !starts(r) || r != '.' && !continuesName(r) {
			break
		}
		if r != '.' {
			end = i + utf8.RuneLen(r)
		}
	}
	return x.advance(end)
}

// blankLabel reads a blank node after its "_:".
func (x *lexer) blankLabel() (term, error) {
	label := x.dottedName(startsLabel)
	if label == "" {
		return term{}, x.expected("the label of a blank node")
	}
	return labelledBlank(label), nil
}
