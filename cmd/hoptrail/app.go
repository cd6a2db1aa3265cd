package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/hoptrail/hoptrail"
)

// app is what every command shares: the global flags and the standard streams.
type app struct {
	kb             string
	json           bool
	stdin          io.Reader
	stdout, stderr io.Writer
	started        bool
	opened         []*hoptrail.KB
}

// open opens the knowledge base that --kb names. It is closed when the command ends.
func (a *app) open() (*hoptrail.KB, error) {
	kb, err := hoptrail.Open(a.kb)
	if err == nil {
		a.opened = append(a.opened, kb)
	}
	return kb, err
}

func (a *app) close() {
	for _, kb := range a.opened {
		_ = kb.Close()
	}
}

// printJSON writes v to standard output on one line.
func (a *app) printJSON(v any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// printf writes a line of results to standard output, with control characters made harmless.
func (a *app) printf(format string, args ...any) {
	fmt.Fprintln(a.stdout, printable(fmt.Sprintf(format, args...)))
}

// notef is printf for standard error.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintln(a.stderr, printable(fmt.Sprintf(format, args...)))
}

// printable escapes the characters by which text from a file could command a terminal or reorder
// what it shows. Line feeds and tabs stay.
func printable(s string) string {
	var safe strings.Builder
	for _, r := range s {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
