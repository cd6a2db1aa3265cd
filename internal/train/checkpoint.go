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
	if !r.adopt(stored.Tensors) {
		return fmt.Errorf("%s was made with other data or settings: give the same ones, or train without --resume", r.settings.Checkpoint)
	}
	r.restored()
	if r.state.Done >= 1 {
		r.state.Done, r.state.Step, r.state.Stalls = 0, 0, 0
	}
	return nil
}

// adopt takes over the tensors that were stored with r.state, and reports whether they are this job's.
func (r *run) adopt(stored []store.Tensor) bool {
	if len(stored) > len(r.tensors()) {
		r.keepBest()
	}
	r.optimizer.Steps = r.state.Updates
	return r.state.Identity == r.Identity && copyTensors(r.tensors(), stored)
}

func (r *run) restored() {
	if r.Restored != nil {
		r.Restored()
	}
}

func alike(a, b store.Tensor) bool { return a.Name == b.Name && slices.Equal(a.Shape, b.Shape) }

// copyTensors copies nothing, and reports false, unless the names and shapes agree.
func copyTensors(dst, src []store.Tensor) bool {
	if !slices.EqualFunc(dst, src, alike) {
		return false
	}
	for i, tensor := range src {
		copy(dst[i].Data, tensor.Data)
	}
	return true
}
