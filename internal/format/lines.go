package format

import (
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

var errBadText = errors.New("this is not valid text: save the file as UTF-8, or name its encoding, as in --encoding windows-1252 or --encoding utf-16le")

// lines splits text at LF, CRLF and CR. Its strings stay valid.
type lines struct {
	*source
	text    io.Reader
	decoded bool   // from an encoding whose decoder puts U+FFFD for what it cannot read
	pending string // read, but not yet returned
	err     error  // why there is no more to read
	number  int    // of the line last returned
	ending  string // of that line
	scratch []byte
}

// fill reads at least one byte more. A long line doubles what is asked for, so that its cost is linear.
func (l *lines) fill() {
	const chunk = 4096
	want := 1
	if len(l.pending) > chunk {
		want = len(l.pending)
	}
	l.scratch = slices.Grow(l.scratch[:0], want+chunk)[:want+chunk]
	got := 0
	for got < want && l.err == nil {
		var n int
		n, l.err = l.text.Read(l.scratch[got:])
		got += n
	}
	if got > 0 {
		l.pending += string(l.scratch[:got])
	}
}

// peek returns the text to come: at least n bytes of it, unless it ends sooner.
func (l *lines) peek(n int) string {
	for len(l.pending) < n && l.err == nil {
		l.fill()
	}
	return l.pending
}

// lineEnd returns where the first line of s ends, or -1.
func lineEnd(s string) int {
	const window = 1024 // so that a file of CRs is not searched to its end for each line
	for at := 0; at < len(s); at += window {
		part := s[at:min(len(s), at+window)]
		lf := strings.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := strings.IndexByte(part, '\r'); cr >= 0 {
			return at + cr
		}
		if lf >= 0 {
			return at + lf
		}
	}
	return -1
}

// next returns the next line, or io.EOF. After a skippable error it can be called again.
func (l *lines) next() (string, error) {
	end := lineEnd(l.pending)
	for l.err == nil && len(l.pending) <= MaxLineBytes+1 && (end < 0 || end == len(l.pending)-1 && l.pending[end] == '\r') {
		l.fill()
		end = lineEnd(l.pending)
	}
	l.ending = ""
	switch {
	case end > MaxLineBytes, end < 0 && len(l.pending) > MaxLineBytes:
		return "", l.fail(l.number+1, "the line is longer than the limit of %d MiB", MaxLineBytes>>20)
	case end < 0 && !errors.Is(l.err, io.EOF):
		return "", l.wrap(l.err)
	case l.pending == "":
		return "", io.EOF
	case end < 0:
		end = len(l.pending)
	case strings.HasPrefix(l.pending[end:], "\r\n"):
		l.ending = "\r\n"
	default:
		l.ending = l.pending[end : end+1]
	}
	line := l.pending[:end]
	l.pending = l.pending[end+len(l.ending):]
	l.number++
	if l.invalidAt(line) >= 0 {
		return "", l.badText(l.number)
	}
	return strings.TrimPrefix(line, "\ufeff"), nil // files that were joined have a mark at each seam
}

// invalidAt returns the offset of the first byte of s that is not text, or -1.
func (l *lines) invalidAt(s string) int {
	if l.decoded {
		return strings.IndexRune(s, utf8.RuneError)
	}
	if utf8.ValidString(s) {
		return -1
	}
	for i, r := range s {
		if r == utf8.RuneError && !strings.HasPrefix(s[i:], "\ufffd") {
			return i
		}
	}
	return -1
}

// badText is not skippable: skipping would drop every row with an accent from a file in another encoding.
func (l *lines) badText(line int) error {
	return l.fail(line, "%w", errBadText)
}

// document returns all the rest of the text.
func (l *lines) document() (string, error) {
	text := l.peek(MaxDocumentBytes + 1)
	switch {
	case len(text) > MaxDocumentBytes:
		return "", l.fail(0, "one JSON value may have %d MiB at most: save it as JSON Lines", MaxDocumentBytes>>20)
	case !errors.Is(l.err, io.EOF):
		return "", l.wrap(l.err)
	}
	if at := l.invalidAt(text); at >= 0 {
		return "", l.badText(1 + strings.Count(text[:at], "\n"))
	}
	return text, nil
}

// sampleBytes is how much of a file's start decides how it is read.
const sampleBytes = 1 << 17

// sampleLines returns up to n whole lines from the start, without blank ones, and does not consume them.
func (l *lines) sampleLines(n int) []string {
	text := l.peek(sampleBytes)
	var sample []string
	for text != "" && len(sample) < n {
		end := lineEnd(text)
		if end < 0 {
			if l.err == nil && len(sample) > 0 {
				break
			}
			end = len(text)
		}
		if strings.TrimSpace(text[:end]) != "" {
			sample = append(sample, text[:end])
		}
		text = text[min(end+1, len(text)):]
	}
	return sample
}
