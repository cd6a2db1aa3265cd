package hoptrail

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hoptrail/hoptrail/internal/face"
)

// faceModels is a detector and an embedder, and how to record them in a gallery.
type faceModels struct {
	detector *face.Detector
	embedder *face.Embedder
	origin   face.Origin
}

// faceModels loads the models that the options name, or else the gallery's, and checks that they suit the gallery.
func (kb *KB) faceModels(gallery *face.Gallery, options FaceOptions) (m faceModels, err error) {
	if err := options.Validate(); err != nil {
		return m, err
	}
	made := gallery.Origin
	if m.embedder, m.origin.Embedder, err = loadFaceModel(kb, "embedder", options.Embedder, made.Embedder, face.NewEmbedder); err != nil {
		return m, err
	}
	if m.detector, m.origin.Detector, err = loadFaceModel(kb, "detector", options.Detector, made.Detector, face.NewDetector); err != nil {
		return m, err
	}
	m.origin.EmbedderDigest, m.origin.Input = m.embedder.Digest, cmp.Or(made.Input, m.embedder.Usual)
	if options.EmbedderInput != "" {
		m.origin.Input, _ = face.ParseConvention(options.EmbedderInput)
	}
	return m, m.suit(gallery)
}

func (m faceModels) suit(gallery *face.Gallery) error {
	made := gallery.Origin
	if len(gallery.Entries) == 0 || made.EmbedderDigest == m.origin.EmbedderDigest && made.Input == m.origin.Input {
		return nil
	}
	return fmt.Errorf("%w (%s, SHA-256 %.12s, input %s; this one has SHA-256 %.12s, input %s): give that one with --embedder, or run `hoptrail faces remove --all` and add the photos again",
		ErrOtherEmbedder, cmp.Or(made.Embedder, "the fetched model"), made.EmbedderDigest, made.Input, m.origin.EmbedderDigest, m.origin.Input)
}

func fetchedFaceModel(role string) (string, error) {
	dir, err := FetchOptions{}.Dir("faces")
	return filepath.Join(dir, map[string]string{"detector": "yunet_n_dynamic.onnx", "embedder": "MobileFaceNet.onnx"}[role]), err
}

// loadFaceModel loads the given file, or else the remembered one while it exists, or else the fetched one. It also
// returns the path to remember, which is empty for the fetched one.
func loadFaceModel[T any](kb *KB, role, given, remembered string, load func([]byte) (T, error)) (model T, path string, err error) {
	read := func(path string) (T, error) {
		return cached(kb, role+" "+path, func() (T, error) { return readFaceModel(role, path, load) })
	}
	if path = cmp.Or(given, remembered); path != "" {
		if path, err = filepath.Abs(path); err == nil {
			model, err = read(path)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return model, path, err
		}
	}
	if given == "" {
		if fetched, err := fetchedFaceModel(role); err == nil {
			if model, err = read(fetched); !errors.Is(err, fs.ErrNotExist) {
				return model, "", err
			}
		}
	}
	return model, "", fmt.Errorf("%w (%s): run `hoptrail fetch faces`, or name a file with --%s", ErrNoFaceModels, cmp.Or(path, "the "+role), role)
}

func readFaceModel[T any](role, path string, load func([]byte) (T, error)) (model T, err error) {
	const largest = 2 << 30 // that a protocol buffer can be
	info, err := os.Stat(path)
	if err != nil {
		return model, err
	}
	if !info.Mode().IsRegular() || info.Size() >= largest {
		return model, fmt.Errorf("cannot use %s as the %s: it is not an ONNX file", path, role)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return model, err
	}
	if model, err = load(file); err != nil {
		return model, fmt.Errorf("cannot use %s as the %s: %w", path, role, err)
	}
	return model, nil
}

// look finds and embeds a photo's faces.
func (m faceModels) look(photo *face.Photo, threads int) (seen face.Sighting, err error) {
	seen.Width, seen.Height = photo.Width, photo.Height
	if seen.Faces, err = m.detector.Detect(photo, threads); err != nil {
		return seen, fmt.Errorf("detector: %w", err)
	}
	if len(seen.Faces) == 0 {
		return seen, fmt.Errorf("%w: use a photo in which the faces are upright and not tiny", ErrNoFace)
	}
	if seen.Vectors, err = m.embedder.Embed(photo, seen.Faces, m.origin.Input, threads); err != nil {
		return seen, fmt.Errorf("embedder: %w", err)
	}
	return seen, nil
}
