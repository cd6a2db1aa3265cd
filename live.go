package hoptrail

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hoptrail/hoptrail/internal/link"
	"github.com/hoptrail/hoptrail/internal/store"
)

// Live is a knowledge base that follows its folder, for programs that run for long. It never writes there.
// A Live is safe for concurrent use.
type Live struct {
	dir     string
	current atomic.Pointer[generation] // nil once closed

	reloading sync.Mutex
	seen      []fs.FileInfo // the files as they were at the last attempt
	failed    time.Time     // of that attempt, if it did
}

// generation is the folder at one time, with its models loaded.
type generation struct {
	kb *KB
	// faults has, for each model, why it cannot be used.
	faults [2]error
	// users is held for reading by each call on kb, and for writing from when kb is retired.
	users sync.RWMutex
}

// OpenLive opens the knowledge base in dir and loads its models.
func OpenLive(dir string) (*Live, error) {
	l := &Live{dir: dir}
	l.seen = l.files()
	first, err := loadGeneration(dir)
	if err != nil {
		return nil, err
	}
	l.current.Store(first)
	return l, nil
}

func loadGeneration(dir string) (*generation, error) {
	kb, err := Open(dir)
	if err != nil {
		return nil, err
	}
	g := &generation{kb: kb}
	kb.names()
	_, g.faults[0] = kb.qaEngine("")
	_, g.faults[1] = kb.linkModel("")
	return g, nil
}

// Use calls f with the newest KB, which stays open until f returns and must not be kept or closed. It never waits
// for a reload. After Close it returns [fs.ErrClosed].
func (l *Live) Use(f func(*KB) error) error {
	for {
		g := l.current.Load()
		if g == nil {
			return fs.ErrClosed
		}
		if g.users.TryRLock() { // it fails only once g has been replaced
			defer g.users.RUnlock()
			return f(g.kb)
		}
	}
}

// Reload switches to the folder's graph and models if any has changed, and reports whether it did. If the graph, or
// a model that is in use, has been replaced by a file that cannot be read, it keeps what it has and returns why; it
// tries those files again after ten seconds. It waits for calls on the old KB, so f in Use must not call it.
func (l *Live) Reload() (switched bool, err error) {
	const retry = 10 * time.Second
	l.reloading.Lock()
	defer l.reloading.Unlock()
	old, files := l.current.Load(), l.files()
	if old == nil {
		return false, fs.ErrClosed
	}
	if slices.EqualFunc(files, l.seen, sameFile) && (l.failed.IsZero() || time.Since(l.failed) < retry) {
		return false, nil
	}
	l.seen, l.failed = files, time.Now()
	next, err := loadGeneration(l.dir)
	if err != nil {
		return false, err
	}
	for i, fault := range next.faults {
		if fault != nil && old.faults[i] == nil && !errors.Is(fault, ErrNoModel) {
			return false, errors.Join(fault, next.retire())
		}
	}
	l.failed = time.Time{}
	return true, l.current.Swap(next).retire()
}

// Watch calls Reload twice a second until ctx ends or l is closed. It calls report after each switch, with nil, and
// after each failure.
func (l *Live) Watch(ctx context.Context, report func(error)) {
	for tick := time.Tick(time.Second / 2); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		switch switched, err := l.Reload(); {
		case errors.Is(err, fs.ErrClosed):
			return
		case switched || err != nil:
			report(err)
		}
	}
}

// Close waits for the calls in Use, and releases the graph's memory.
func (l *Live) Close() error {
	l.reloading.Lock()
	defer l.reloading.Unlock()
	if old := l.current.Swap(nil); old != nil {
		return old.retire()
	}
	return nil
}

func (g *generation) retire() error {
	g.users.Lock()
	return g.kb.Close()
}

// files describes the graph and the models, with nil for one that is absent. A KB follows the gallery by itself.
func (l *Live) files() (files []fs.FileInfo) {
	folder := KB{dir: l.dir}
	for _, path := range []string{filepath.Join(l.dir, store.GraphFile), folder.modelPath(qaModel, ""), folder.modelPath(link.Kind, "")} {
		info, _ := os.Stat(path)
		files = append(files, info)
	}
	return files
}

func sameFile(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}
