package hoptrail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/train"
)

// ErrTraining means that the model is being trained already.
var ErrTraining = errors.New("another training is running")

// lockTraining makes the caller the only writer of the model with this name, and of its checkpoints.
func (kb *KB) lockTraining(name string) (unlock func(), err error) {
	unlock, err = store.TryLock(filepath.Join(kb.dir, "."+name+".lock"))
	if errors.Is(err, store.ErrLocked) {
		err = fmt.Errorf("%w for the %s model of %s: wait for it, stop it, or train in a copy of the folder", ErrTraining, name, kb.dir)
	}
	return unlock, err
}

var errNoTime = errors.New("the budget ran out before training began: raise --budget")

// saveModel stores the model with this name, and reports on its runs. If training was cut short and the knowledge
// base has a better model, that one stays and the new one is written beside it.
func (kb *KB) saveModel(ctx context.Context, name string, model store.Model, began time.Time, runs ...TrainingRun) (TrainReport, error) {
	own, aside := kb.modelPath(name, ""), kb.modelPath(name+".unfinished", "")
	report := TrainReport{Model: own, Runs: runs, Interrupted: ctx.Err() != nil}
	if runs[0].Steps == 0 {
		return report, cmp.Or(ctx.Err(), errNoTime)
	}
	if report.Interrupted { // also if that came between two runs, or after the last
		runs[len(runs)-1].Stopped = train.Interrupted
	}
	if why := kb.whyKeep(name, model.Kind, runs); why != "" {
		report.Model, report.Kept = aside, own
		report.Notes = []string{fmt.Sprintf("%s is unchanged, as %s. The new model is %s: use it with --model, or rename it.", own, why, aside)}
	}
	if err := store.WriteModel(report.Model, model); err != nil {
		return report, err
	}
	kb.forget(report.Model)
	if report.Kept == "" { // the model is safe, and is whole whatever becomes of these
		_ = kb.saveCurves(name, runs)
		_ = os.Remove(aside)
		kb.forget(aside)
	}
	report.Seconds, report.ExamplesPerSecond = time.Since(began).Seconds(), float64(runs[0].Examples)/runs[0].Seconds
	return report, nil
}

// whyKeep says why the runs must not replace the stored model with this name. It is empty if they may.
func (kb *KB) whyKeep(name, kind string, runs []TrainingRun) string {
	older, _ := kb.storedRuns(name)
	why := whyWorse(runs, older)
	if why == "" {
		return ""
	}
	if _, err := store.ReadModel(kb.modelPath(name, ""), kind); errors.Is(err, fs.ErrNotExist) || errors.Is(err, store.ErrDamaged) {
		return ""
	}
	return why
}

// whyWorse compares the runs of two trainings. The older has none if its model came from elsewhere.
//
// Most trainings on a large graph end with their budget, and scores on changed data differ for other reasons. So a
// budget counts as too short only if the training was both much shorter than the older one and clearly worse.
func whyWorse(runs, older []TrainingRun) string {
	const shorter, margin, leastSeconds = 2, 0.02, 1
	run := runs[0]
	switch {
	case wasInterrupted(runs) && !wasInterrupted(older):
		return "this training was interrupted"
	case wasInterrupted(runs) && run.Best < older[0].Best:
		return fmt.Sprintf("this training was interrupted at a validation score of %.3f, against %.3f", run.Best, older[0].Best)
	case run.Stopped != train.OutOfTime:
	case len(older) == 0 && run.Seconds < leastSeconds:
		return "--budget left under a second to learn in"
	case len(older) > 0 && shorter*run.Seconds < older[0].Seconds && run.Best < older[0].Best-margin:
		return fmt.Sprintf("--budget ended this training at a validation score of %.3f, against %.3f", run.Best, older[0].Best)
	}
	return ""
}

func wasInterrupted(runs []TrainingRun) bool {
	return slices.ContainsFunc(runs, func(run TrainingRun) bool { return run.Stopped == train.Interrupted })
}
