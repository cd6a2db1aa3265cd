package store

import (
	"errors"
	"io/fs"
	"os"
)

// WritePrivateModel is WriteModel for a file that its owner alone may read. The caller holds the folder's lock.
func WritePrivateModel(path string, m Model) error {
	EraseLeftovers(path)
	return WriteFile(path, 0o600, m.Encode)
}

// EraseLeftovers deletes every partial copy of path that a killed writer left. The caller holds the folder's lock.
func EraseLeftovers(path string) { removeLeftovers(path, 0) }

// Erase deletes a file, if there is one, and its partial copies. The caller holds the folder's lock.
func Erase(path string) error {
	EraseLeftovers(path)
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
