// Package hoptrail reasons over a knowledge graph, several hops deep, and shows the trail of
// facts behind each answer.
//
// A knowledge base is a folder with a graph and the models trained on it. [Import] creates or
// extends one, and [Remove] takes facts out. [Open] returns a [KB], on which models are trained,
// questions are answered and missing facts are predicted.
package hoptrail

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"syscall"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/text"
)

// Errors to test for with [errors.Is].
var (
	// ErrNoKB means that the folder holds no knowledge base.
	ErrNoKB = errors.New("no knowledge base")
	// ErrDamaged means that a stored file was cut short or altered.
	ErrDamaged = store.ErrDamaged
	// ErrNewer means that a stored file has a format version that this release does not know.
	ErrNewer = store.ErrNewer
	// ErrWrongKind means that a model file is for another job, or is not one of hoptrail's.
	ErrWrongKind = store.ErrWrongKind
)

// KB is an open knowledge base. Its graph is a snapshot that later imports and removals do not
// change; open the folder again to see them. A KB is safe for concurrent use.
type KB struct {
	dir      string
	graph    *graph.Graph
	names    func() *text.Index
	snapshot *store.Snapshot
	cache    sync.Map // of *cacheEntry, by key
}

// Open opens the knowledge base in dir and checks that its graph is whole. It never waits for a writer.
func Open(dir string) (*KB, error) {
	snapshot, err := store.OpenGraph(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, noKB(dir)
	}
	if err != nil {
		return nil, err
	}
	names := sync.OnceValue(func() *text.Index { return text.LoadIndex(snapshot.Graph, snapshot.Sections) })
	return &KB{dir: dir, graph: snapshot.Graph, names: names, snapshot: snapshot}, nil
}

func noKB(dir string) error {
	return fmt.Errorf("%w in %s: create one with `hoptrail import FILE`, or name another with --kb", ErrNoKB, dir)
}

// Dir returns the knowledge base's folder.
func (kb *KB) Dir() string { return kb.dir }

// Close releases the graph's memory. No call on kb may be running, or be made afterwards.
// Results that it has returned stay valid.
func (kb *KB) Close() error { return kb.snapshot.Close() }

type cacheEntry struct {
	sync.Mutex
	value any
}

// cached returns what load returned for key, calling it once however many callers ask at the
// same time. A failure is not kept, so a model that is trained later is found.
func cached[T any](kb *KB, key string, load func() (T, error)) (T, error) {
	slot, ok := kb.cache.Load(key)
	if !ok {
		slot, _ = kb.cache.LoadOrStore(key, &cacheEntry{})
	}
	entry := slot.(*cacheEntry)
	entry.Lock()
	defer entry.Unlock()
	if value, ok := entry.value.(T); ok {
		return value, nil
	}
	value, err := load()
	if err == nil {
		entry.value = value
	}
	return value, err
}

// forget drops what is cached for key, as after training a model anew.
func (kb *KB) forget(key string) { kb.cache.Delete(key) }
