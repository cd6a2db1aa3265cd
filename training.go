package hoptrail

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"github.com/hoptrail/hoptrail/internal/train"
)

// DefaultBudget is the time that training may take unless told otherwise.
const DefaultBudget = 10 * time.Minute

// The presets of both models.
const (
	PresetDefault = "default"
	PresetPaper   = "paper"
)

// TrainOptions are the settings that both models share. The zero value is ready for use.
type TrainOptions struct {
	// Budget bounds the whole call. Training stops sooner once validation stops improving.
	Budget time.Duration
	// The same Seed, Steps and Threads give the same model on the same machine.
	Seed  uint64
	Steps int
	// Resume continues from the last checkpoint, if there is one.
	Resume  bool
	Preset  string
	Threads int // 0 for all cores
	// MaxMemory is the most bytes that training may be expected to need. The default is the machine's memory.
	MaxMemory int64
	// Progress, if set, is called about ten times a second.
	Progress func(Progress)
}

type (
	// Progress is the state of a running training.
	Progress = train.Progress
	// TrainingRun sums up the training of one network, with its learning curve.
	TrainingRun = train.Report
	// CurvePoint is one validation during a [TrainingRun].
	CurvePoint = train.Point
)

// TrainReport says how training went. Cancelling the context is no error: the best model so far is written, and
// Interrupted is set.
type TrainReport struct {
	// Model is the path of the file that was written.
	Model string `json:"model"`
	// Kept is set if training was cut short, and so left the older model with this path in use.
	Kept              string  `json:"kept,omitempty"`
	Seconds           float64 `json:"seconds"`
	ExamplesPerSecond float64 `json:"examples_per_second"`
	// Validation holds the kept model's scores on held-out data.
	Validation  map[string]float64 `json:"validation"`
	Interrupted bool               `json:"interrupted,omitempty"`
	Notes       []string           `json:"notes,omitempty"`
	Runs        []TrainingRun      `json:"runs"`
}

// trainSettings starts the clock for the model with this name. The deadline leaves time to write the model.
func (kb *KB) trainSettings(name string, o TrainOptions) (train.Settings, error) {
	if o.Preset != "" && o.Preset != PresetDefault && o.Preset != PresetPaper {
		return train.Settings{}, fmt.Errorf("unknown preset %q: use %s or %s", o.Preset, PresetDefault, PresetPaper)
	}
	if o.Budget < 0 || o.Steps < 0 || o.Threads < 0 {
		return train.Settings{}, fmt.Errorf("the budget, steps and threads cannot be negative")
	}
	budget := cmp.Or(o.Budget, DefaultBudget)
	return train.Settings{
		Deadline: time.Now().Add(budget - min(budget/10, 300*time.Millisecond+budget/100)),
		Steps:    o.Steps, Seed: o.Seed, Threads: o.Threads, Resume: o.Resume, Progress: o.Progress,
		Checkpoint: filepath.Join(kb.dir, name+".checkpoint"),
	}, nil
}

// modelPath returns the file of the model with this name, unless the caller chose another.
func (kb *KB) modelPath(name, chosen string) string {
	if chosen != "" {
		return chosen
	}
	return filepath.Join(kb.dir, name+".safetensors")
}
