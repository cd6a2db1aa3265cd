package cli

import (
	"context"

	"github.com/hoptrail/hoptrail"
)

// Engine does the long part of a command, once its flags are checked and its files read, and prints the outcome.
type Engine interface {
	TrainLink(context.Context, *hoptrail.KB, hoptrail.LinkOptions) error
	EvalLink(context.Context, *hoptrail.KB, []hoptrail.Fact, hoptrail.EvalLinkOptions) error
	EvalQA(context.Context, *hoptrail.KB, []hoptrail.Question, hoptrail.AskOptions) error
	Predict(context.Context, *hoptrail.KB, Batch[QueryLine], hoptrail.PredictOptions) error
	Ask(context.Context, *hoptrail.KB, Batch[QuestionLine], hoptrail.AskOptions) error
}

// Here returns the engine that works on this machine.
func (a *App) Here() Engine { return here{a} }

type here struct{ *App }

func (h here) TrainLink(ctx context.Context, kb *hoptrail.KB, o hoptrail.LinkOptions) error {
	return h.trainHere(&o.TrainOptions, func() (hoptrail.TrainReport, error) { return kb.TrainLink(ctx, o) })
}

func (h here) EvalLink(ctx context.Context, kb *hoptrail.KB, test []hoptrail.Fact, o hoptrail.EvalLinkOptions) error {
	score, err := kb.EvalLink(ctx, test, o)
	if err != nil {
		return err
	}
	return h.PrintLinkScore(score)
}

func (h here) EvalQA(ctx context.Context, kb *hoptrail.KB, test []hoptrail.Question, o hoptrail.AskOptions) error {
	score, err := kb.EvalQA(ctx, test, o)
	if err != nil {
		return err
	}
	return h.PrintQAScore(score)
}

func (h here) Predict(ctx context.Context, kb *hoptrail.KB, batch Batch[QueryLine], o hoptrail.PredictOptions) error {
	return batch(ctx, func(lines []QueryLine) error { return h.PredictLines(ctx, kb, lines, o) })
}

func (h here) Ask(ctx context.Context, kb *hoptrail.KB, batch Batch[QuestionLine], o hoptrail.AskOptions) error {
	return batch(ctx, func(lines []QuestionLine) error { return h.AskLines(ctx, kb, lines, o) })
}
