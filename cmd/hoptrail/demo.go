package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/cli"
	"github.com/hoptrail/hoptrail/internal/demo"
	"github.com/hoptrail/hoptrail/internal/format"
)

func init() { register(newDemo) }

func newDemo(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Train on a built-in graph of Greek myths, and show some answers",
		Long: `Train on a built-in graph of Greek myths, and show some answers.

It leaves a knowledge base to try the other commands on. It never changes one that holds other facts.`,
		Example: "  hoptrail demo\n  hoptrail demo --serve\n  hoptrail ask \"Who taught the killer of Hector?\"",
		Args:    cobra.NoArgs,
	}
	serve := cmd.Flags().Bool("serve", false, "serve the page afterwards, in place of printing answers")
	settings := serveFlags(cmd, cli.IsTerminal(a.Stdout))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *serve {
			settings.level = slog.LevelWarn
			return a.serve(cmd.Context(), settings, func() error {
				_, err := a.trainDemo(cmd.Context())
				return err
			})
		}
		kb, err := a.trainDemo(cmd.Context())
		if err != nil {
			return err
		}
		return a.showDemo(cmd.Context(), kb)
	}
	return cmd
}

// holdsOtherFacts reports whether the knowledge base exists and is not the demo's own.
func (a *app) holdsOtherFacts(ctx context.Context) (bool, error) {
	kb, err := hoptrail.Open(a.KB)
	if errors.Is(err, hoptrail.ErrNoKB) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer kb.Close()
	var stored strings.Builder
	err = kb.Export(ctx, &stored, hoptrail.ExportTSV)
	sorted := func(facts string) []string { return slices.Sorted(strings.Lines(facts)) }
	return stored.Len() != len(demo.Facts) || !slices.Equal(sorted(stored.String()), sorted(demo.Facts)), err
}

func (a *app) trainDemo(ctx context.Context) (*hoptrail.KB, error) {
	if other, err := a.holdsOtherFacts(ctx); other || err != nil {
		return nil, cmp.Or(err, fmt.Errorf("%s holds other facts: name a new folder for the demo with --kb", a.KB))
	}
	var options hoptrail.ImportOptions
	options.Stdin = strings.NewReader(demo.Facts)
	change, err := hoptrail.Import(ctx, a.KB, []string{format.Stdin}, options)
	if err != nil {
		return nil, err
	}
	questions, err := hoptrail.ReadQuestions([]string{format.Stdin}, hoptrail.QuestionOptions{Input: format.Input{Stdin: strings.NewReader(demo.Questions)}})
	if err != nil {
		return nil, err
	}
	kb, err := a.Open()
	if err != nil {
		return nil, err
	}
	a.Notef("Training on %d facts about %d figures, places and things of Greek myth.", change.Facts, change.Entities)
	show, finish := a.TrainingDisplay()
	defer finish()
	if _, err := kb.TrainQA(ctx, hoptrail.QAOptions{TrainOptions: hoptrail.TrainOptions{Steps: 5000, Seed: 1, Progress: show}, Questions: questions}); err != nil {
		return nil, err
	}
	_, err = kb.TrainLink(ctx, hoptrail.LinkOptions{TrainOptions: hoptrail.TrainOptions{Budget: 4 * time.Second, Seed: 1, Progress: show}})
	return kb, err
}

func (a *app) showDemo(ctx context.Context, kb *hoptrail.KB) error {
	type asked struct {
		Question string `json:"question"`
		hoptrail.Result
	}
	var shown struct {
		KB         string              `json:"kb"`
		Questions  []asked             `json:"questions"`
		Prediction hoptrail.Prediction `json:"prediction"`
	}
	for _, question := range demo.Shown {
		result, err := kb.Ask(ctx, hoptrail.Question{Text: question}, hoptrail.AskOptions{Trails: 1})
		if err != nil {
			return err
		}
		shown.Questions = append(shown.Questions, asked{question, result})
	}
	query := hoptrail.LinkQuery{Head: demo.Head, Relation: demo.Relation}
	prediction, err := kb.Predict(ctx, query, hoptrail.PredictOptions{Top: 1})
	if err != nil {
		return err
	}
	if shown.KB, shown.Prediction = a.KB, prediction; a.JSON {
		return a.PrintJSON(shown)
	}
	for _, q := range shown.Questions {
		a.PrintAsked(q.Question, q.Result, 0)
	}
	a.Printf("The graph lacks this fact, so it is predicted:")
	a.PrintPrediction(query, prediction)
	a.Printf("\nNow ask your own:\n    hoptrail ask --kb %s \"Who taught the killer of Hector?\"", a.KB)
	return nil
}
