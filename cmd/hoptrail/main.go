// Command hoptrail answers questions about a knowledge graph and predicts its missing facts.
//
// The commands that hoptrail-cluster has too are in package cli. Each of the others lives in a file of its own,
// which calls register from an init function.
package main

import (
	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail/internal/cli"
)

var program cli.Program = func(a *cli.App) *cobra.Command { return newRoot(&app{a}) }

func main() { program.Main() }

// app has the methods that only this program needs.
type app struct{ *cli.App }

func init() {
	here := func(build func(*cli.App, cli.Engine) *cobra.Command) func(*app) *cobra.Command {
		return func(a *app) *cobra.Command { return build(a.App, a.Here()) }
	}
	register(here(cli.NewAsk))
	register(here(cli.NewPredict))
	registerUnder("train", here(cli.NewTrainLink))
	registerUnder("train", func(a *app) *cobra.Command { return cli.NewTrainQA(a.App) })
	registerUnder("eval", here(cli.NewEvalLink))
	registerUnder("eval", here(cli.NewEvalQA))
}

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
	root := a.NewRoot("hoptrail", "Answer questions about a knowledge graph, and predict its missing facts, with the trail behind each answer")
	parents := map[string]*cobra.Command{"": root}
	for _, r := range registered {
		if parents[r.parent] == nil {
			parents[r.parent] = &cobra.Command{Use: r.parent, Short: groups[r.parent]}
			root.AddCommand(parents[r.parent])
		}
		parents[r.parent].AddCommand(r.build(a))
	}
	addHelp(root)
	a.addCompletion(root)
	return root
}
