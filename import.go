package hoptrail

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/format"
	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/text"
)

type (
	// ReadOptions say how to read graph files. The zero value suits every file that is not
	// ambiguous; docs/formats.md describes each field under the flag of the same name.
	ReadOptions = format.Options
	// FileReport says how one file was understood.
	FileReport = format.Report
	// InputError is a fault in an input file, with its path and line.
	InputError = format.Error
)

// ImportOptions are the settings of [Import] and [Remove].
type ImportOptions struct {
	ReadOptions
	// Labels lists files whose rows are an id, its label and any aliases.
	Labels []string
	// MaxMemory is the most bytes that the work may be expected to need. The default is the machine's memory.
	MaxMemory int64
	// Progress, if set, is told from time to time how many bytes of the files have been read.
	Progress func(done, total int64)
	// Notify, if set, is told of a wait for another writer.
	Notify func(message string)
}

// Change is the outcome of [Import] or [Remove].
type Change struct {
	Files []FileReport `json:"files"`
	// Ignored lists the files in folders that are not graph files.
	Ignored []string `json:"ignored,omitempty"`
	// Added and Removed count facts. Absent counts those to remove that the graph did not have.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	Absent  int `json:"absent,omitempty"`
	// Skipped counts the bad rows of all files.
	Skipped int `json:"skipped"`
	// SpareNames counts the ids that have a name but are in no fact. They get it when a fact brings them in.
	SpareNames int `json:"spare_names"`
	// Lookalikes has a few pairs of ids that differ only in case, accents, spacing or punctuation.
	Lookalikes [][2]string `json:"lookalikes,omitempty"`
	// Entities, Relations and Facts are the totals afterwards.
	Entities  int `json:"entities"`
	Relations int `json:"relations"`
	Facts     int `json:"facts"`
}

// Import adds the facts and names in files and folders to the knowledge base in dir, which it
// creates if need be. The path "-" is standard input. A repeated fact counts once. It changes
// everything or, after an error or a crash, nothing. Models are left as they are.
func Import(ctx context.Context, dir string, paths []string, options ImportOptions) (*Change, error) {
	builder := graph.NewBuilder()
	change, err := options.read(ctx, dir, paths, builder)
	if err != nil {
		return nil, err
	}
	unlock, err := options.lock(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	base := graph.NewBuilder().Build()
	names := text.NewIndex(base)
	if kb, err := Open(dir); err == nil {
		defer kb.Close()
		base, names = kb.graph, kb.names()
	} else if !errors.Is(err, ErrNoKB) {
		return nil, err
	}
	if base.NumFacts()+change.rows() > graph.MaxFacts {
		return nil, fmt.Errorf("a knowledge base holds %d facts at most", graph.MaxFacts)
	}
	g, link := builder.BeginOn(base)
	names = names.UpdateWhile(g, link)
	change.Added = g.NumFacts() - base.NumFacts()
	change.findLookalikes(g, base, names)
	return change.save(ctx, dir, g, names)
}

// Remove takes the facts and names in files out of the knowledge base in dir. It reads what
// [Import] reads, and is as safe. An entity or relation goes with its last fact.
func Remove(ctx context.Context, dir string, paths []string, options ImportOptions) (*Change, error) {
	if _, err := os.Stat(filepath.Join(dir, store.GraphFile)); err != nil {
		return nil, noKB(dir) // before locking, which would create the folder
	}
	unlock, err := options.lock(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	kb, err := Open(dir)
	if err != nil {
		return nil, err
	}
	defer kb.Close()
	sink := &remover{removal: graph.NewRemoval(kb.graph)}
	change, err := options.read(ctx, dir, paths, sink)
	if err != nil {
		return nil, err
	}
	g := sink.removal.Apply()
	change.Removed, change.Absent = kb.graph.NumFacts()-g.NumFacts(), sink.absent
	return change.save(ctx, dir, g, kb.names().Update(g))
}

// remover marks what a file says for removal.
type remover struct {
	removal *graph.Removal
	absent  int
}

func (r *remover) Add(head, relation, tail string) {
	if !r.removal.Fact(head, relation, tail) {
		r.absent++
	}
}

func (*remover) NumEntities() int                     { return 0 }
func (r *remover) SetLabel(id, label string)          { r.removal.Name(id, label) }
func (r *remover) OfferLabel(id, label string, _ int) { r.removal.Name(id, label) }
func (r *remover) AddAlias(id, alias string)          { r.removal.Name(id, alias) }

func (o ImportOptions) notify(message string) {
	if o.Notify != nil {
		o.Notify(message)
	}
}

func (o ImportOptions) lock(ctx context.Context, dir string) (unlock func(), err error) {
	return store.Lock(ctx, dir, func() { o.notify("waiting for another writer of " + dir) })
}

// collector takes what files say.
type collector interface {
	format.Sink
	// NumEntities counts the entities that it holds.
	NumEntities() int
}

// read passes all files to sink. It is an error if they say nothing.
func (o ImportOptions) read(ctx context.Context, dir string, paths []string, sink collector) (*Change, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	files, ignored, err := format.Expand(paths)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		return slices.ContainsFunc(o.Labels, func(labels string) bool { return filepath.Clean(labels) == file && !slices.Contains(paths, file) })
	})
	change, reader, said := &Change{Ignored: ignored}, &format.Reader{Options: o.ReadOptions, Sink: sink}, 0
	gauge := newGauge(dir, slices.Concat(files, o.Labels), sink.NumEntities, o)
	reader.Observe = gauge.observe
	for i, path := range slices.Concat(files, o.Labels) {
		gauge.startFile(path)
		if i == len(files) {
			reader.Options = ReadOptions{Input: o.Input, Format: format.Labels, SkipBad: o.SkipBad, Languages: o.Languages}
		}
		report, err := reader.ReadFile(ctx, path)
		if err != nil {
			return nil, err
		}
		change.Files, change.Skipped = append(change.Files, report), change.Skipped+report.Skipped
		said += report.Facts + report.Names
	}
	if said == 0 {
		return nil, fmt.Errorf("found no facts or names in %s (%d bad rows skipped)", strings.Join(slices.Concat(paths, o.Labels), ", "), change.Skipped)
	}
	return change, nil
}

func (c *Change) rows() (n int) {
	for _, file := range c.Files {
		n += file.Facts
	}
	return n
}

// findLookalikes looks among what g adds to base for ids that may be one id typed in two ways.
func (c *Change) findLookalikes(g, base *graph.Graph, names *text.Index) {
	const most = 3
	seen := map[string]string{}
	for r := range graph.Relation(g.NumRelations()) {
		id := g.RelationID(r)
		key := strings.Join(text.Words(id), " ")
		if other, ok := seen[key]; ok && int(r) >= base.NumRelations() && len(c.Lookalikes) < most {
			c.Lookalikes = append(c.Lookalikes, [2]string{other, id})
		}
		seen[key] = id
	}
	for _, pair := range names.Lookalikes(graph.Entity(base.NumEntities()), most-len(c.Lookalikes)) {
		c.Lookalikes = append(c.Lookalikes, [2]string{g.ID(pair[0]), g.ID(pair[1])})
	}
}

// save stores g and completes the report.
func (c *Change) save(ctx context.Context, dir string, g *graph.Graph, names *text.Index) (*Change, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := store.SaveGraph(dir, g, names); err != nil {
		return nil, err
	}
	c.Entities, c.Relations, c.Facts, c.SpareNames = g.NumEntities(), g.NumRelations(), g.NumFacts(), g.NumSpareNames()
	return c, nil
}
