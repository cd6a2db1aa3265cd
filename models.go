package hoptrail

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/hoptrail/hoptrail/internal/store"
)

const qaModel = "qa"

// loadModel reads the knowledge base's model with this name, or the chosen file, once for each open KB.
func loadModel[T any](kb *KB, name, kind, chosen string, bind func(store.Model) (T, error)) (T, error) {
	path := kb.modelPath(name, chosen)
	return cached(kb, path, func() (model T, err error) {
		stored, err := store.ReadModel(path, kind)
		if errors.Is(err, fs.ErrNotExist) && chosen == "" {
			return model, fmt.Errorf("%w in %s: run `hoptrail train %s` first", ErrNoModel, kb.dir, name)
		}
		if err != nil {
			return model, err
		}
		if model, err = bind(stored); err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
		return model, err
	})
}
