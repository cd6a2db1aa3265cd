package qa

import (
	"context"
	"slices"

	"github.com/hoptrail/hoptrail/internal/train"
)

// refitShare of the budget is kept for the refit.
const refitShare = 0.08

func (t *trainer) refits() bool {
	return len(t.validGiven) > 0 && !t.KeepValidOut && t.Config.Decoder == ""
}

// refit learns briefly from the validation questions too, once they have chosen the weights, given the scores and
// set the calibration. They are the user's own wordings, and may be ones that no training question has. Those that
// were missed come up more often.
func (t *trainer) refit(ctx context.Context, e *Engine, missed []Question, threads int) error {
	const mostSteps, slower = 500, 3
	questions := missed
	for _, ex := range t.validGiven {
		questions = append(questions, ex.question)
	}
	examples, _ := t.searchAll(ctx, e, questions, t.after(0.4))
	for _, ex := range examples {
		ex.targets = slices.DeleteFunc(ex.targets, func(target target) bool { return t.readings.all[target.reading].form().bound == learned })
	}
	vote(examples, &t.readings)
	// A question that only a learned bound explains would otherwise be taught as whatever fits it by chance.
	examples = slices.DeleteFunc(examples, func(ex *example) bool {
		return len(ex.targets) == 0 || len(e.model.Constants) > 0 && (ex.gold.isYesNo || ex.gold.isNumber)
	})
	e.model.learnQualifiers(slices.Concat(t.given, examples), t.readings.all)
	job := t.defaultJob(e, examples)
	job.Name, job.Params, job.Optimizer.Rate = "refit", e.model.params, job.Optimizer.Rate/slower
	steps := min(mostSteps, 50+len(examples)*3, 1+t.report.Run.Steps/5)
	settings := train.Settings{Deadline: t.Deadline, Seed: t.Seed + 1, Threads: threads, Progress: t.Progress, Steps: steps * flag[int](t.Steps > 0)}
	job.Epochs = float64(steps*job.Batch) / float64(job.Examples)
	_, err := train.Run(ctx, job, settings)
	return err
}
