package face

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/store"
)

const (
	// Threshold is the usual least cosine at which a face is named.
	Threshold = 0.45
	// Margin is how far the best person must be ahead of the next.
	Margin = 0.1

	galleryKind = "face gallery"
)

// Gallery holds the enrolled faces. The zero value is empty.
type Gallery struct {
	Origin  Origin  `json:"origin"`
	Entries []Entry `json:"entries"`
}

// Origin records the models that made a gallery. Vectors compare only under the same embedder and input.
type Origin struct {
	EmbedderDigest string     `json:"embedder_sha256"`
	Input          Convention `json:"input"`
	// Embedder and Detector are paths, or empty for the fetched models.
	Embedder string `json:"embedder"`
	Detector string `json:"detector"`
}

// Entry is one face of a person.
type Entry struct {
	ID     string    `json:"id"`
	Photo  string    `json:"photo"`
	Vector []float32 `json:"-"`
}

// ReadGallery reads a gallery. A missing file gives an empty one.
func ReadGallery(path string) (*Gallery, error) {
	g := &Gallery{}
	file, err := store.ReadModel(path, galleryKind)
	if errors.Is(err, fs.ErrNotExist) {
		return g, nil
	}
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return nil, err
	}
	if err != nil || json.Unmarshal(file.Meta, g) != nil || len(file.Tensors) != 1 || len(file.Tensors[0].Shape) != 2 || file.Tensors[0].Shape[0] != len(g.Entries) {
		return nil, fmt.Errorf("%s is %w: restore it from a copy, or run `hoptrail faces remove --all` and add the photos again", path, store.ErrDamaged)
	}
	width := file.Tensors[0].Shape[1]
	for i := range g.Entries {
		g.Entries[i].Vector = file.Tensors[0].Data[i*width:][:width]
	}
	return g, nil
}

// Write replaces the file atomically, or deletes it if nobody is enrolled. The caller holds the folder's lock.
func (g *Gallery) Write(path string) error {
	if len(g.Entries) == 0 {
		return store.Erase(path)
	}
	meta, err := json.Marshal(g)
	if err != nil {
		return err
	}
	vectors := store.Tensor{Name: "vectors", Shape: []int{len(g.Entries), len(g.Entries[0].Vector)}}
	for _, e := range g.Entries {
		vectors.Data = append(vectors.Data, e.Vector...)
	}
	return store.WritePrivateModel(path, store.Model{Kind: galleryKind, Meta: meta, Tensors: []store.Tensor{vectors}})
}

// Remove takes out a person's faces, and returns how many there were.
func (g *Gallery) Remove(id string) int {
	before := len(g.Entries)
	g.Entries = slices.DeleteFunc(g.Entries, func(e Entry) bool { return e.ID == id })
	return before - len(g.Entries)
}

// Likeness is the cosine between a face and the nearest face of a person. Its ID is empty if there is no such person.
type Likeness struct {
	ID     string
	Cosine float64
}

// Nearest returns the two people whom a face is most like.
func (g *Gallery) Nearest(vector []float32) (best, next Likeness) {
	best.Cosine, next.Cosine = -1, -1
	for _, e := range g.Entries {
		switch l := (Likeness{e.ID, e.cosine(vector)}); {
		case l.ID == best.ID:
			best.Cosine = max(best.Cosine, l.Cosine)
		case l.Cosine > best.Cosine:
			best, next = l, best
		case l.Cosine > next.Cosine:
			next = l
		}
	}
	return best, next
}

// Resembles returns how like one person a face is, and whether that person is enrolled.
func (g *Gallery) Resembles(id string, vector []float32) (cosine float64, enrolled bool) {
	cosine = -1
	for _, e := range g.Entries {
		if e.ID == id {
			cosine, enrolled = max(cosine, e.cosine(vector)), true
		}
	}
	return cosine, enrolled
}

func (e Entry) cosine(vector []float32) float64 {
	if len(vector) != len(e.Vector) {
		return -1
	}
	return float64(kernel.Dot(vector, e.Vector))
}

// Reasons that a face is not named.
const (
	NoMatch   = "matches nobody who is enrolled"
	Ambiguous = "too close to two enrolled people"
)

// Name returns whom a face belongs to, or else why it is unknown, and the cosine with the nearest person.
func (g *Gallery) Name(vector []float32, threshold float64) (id, reason string, cosine float64) {
	best, next := g.Nearest(vector)
	switch {
	case best.Cosine < threshold:
		return "", NoMatch, best.Cosine
	case best.Cosine-next.Cosine < Margin:
		return "", Ambiguous, best.Cosine
	}
	return best.ID, "", best.Cosine
}
