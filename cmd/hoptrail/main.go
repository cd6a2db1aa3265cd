// Command hoptrail answers questions about a knowledge graph and predicts its missing facts.
//
// Each command lives in a file of its own, which calls register from an init function.
package main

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

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run carries out one command line and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	defer a.close()
	root := newRoot(a)
	root.SetArgs(append([]string{}, args...))
	cmd, err := root.ExecuteContextC(ctx)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errSilent):
	case misused || !a.started:
		a.notef("hoptrail: %v\nSee `%s --help`.", err, cmd.CommandPath())
		return exitUsage
	case errors.Is(err, context.Canceled):
		a.notef("hoptrail: interrupted")
	default:
		a.notef("hoptrail: %v", err)
	}
	return exitFailed
}

// errSilent ends a command with status 1 when it has already said why.
var errSilent = errors.New("failed")

type usageError struct{ error }

// usagef returns an error that ends the command with status 2.
func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

type registration struct {
	parent string
	build  func(*app) *cobra.Command
}

var registered []registration

// register adds a top-level command.
func register(build func(*app) *cobra.Command) { registerUnder("", build) }

// registerUnder adds a command below one of the groups.
func registerUnder(group string, build func(*app) *cobra.Command) {
	registered = append(registered, registration{group, build})
}

// groups are the commands that only hold others, with their summaries.
var groups = map[string]string{
	"train": "Train a model on the knowledge base",
	"eval":  "Score a model on held-out data",
	"faces": "Manage the photos that people are recognised by",
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:           "hoptrail",
		Short:         "Answer questions about a knowledge graph, and predict its missing facts, with the trail behind each answer",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVar(&a.kb, "kb", cmp.Or(os.Getenv("HOPTRAIL_KB"), "hoptrail.kb"), "the knowledge base's `folder`; $HOPTRAIL_KB sets the default")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print results as JSON")
	root.InitDefaultVersionFlag()
	root.InitDefaultHelpFlag()
	parents := map[string]*cobra.Command{"": root}
	for _, r := range registered {
		if parents[r.parent] == nil {
			parents[r.parent] = &cobra.Command{Use: r.parent, Short: groups[r.parent]}
			root.AddCommand(parents[r.parent])
		}
		parents[r.parent].AddCommand(r.build(a))
	}
	for _, cmd := range root.Commands() {
		a.markStart(cmd)
	}
	addHelp(root)
	a.addCompletion(root)
	return root
}

// markStart makes cmd and those below it note when they start: any error before that is wrong usage.
func (a *app) markStart(cmd *cobra.Command) {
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
	return usagef("%s needs one of %q after it", cmd.Name(), names)
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return version
}
