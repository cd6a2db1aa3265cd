package store

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/edsrzf/mmap-go"

	"github.com/hoptrail/hoptrail/internal/flat"
	"github.com/hoptrail/hoptrail/internal/graph"
)

// GraphFile is the name of the graph's file in a knowledge base.
const GraphFile = "graph.hoptrail"

// mapFrom is the size from which a file is mapped. Below it a copy costs a millisecond or two,
// and the garbage collector frees it.
const mapFrom = 8 << 20

// Snapshot is a stored graph as it was when opened; later writes do not change it.
type Snapshot struct {
	Graph *graph.Graph
	// Sections has all of the file, including what was saved beside the graph.
	Sections flat.Sections
	// Size is the file's length in bytes.
	Size   int64
	mapped mmap.MMap
}

// OpenGraph opens the graph of the knowledge base in dir, and checks its checksums.
func OpenGraph(dir string) (*Snapshot, error) {
	path := filepath.Join(dir, GraphFile)
	s := &Snapshot{}
	data, err := s.load(path)
	if err != nil {
		return nil, err
	}
	if s.Sections, err = readSections(path, data); err == nil {
		if s.Graph, err = graph.Load(s.Sections); err != nil {
			err = damaged(path, err.Error(), reimport)
		}
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Snapshot) load(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	s.Size = info.Size()
	// Windows cannot replace a mapped file, so there a reader would block writers.
	if s.Size >= mapFrom && runtime.GOOS != "windows" {
		if s.mapped, err = mmap.Map(file, mmap.RDONLY, 0); err != nil {
			return nil, fmt.Errorf("cannot map %s: %w", path, err)
		}
		return s.mapped, nil
	}
	data := make([]byte, s.Size)
	_, err = io.ReadFull(file, data)
	return data, err
}

// Close releases the snapshot's memory. Its graph must not be used afterwards.
func (s *Snapshot) Close() error {
	if s.mapped == nil {
		return nil
	}
	return s.mapped.Unmap()
}

// Saver is a structure that can be stored as sections.
type Saver interface{ Save(dst flat.Sections) }

// SaveGraph replaces the graph in dir, with what is derived from it. The caller holds the Lock.
func SaveGraph(dir string, g *graph.Graph, derived ...Saver) error {
	sections := flat.Sections{}
	for _, part := range append(derived, g) {
		part.Save(sections)
	}
	path := filepath.Join(dir, GraphFile)
	removeLeftovers(path, 0)
	return WriteFile(path, 0o666, func(w io.Writer) error { return writeSections(w, sections) })
}
