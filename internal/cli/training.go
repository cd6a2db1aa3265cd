package cli

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hoptrail/hoptrail"
)

// trainFlags adds the flags that both models share.
func trainFlags(cmd *cobra.Command, o *hoptrail.TrainOptions) {
	flags := cmd.Flags()
	flags.DurationVar(&o.Budget, "budget", hoptrail.DefaultBudget, "the most time that the whole command takes")
	flags.Uint64Var(&o.Seed, "seed", 1, "seed of all random choices")
	flags.IntVar(&o.Steps, "steps", 0, "train for exactly this many steps, so that a seed gives the same model")
	flags.BoolVar(&o.Resume, "resume", false, "continue from the last checkpoint")
	flags.StringVar(&o.Preset, "preset", hoptrail.PresetDefault, "default, or paper for the published network alone")
	flags.IntVar(&o.Threads, "threads", 0, "cores to use (default all)")
	MaxMemoryFlag(cmd, &o.MaxMemory)
}

// train checks the flags, and opens and reads what a training needs. Before calling run it takes the time spent on
// that out of o.Budget, which bounds the whole command.
func (a *App) train(o *hoptrail.TrainOptions, read, run func(*hoptrail.KB) error) error {
	began := time.Now()
	switch {
	case o.Preset != hoptrail.PresetDefault && o.Preset != hoptrail.PresetPaper:
		return Usagef("--preset is default or paper, not %q", o.Preset)
	case o.Budget <= 0 || o.Steps < 0 || o.Threads < 0:
		return Usagef("--budget, --steps and --threads must be positive")
	}
	kb, err := a.Open()
	if err != nil {
		return err
	}
	if err := read(kb); err != nil {
		return err
	}
	o.Budget = max(o.Budget-time.Since(began), 1)
	return run(kb)
}

// trainHere runs a training with a progress display, for which it sets o.Progress, and prints its report.
func (a *App) trainHere(o *hoptrail.TrainOptions, run func() (hoptrail.TrainReport, error)) error {
	if o.Threads > 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(o.Threads))
	}
	var finish func()
	o.Progress, finish = a.TrainingDisplay()
	report, err := run()
	finish()
	if err != nil {
		return err
	}
	return a.PrintTraining(report)
}

// PrintTraining prints the outcome of a training.
func (a *App) PrintTraining(report hoptrail.TrainReport) error {
	for _, note := range report.Notes {
		a.Notef("%s", note)
	}
	if report.Interrupted {
		a.Notef("Interrupted: the best model so far is kept. Add --resume to go on.")
	}
	if a.JSON {
		return a.PrintJSON(report)
	}
	a.Printf("Trained in %.1f s, %.0f examples a second: %s", report.Seconds, report.ExamplesPerSecond, report.Model)
	for _, name := range slices.Sorted(maps.Keys(report.Validation)) {
		a.Printf("  validation %s: %.4f", name, report.Validation[name])
	}
	return nil
}

// IsTerminal reports whether a standard stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// TrainingDisplay shows a bar on a terminal, and elsewhere a line now and then.
func (a *App) TrainingDisplay() (show func(hoptrail.Progress), finish func()) {
	describe := func(p hoptrail.Progress) string {
		text := fmt.Sprintf("%s: %s left", p.Name, p.Left.Round(time.Second))
		if p.Loss != 0 {
			text += fmt.Sprintf(", loss %.3f", p.Loss)
		}
		if p.Validated {
			text += fmt.Sprintf(", validation %.3f", p.Best)
		}
		return text
	}
	if !IsTerminal(a.Stderr) {
		shown := time.Now()
		return func(p hoptrail.Progress) {
			if time.Since(shown) > 10*time.Second {
				shown = time.Now()
				a.Notef("%3.0f%% %s", 100*p.Done, describe(p))
			}
		}, func() {}
	}
	const ticks = 1000
	bar := progressbar.NewOptions(ticks, progressbar.OptionSetWriter(a.Stderr), progressbar.OptionSetWidth(20),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
		progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish())
	return func(p hoptrail.Progress) {
		bar.Describe(describe(p))
		_ = bar.Set(min(int(p.Done*ticks), ticks-1))
	}, func() { _ = bar.Finish() }
}
