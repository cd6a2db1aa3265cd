package hoptrail

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
)

func TestTrainingIsRefusedWhereItWouldNotFit(t *testing.T) {
	dir := t.TempDir()
	if _, err := importText(t, dir, "a\tr\tb\nb\tr\tc\n"); err != nil {
		t.Fatal(err)
	}
	kb, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer kb.Close()
	for _, preset := range []string{PresetDefault, PresetPaper} {
		o := TrainOptions{MaxMemory: 1e6, Preset: preset, Progress: func(Progress) { t.Error("training began") }}
		_, linkErr := kb.TrainLink(t.Context(), LinkOptions{TrainOptions: o})
		_, qaErr := kb.TrainQA(t.Context(), QAOptions{TrainOptions: o})
		for _, err := range []error{linkErr, qaErr} {
			if !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), "there are 0.001 GB") {
				t.Errorf("%s preset: %v", preset, err)
			}
		}
	}
	if written, _ := filepath.Glob(filepath.Join(dir, "*.safetensors")); written != nil {
		t.Errorf("%q were written", written)
	}
	// A small graph must not be refused for the sake of many cores.
	o := TrainOptions{MaxMemory: 500e6, Threads: 64, Steps: 1}
	if _, err := kb.TrainLink(t.Context(), LinkOptions{TrainOptions: o}); err != nil {
		t.Error(err)
	}
}
