package train

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/hoptrail/hoptrail/internal/store"
)

const checkpointKind = "checkpoint"

// tensors views everything that a checkpoint holds.
func (r *run) tensors() []store.Tensor {
	weights := r.Params.Tensors()
	tensors := append(slices.Clone(weights), r.optimizer.Moments()...)
	for i, best := range r.best {
		tensors = append(tensors, store.Tensor{Name: "best/" + weights[i].Name, Shape: weights[i].Shape, Data: best})
	}
	return tensors
}

func (r *run) save() error {
	if r.settings.Checkpoint == "" {
		return nil
	}
	began := time.Now()
	meta, err := json.Marshal(r.state)
	if err != nil {
		return err
	}
	err = store.WriteModel(r.settings.Checkpoint, store.Model{Kind: checkpointKind, Meta: meta, Tensors: r.tensors()})
	r.clock.saving = time.Since(began)
	return err
}

// load continues an unfinished schedule where it stopped. After a finished one it starts another from its weights.
// With no checkpoint there is nothing to continue, and training starts afresh.
func (r *run) load() error {
	stored, err := store.ReadModel(r.settings.Checkpoint, checkpointKind)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(stored.Meta, &r.state); err != nil {
		return fmt.Errorf("%s: %w", r.settings.Checkpoint, err)
	}
	if len(stored.Tensors) > len(r.tensors()) {
		r.keepBest()
	}
	tensors := r.tensors()
	alike := func(a, b store.Tensor) bool { return a.Name == b.Name && slices.Equal(a.Shape, b.Shape) }
	if r.state.Identity != r.Identity || !slices.EqualFunc(tensors, stored.Tensors, alike) {
		return fmt.Errorf("%s was made with other data or settings: give the same ones, or train without --resume", r.settings.Checkpoint)
	}
	for i, tensor := range stored.Tensors {
		copy(tensors[i].Data, tensor.Data)
	}
	r.optimizer.Steps = r.state.Updates
	if r.state.Done >= 1 {
		r.state.Done, r.state.Step, r.state.Stalls = 0, 0, 0
	}
	return nil
}
