// Package cli holds what the two programs share: the commands that train, score and answer, with their flags,
// their reading and their printing, and the way from a command line to an exit status.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

// version is set by the linker in a release.
var version string

// Version names this build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return version
}

// Program builds a program's tree of commands, from the root that [App.NewRoot] returns.
type Program func(*App) *cobra.Command

// Main carries out the process's command line, and exits.
func (p Program) Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	os.Exit(p.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run carries out one command line and returns its exit status.
func (p Program) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &App{Stdin: stdin, Stdout: stdout, Stderr: stderr}
	defer a.close()
	root := p(a)
	for _, cmd := range root.Commands() {
		a.markStart(cmd)
	}
	root.SetArgs(append([]string{}, args...))
	cmd, err := root.ExecuteContextC(ctx)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case misused || !a.started:
		a.Notef("%s: %v\nSee `%s --help`.", root.Name(), err, cmd.CommandPath())
		return exitUsage
	case errors.Is(err, context.Canceled):
		a.Notef("%s: interrupted", root.Name())
	default:
		a.Notef("%s: %v", root.Name(), err)
	}
	return exitFailed
}

type usageError struct{ error }

// Usagef returns an error that ends the command with status 2.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// NewRoot returns a program's top command, with the global flags.
func (a *App) NewRoot(name, summary string) *cobra.Command {
	root := &cobra.Command{Use: name, Short: summary, Version: Version(), SilenceErrors: true, SilenceUsage: true}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.PersistentFlags().StringVar(&a.KB, "kb", cmp.Or(os.Getenv("HOPTRAIL_KB"), "hoptrail.kb"), "the knowledge base's `folder`; $HOPTRAIL_KB sets the default")
	root.PersistentFlags().BoolVar(&a.JSON, "json", false, "print results as JSON")
	root.InitDefaultVersionFlag()
	root.InitDefaultHelpFlag()
	return root
}

// markStart makes cmd and those below it note when they start: any error before that is wrong usage.
func (a *App) markStart(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		a.markStart(sub)
	}
	body := cmd.RunE
	if cmd.Run != nil {
		return
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if body == nil {
			return missingSubcommand(cmd)
		}
		a.started = true
		return body(cmd, args)
	}
}

func missingSubcommand(cmd *cobra.Command) error {
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	return Usagef("%s needs one of %q after it", cmd.Name(), names)
}
