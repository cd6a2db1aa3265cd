package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail/internal/cli"
)

const servedKB = "../../testdata/v1.kb"

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	word := regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s lacks a summary or an example", cmd.CommandPath())
		}
		for _, line := range regexp.MustCompile(`hoptrail ([^>|#)\n]*)`).FindAllStringSubmatch(cmd.Example, -1) {
			found, args, err := program(&cli.App{}).Find(word.FindAllString(line[1], -1))
			if err == nil {
				err = found.ParseFlags(args)
			}
			if err != nil {
				t.Errorf("%s: %v", line[0], err)
			}
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(program(&cli.App{}))
}

func TestCompletion(t *testing.T) {
	t.Setenv("HOPTRAIL_KB", servedKB)
	for line, want := range map[string]string{
		"completion bash":                    "__start_hoptrail",
		"completion zsh":                     "#compdef hoptrail",
		"completion fish":                    "complete -c hoptrail",
		"completion powershell":              "Register-ArgumentCompleter",
		"__complete ser":                     "serve\t",
		"__complete predict --head zo":       "Zoë Quill\n:4",
		"__complete predict --tail land":     "land2\n",
		"__complete predict --relation citi": "citizen_of\n:4",
		"__complete ask --topic town":        "town5\n",
		"__complete train qa --preset p":     "paper\n",
		"__complete train link --preset p":   "paper\n",
		"__complete export --format n":       "nt\n",
		"__complete fetch u":                 "umls\n",
		"__complete stats --kb x":            ":16\n",
	} {
		var out, notes strings.Builder
		if status := program.Run(t.Context(), strings.Fields(line), nil, &out, &notes); status != 0 || !strings.Contains(out.String(), want) {
			t.Errorf("%s: status %d, want %q in %.200q", line, status, want, out.String())
		}
	}
}

func TestCompletionKeepsBackShellSyntax(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOPTRAIL_KB", dir)
	runOn(t, dir, "ab $HOME\tr\tab plain\n", "import", "-")
	var out, notes strings.Builder
	program.Run(t.Context(), []string{"__complete", "predict", "--head", "ab"}, nil, &out, &notes)
	if out.String() != "ab plain\n:4\n" {
		t.Errorf("offered %q", out.String())
	}
}

func TestOutputHasNoColour(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	for _, line := range []string{"--help", "--version", "stats", "ask where was person1 born?", "predict --head person23 --relation citizen_of", "nonsense"} {
		if _, stdout, stderr := runOn(t, servedKB, "", strings.Fields(line)...); stdout+stderr == "" || strings.Contains(stdout+stderr, "\x1b") {
			t.Errorf("%s printed %q", line, stdout+stderr)
		}
	}
}
