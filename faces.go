package hoptrail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/hoptrail/hoptrail/internal/face"
	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/kernel"
)

// Errors from the calls on photos, to test for with [errors.Is].
var (
	// ErrNoFace means that the photo shows no face.
	ErrNoFace = face.ErrNoFace
	// ErrBadPhoto means that the data is not a whole JPEG, PNG or WebP image.
	ErrBadPhoto = face.ErrBadPhoto
	// ErrPhotoTooLarge means that the photo has too many bytes, pixels or faces.
	ErrPhotoTooLarge = face.ErrTooLarge
	// ErrNoGallery means that nobody is enrolled.
	ErrNoGallery = errors.New("nobody is enrolled")
	// ErrNoFaceModels means that the detector's or the embedder's file is missing.
	ErrNoFaceModels = errors.New("a face model is missing")
	// ErrOtherEmbedder means that the gallery was made by another embedder, or with another input convention.
	ErrOtherEmbedder = errors.New("the gallery was made with another embedder")
)

// FaceOptions chooses the face models. The zero value uses those that made the gallery, which at first are the
// ones from `hoptrail fetch faces`.
type FaceOptions struct {
	// Detector is the path of a YuNet or RetinaFace model in ONNX form.
	Detector string
	// Embedder is the path of an ArcFace-style model in ONNX form.
	Embedder string
	// EmbedderInput is how the embedder wants its pixels: arcface, imagenet, raw, or ORDER:MEAN:DEVIATION.
	EmbedderInput string
	// Threshold is the least cosine similarity at which a face is named; 0 stands for 0.45.
	Threshold float64
}

// Validate reports an option that is out of range or misspelt.
func (o FaceOptions) Validate() (err error) {
	if !(o.Threshold >= 0 && o.Threshold <= 1) {
		return fmt.Errorf("the threshold is a cosine between 0 and 1, not %v", o.Threshold)
	}
	if o.EmbedderInput != "" {
		_, err = face.ParseConvention(o.EmbedderInput)
	}
	return err
}

func (o FaceOptions) threshold() float64 { return cmp.Or(o.Threshold, face.Threshold) }

// Photo is what Identify saw. Sizes and boxes are in pixels of the photo as viewers show it, after EXIF rotation.
type Photo struct {
	Width  int    `json:"width"`
	Height int    `json:"height"`
	Faces  []Face `json:"faces"` // from left to right
}

// Face is one face in a photo.
type Face struct {
	Box Box `json:"box"`
	// ID is the enrolled person, or empty if the face is unknown. Label is then "unknown", and Reason says why.
	ID     string `json:"id,omitempty"`
	Label  string `json:"label"`
	Reason string `json:"reason,omitempty"`
	// Similarity is the cosine with the nearest enrolled face.
	Similarity float64 `json:"similarity"`
}

// Box is a rectangle, from its top left corner.
type Box struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

// Identify finds the faces in a JPEG, PNG or WebP image, and names those of enrolled people. It loads each model
// once for the KB, and sees at once what any process has added to the gallery or removed from it.
func (kb *KB) Identify(ctx context.Context, image io.Reader, options FaceOptions) (*Photo, error) {
	gallery, err := kb.gallery()
	if err != nil {
		return nil, err
	}
	if len(gallery.Entries) == 0 {
		return nil, fmt.Errorf("%w: add a photo of each person with `hoptrail faces add ENTITY PHOTO`", ErrNoGallery)
	}
	// In a new process the models load while the photo is decoded.
	var models faceModels
	var loading sync.WaitGroup
	loading.Go(func() { models, err = kb.faceModels(gallery, options) })
	decoded, photoErr := face.Decode(image)
	loading.Wait()
	if err := cmp.Or(err, photoErr, ctx.Err()); err != nil {
		return nil, err
	}
	seen, err := models.look(decoded, kernel.Threads())
	if err != nil {
		return nil, err
	}
	photo := &Photo{Width: seen.Width, Height: seen.Height}
	for i, found := range seen.Faces {
		f := Face{Box: boxOf(found.Box), Label: "unknown"}
		if f.ID, f.Reason, f.Similarity = gallery.Name(seen.Vectors[i], options.threshold()); f.ID != "" {
			f.Label = kb.personLabel(f.ID)
		}
		f.Similarity = math.Round(f.Similarity*1e4) / 1e4
		photo.Faces = append(photo.Faces, f)
	}
	return photo, nil
}

func boxOf(b face.Box) Box {
	x, y := int(math.Round(b.Min.X)), int(math.Round(b.Min.Y))
	return Box{x, y, int(math.Round(b.Max.X)) - x, int(math.Round(b.Max.Y)) - y}
}

// personLabel also serves a person whose facts have since been removed.
func (kb *KB) personLabel(id string) string {
	if e, ok := kb.graph.Lookup(id); ok {
		return kb.graph.Label(e)
	}
	return graph.DefaultLabel(id)
}

func (kb *KB) galleryPath() string { return filepath.Join(kb.dir, "faces.safetensors") }

type galleryCache struct {
	sync.Mutex
	file    os.FileInfo
	gallery *face.Gallery
}

// gallery returns the gallery as it now is on disk. The caller must not change it.
func (kb *KB) gallery() (*face.Gallery, error) {
	c, _ := cached(kb, "gallery", func() (*galleryCache, error) { return &galleryCache{}, nil })
	c.Lock()
	defer c.Unlock()
	file, err := os.Stat(kb.galleryPath())
	if err == nil && c.gallery != nil && os.SameFile(file, c.file) && file.ModTime().Equal(c.file.ModTime()) && file.Size() == c.file.Size() {
		return c.gallery, nil
	}
	c.file = file
	c.gallery, err = face.ReadGallery(kb.galleryPath())
	return c.gallery, err
}
