package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"unicode"

	"github.com/hoptrail/hoptrail"
)

// App is what every command shares: the global flags and the standard streams.
type App struct {
	KB             string
	JSON           bool
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	started        bool
	opened         []*hoptrail.KB
}

// Open opens the knowledge base that --kb names. It is closed when the command ends.
func (a *App) Open() (*hoptrail.KB, error) {
	kb, err := hoptrail.Open(a.KB)
	if err == nil {
		a.opened = append(a.opened, kb)
	}
	return kb, err
}

func (a *App) close() {
	for _, kb := range a.opened {
		_ = kb.Close()
	}
}

// PrintJSON writes v to standard output on one line.
func (a *App) PrintJSON(v any) error {
	encoder := json.NewEncoder(a.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// Printf writes a line of results to standard output, with control characters made harmless.
func (a *App) Printf(format string, args ...any) {
	fmt.Fprintln(a.Stdout, printable(fmt.Sprintf(format, args...)))
}

// Notef is Printf for standard error.
func (a *App) Notef(format string, args ...any) {
	fmt.Fprintln(a.Stderr, printable(fmt.Sprintf(format, args...)))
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

// Count writes a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "y"); ok {
		noun = stem + "ie"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Logger writes a service's log to standard error.
func (a *App) Logger(level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if a.JSON {
		return slog.New(slog.NewJSONHandler(a.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(a.Stderr, options))
}
