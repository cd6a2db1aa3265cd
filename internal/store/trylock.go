package store

import (
	"errors"
	"fmt"

	"github.com/gofrs/flock"
)

// ErrLocked means that another process, or another caller in this one, holds a lock.
var ErrLocked = errors.New("locked")

// TryLock takes the lock with this path, or fails at once with ErrLocked. It is for work that takes too long to
// wait for. The system releases the lock when the process dies.
func TryLock(path string) (unlock func(), err error) {
	lock := flock.New(path, flock.SetPermissions(0o666))
	held, err := lock.TryLock()
	if err == nil && !held {
		err = ErrLocked
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}
