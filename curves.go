package hoptrail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"github.com/hoptrail/hoptrail/internal/link"
	"github.com/hoptrail/hoptrail/internal/store"
)

// Training is how one of the knowledge base's models was trained.
type Training struct {
	// Model is "qa" or "link".
	Model string `json:"model"`
	// Runs is empty if the model's file came from elsewhere.
	Runs []TrainingRun `json:"runs"`
}

// curvesFile lies beside its model, not in it: it holds timings, and a seed must give the same model byte for byte.
type curvesFile struct {
	Version int `json:"version"`
	// Digest is that of the model's file, so that a model copied over it is not given these curves.
	Digest string        `json:"model_xxh64"`
	Runs   []TrainingRun `json:"runs"`
}

const curvesVersion = 1

// Trainings returns the learning curves of the models that the knowledge base has.
func (kb *KB) Trainings(ctx context.Context) ([]Training, error) {
	trainings := []Training{}
	for _, name := range []string{qaModel, link.Kind} {
		runs, err := kb.storedRuns(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		trainings = append(trainings, Training{name, runs})
	}
	return trainings, ctx.Err()
}

// storedRuns returns no runs for a model that came from elsewhere.
func (kb *KB) storedRuns(name string) ([]TrainingRun, error) {
	digest, err := kb.modelDigest(name)
	if err != nil {
		return nil, err
	}
	var stored curvesFile
	data, err := os.ReadFile(kb.curvesPath(name))
	if err == nil && json.Unmarshal(data, &stored) == nil && stored.Version == curvesVersion && stored.Digest == digest {
		return stored.Runs, nil
	}
	return []TrainingRun{}, nil
}

func (kb *KB) saveCurves(name string, runs []TrainingRun) error {
	digest, err := kb.modelDigest(name)
	if err != nil {
		return err
	}
	return store.WriteFile(kb.curvesPath(name), 0o666, func(w io.Writer) error {
		return json.NewEncoder(w).Encode(curvesFile{curvesVersion, digest, runs})
	})
}

func (kb *KB) curvesPath(name string) string { return filepath.Join(kb.dir, name+".curves.json") }

func (kb *KB) modelDigest(name string) (string, error) {
	file, err := os.Open(kb.modelPath(name, ""))
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := xxhash.New()
	_, err = io.Copy(digest, file)
	return fmt.Sprintf("%016x", digest.Sum64()), err
}
