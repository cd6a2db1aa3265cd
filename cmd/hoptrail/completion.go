package main

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
)

// addCompletion teaches the shell the values of flags and arguments. Others complete as file names.
func (a *app) addCompletion(root *cobra.Command) {
	words := func(list string) cobra.CompletionFunc {
		return cobra.FixedCompletions(strings.Fields(list), cobra.ShellCompDirectiveNoFileComp)
	}
	entities, presets := a.completeFromKB(entityNames), words(hoptrail.PresetDefault+" "+hoptrail.PresetPaper)
	var sets string
	for _, set := range hoptrail.DataSets() {
		sets += set.Name + " "
	}
	_ = root.MarkPersistentFlagDirname("kb")
	for _, c := range []struct {
		command, flag string // no flag stands for the arguments
		complete      cobra.CompletionFunc
	}{
		{"ask", "", cobra.NoFileCompletions},
		{"ask", "topic", entities},
		{"predict", "head", entities},
		{"predict", "tail", entities},
		{"predict", "relation", a.completeFromKB(relationNames)},
		{"faces remove", "", entities},
		{"fetch", "", words(sets)},
		{"export", "format", words("tsv nt jsonl labels")},
		{"train qa", "preset", presets},
		{"train link", "preset", presets},
		{"serve", "log-level", words("debug info warn error")},
	} {
		if cmd, _, _ := root.Find(strings.Fields(c.command)); c.flag == "" {
			cmd.ValidArgsFunction = c.complete
		} else {
			_ = cmd.RegisterFlagCompletionFunc(c.flag, c.complete)
		}
	}
}

// completeFromKB offers the names that start with what is typed. It keeps back any that a shell might act on.
func (a *app) completeFromKB(find func(context.Context, *hoptrail.KB, string) []string) cobra.CompletionFunc {
	special := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune(" _-./:,", r)
	}
	return func(cmd *cobra.Command, _ []string, typed string) (names []string, _ cobra.ShellCompDirective) {
		if kb, err := a.Open(); err == nil {
			names = slices.DeleteFunc(find(cmd.Context(), kb, typed), func(name string) bool {
				return !strings.HasPrefix(strings.ToLower(name), strings.ToLower(typed)) || strings.ContainsFunc(name, special)
			})
		}
		return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
	}
}

func entityNames(ctx context.Context, kb *hoptrail.KB, typed string) (names []string) {
	matches, _ := kb.Search(ctx, typed, 100)
	for _, match := range matches {
		names = append(names, match.Label, match.ID)
	}
	return names
}

func relationNames(ctx context.Context, kb *hoptrail.KB, _ string) (names []string) {
	schema, _ := kb.Schema(ctx)
	for _, relation := range schema.Relations {
		names = append(names, relation.Label, relation.ID)
	}
	return names
}
