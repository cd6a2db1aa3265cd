package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/synth"
)

const (
	factsPerEntity = 10
	changedFacts   = 1000
	questions      = 400 // to train on, and as many to test
)

// workload is a graph, with the folder for its files and the settings of all features.
type workload struct {
	Graph                        synth.Graph
	Dir, Binary, Photos, Profile string
	Budget                       time.Duration
	Faces                        hoptrail.FaceOptions
}

func (w workload) sized(root string, facts int, shape synth.Shape) workload {
	w.Graph = synth.Graph{Entities: facts / factsPerEntity, Facts: facts, Relations: 200, Seed: w.Graph.Seed, Shape: shape}
	w.Dir = filepath.Join(root, fmt.Sprintf("%s-%d-%d", shape, facts, w.Graph.Seed))
	return w
}

func (w workload) title() string {
	return fmt.Sprintf("%s, %s facts", w.Graph.Shape, short(float64(w.Graph.Facts), 1e3, "", "k", "M", "G"))
}

func (w workload) path(name string) string { return filepath.Join(w.Dir, name) }

func (w workload) has(name string) bool {
	_, err := os.Stat(w.path(name))
	return err == nil
}

// warm reads those of the files that exist into the page cache.
func (w workload) warm(names []string) {
	for _, name := range names {
		if file, err := os.Open(w.path(name)); err == nil {
			_, _ = io.Copy(io.Discard, file)
			_ = file.Close()
		}
	}
}

// generate writes the input file of this name.
func (w workload) generate(name string) error {
	if err := os.MkdirAll(w.Dir, 0o777); err != nil {
		return err
	}
	return store.WriteFile(w.path(name), 0o666, func(out io.Writer) error {
		g := w.Graph
		switch name {
		case "added.tsv": // some of the heads are new entities
			g.Entities, g.Facts, g.Seed = g.Entities*5/4, changedFacts, g.Seed+1
			return g.WriteTSV(out)
		case "removed.tsv":
			g.Facts = changedFacts
			return g.WriteTSV(out)
		case "held.tsv":
			return synth.WriteTSV(out, slices.Values(g.HeldOut()))
		case "train.json":
			return json.NewEncoder(out).Encode(g.Questions(questions, 0))
		case "test.json":
			return json.NewEncoder(out).Encode(g.Questions(questions, 1))
		}
		return g.Write(out, strings.TrimPrefix(name, "facts."))
	})
}

// portraits splits the photos into each person's first, to enrol, and the others. The people get the names of entities.
func (w workload) portraits() (first, others []hoptrail.Portrait, err error) {
	all, err := hoptrail.PortraitsIn(w.Photos)
	for i, p := range all {
		if i == 0 || p.Entity != all[i-1].Entity {
			first = append(first, hoptrail.Portrait{Entity: synth.Name(len(first)), Path: p.Path})
		} else {
			others = append(others, hoptrail.Portrait{Entity: synth.Name(len(first) - 1), Path: p.Path})
		}
	}
	return first, others, err
}
