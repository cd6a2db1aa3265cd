package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// sections arrange the top-level commands in the help. The rest come last.
var sections = []struct{ title, commands string }{
	{"Build a knowledge base:", "demo import remove faces train eval"},
	{"Use it:", "ask predict serve mcp"},
	{"Look inside:", "stats export vectors"},
}

// examples serve the commands that have none of their own.
var examples = map[string][]string{
	"hoptrail":                {"demo --serve", "import facts.csv", "train qa", `ask "Where was the father of Ada Lovelace born?"`},
	"hoptrail remove":         {"remove wrong-facts.tsv"},
	"hoptrail export":         {"export > facts.tsv", "export --format nt > graph.nt"},
	"hoptrail stats":          {"stats", "stats --kb films.kb --json"},
	"hoptrail fetch":          {"fetch", "fetch faces"},
	"hoptrail faces list":     {"faces list --json"},
	"hoptrail faces remove":   {`faces remove "Ada Lovelace"`, "faces remove --all"},
	"hoptrail faces identify": {"faces identify photo.jpg"},
}

func addHelp(root *cobra.Command) {
	addExamples(root)
	for _, section := range sections {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title})
		for _, cmd := range root.Commands() {
			if slices.Contains(strings.Fields(section.commands), cmd.Name()) {
				cmd.GroupID = section.title
			}
		}
	}
}

// addExamples gives a command that only holds others the first example of each.
func addExamples(cmd *cobra.Command) {
	var firsts []string
	for _, sub := range cmd.Commands() {
		addExamples(sub)
		first, _, _ := strings.Cut(sub.Example, "\n")
		firsts = append(firsts, first)
	}
	switch own := examples[cmd.CommandPath()]; {
	case cmd.Example != "":
	case own != nil:
		cmd.Example = "  hoptrail " + strings.Join(own, "\n  hoptrail ")
	default:
		cmd.Example = strings.Join(firsts, "\n")
	}
}
