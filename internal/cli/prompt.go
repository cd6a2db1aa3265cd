package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// prompt answers questions typed at a terminal, with line editing and history.
func (k *asker) prompt(ctx context.Context) error {
	if _, err := k.base.AskBatch(ctx, nil, k.options); err != nil {
		return err
	}
	k.Notef("Ask a question. The arrow keys recall earlier ones, and Ctrl-D ends.")
	if examples, _ := k.base.ExampleQuestions(ctx, 1); len(examples) > 0 {
		k.Notef("For example: %s", examples[0])
	}
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{k.Stdin, k.Stderr}, "? ")
	for ctx.Err() == nil {
		line, err := readLine(int(k.Stdin.(*os.File).Fd()), terminal)
		if errors.Is(err, io.EOF) {
			k.Notef("")
			return nil
		}
		if err != nil {
			return err
		}
		if strings.TrimSpace(line) == "" {
			continue
		}
		if err := k.askOne(ctx, line); err != nil {
			k.Notef("%v", err)
		}
	}
	return nil
}

// readLine keeps the terminal raw only while it reads, so that answers print as they do elsewhere.
func readLine(descriptor int, terminal *term.Terminal) (string, error) {
	saved, err := term.MakeRaw(descriptor)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(descriptor, saved) }()
	if width, height, err := term.GetSize(descriptor); err == nil && width > 0 {
		_ = terminal.SetSize(width, height)
	}
	return terminal.ReadLine()
}
