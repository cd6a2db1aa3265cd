package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock makes the caller the only writer of the folder, which it creates if need be. Take it
// around any read, change and write back. It waits for another writer until ctx ends, calling
// waiting first if that is not nil. The system releases the lock when the process dies.
func Lock(ctx context.Context, dir string, waiting func()) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("cannot create the knowledge base: %w", err)
	}
	lock := flock.New(filepath.Join(dir, ".lock"), flock.SetPermissions(0o666))
	held, err := lock.TryLock()
	if err == nil && !held {
		if waiting != nil {
			waiting()
		}
		_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s for writing: %w", dir, err)
	}
	return func() { _ = lock.Unlock() }, nil
}
