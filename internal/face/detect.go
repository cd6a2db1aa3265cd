// Package face finds the faces in a photo, and names those that match a gallery of enrolled people.
//
// A [Detector] gives each face's box and five landmarks. An [Embedder] aligns the face by these and turns it into a
// unit vector, and a [Gallery] compares that with its own by cosine.
package face

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/onnx"
)

const (
	// detectorArea bounds the pixels that a detector of open size sees, whatever the photo's shape.
	detectorArea = 640 * 640
	// Past coarseSpacing pixels of the photo to one of the detector's, faces that could be named get too small to find.
	coarseSpacing = 3
	coarsestCell  = 32
	minScore      = 0.7
	// MaxFaces bounds the faces of one photo.
	MaxFaces = 1000
)

// Detection is a face in a photo.
type Detection struct {
	Box       Box
	Landmarks [5]Point // the eyes, the nose and the corners of the mouth, each pair from the photo's left
	Score     float64
}

// Detector is a YuNet or RetinaFace network. It is safe for concurrent use.
type Detector struct {
	model  *onnx.Model
	input  Convention
	decode func(outputs []onnx.Tensor, width, height int) ([]Detection, error)
	inputs sync.Pool
}

// NewDetector loads an ONNX file, and tells the kind of network from its outputs.
func NewDetector(file []byte) (*Detector, error) {
	model, err := loadImageModel(file)
	if err != nil {
		return nil, err
	}
	if order, ok := yuNetOutputs(model.Outputs); ok {
		return &Detector{model: model, input: yuNetInput, decode: order.decode}, nil
	}
	if len(model.Outputs) == 3 {
		return &Detector{model: model, input: retinaFaceInput, decode: decodeRetinaFace}, nil
	}
	return nil, errNoDetector
}

var errNoDetector = errors.New("its outputs are not those of a YuNet or RetinaFace detector")

func loadImageModel(file []byte) (*onnx.Model, error) {
	model, err := onnx.Load(file)
	if err != nil {
		return nil, err
	}
	const largestSide = 4096
	if shape := model.Input.Shape; len(shape) != 4 || shape[0] > 1 || shape[1] != 3 || max(shape[2], shape[3]) > largestSide {
		return nil, fmt.Errorf("its input has shape %v, where one image of 3 channels, height and width is expected", shape)
	}
	return model, nil
}

// Detect returns the photo's faces from left to right.
func (d *Detector) Detect(photo *Photo, threads int) ([]Detection, error) {
	var candidates []Detection
	for _, f := range d.frames(photo) {
		found, err := d.scan(photo, f, threads)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, found...)
	}
	faces := suppress(candidates)
	if len(faces) > MaxFaces {
		return nil, fmt.Errorf("%w: it shows more than %d faces; crop it", ErrTooLarge, MaxFaces)
	}
	slices.SortStableFunc(faces, func(a, b Detection) int { return cmp.Compare(a.Box.Centre().X, b.Box.Centre().X) })
	if d.fixed() {
		return faces, nil
	}
	failures := make([]error, len(faces))
	kernel.Parallel(threads, len(faces), func(_, i int) { failures[i] = d.refine(photo, &faces[i]) })
	return faces, cmp.Or(failures...)
}

// fixed reports whether the network takes one size of input only.
func (d *Detector) fixed() bool { return d.model.Input.Shape[2] > 0 && d.model.Input.Shape[3] > 0 }

// frame is a network's view of a photo.
type frame struct {
	width, height int
	toPhoto       affine
}

// frames returns a view of the whole photo and, if that would lose its small faces, a finer one.
func (d *Detector) frames(photo *Photo) []frame {
	w, h := float64(photo.Width), float64(photo.Height)
	if d.fixed() {
		height, width := d.model.Input.Shape[2], d.model.Input.Shape[3]
		spacing := max(1, w/float64(width), h/float64(height))
		return []frame{{width, height, scaling(spacing)}}
	}
	whole := func(spacing float64) frame {
		padded := func(n float64) int { return int(math.Ceil(n/spacing/coarsestCell)) * coarsestCell }
		return frame{padded(w), padded(h), scaling(spacing)}
	}
	spacing := max(1, math.Sqrt(w*h/detectorArea), max(w, h)*coarsestCell/detectorArea)
	if spacing > coarseSpacing {
		return []frame{whole(spacing), whole(spacing / 2)}
	}
	return []frame{whole(spacing)}
}

// refine finds a face's landmarks again in an upright close-up. Those of a large or tilted face are rough at first,
// which costs much of its similarity to the same person.
func (d *Detector) refine(photo *Photo, face *Detection) error {
	const (
		side, spacing = 128, 1.25 // in pixels of the template
		rounds        = 3
		settled       = 4 // pixels of the close-up
	)
	const corner = (templateSide - side*spacing) / 2
	for range rounds {
		closeUp := frame{side, side, affine{spacing, 0, corner, 0, spacing, corner}.then(alignment(face.Landmarks, template))}
		found, err := d.scan(photo, closeUp, 1)
		found = slices.DeleteFunc(found, func(f Detection) bool { return !f.Box.overlaps(face.Box) })
		if len(found) == 0 {
			return err
		}
		moved := 0.0
		for i, old := range face.Landmarks {
			var mean Point
			for _, f := range found {
				mean = Point{mean.X + f.Landmarks[i].X/float64(len(found)), mean.Y + f.Landmarks[i].Y/float64(len(found))}
			}
			face.Landmarks[i], moved = mean, max(moved, math.Hypot(mean.X-old.X, mean.Y-old.Y))
		}
		if moved < settled*closeUp.toPhoto.scale() {
			break
		}
	}
	return nil
}

// scan runs the network once, and returns its overlapping candidates in the photo's own pixels.
func (d *Detector) scan(photo *Photo, view frame, threads int) ([]Detection, error) {
	width, height, toPhoto := view.width, view.height, view.toPhoto
	buffer, _ := d.inputs.Get().(*[]float32)
	if buffer == nil || len(*buffer) < 3*width*height {
		buffer = new(make([]float32, 3*width*height))
	}
	defer d.inputs.Put(buffer)
	outputs, err := d.model.Run(photo.sample(*buffer, view, d.input, threads), threads)
	if err != nil {
		return nil, err
	}
	found, err := d.decode(outputs, width, height)
	whole := Box{Max: Point{float64(photo.Width), float64(photo.Height)}}
	for i := range found {
		f := &found[i]
		f.Box = boxAround(toPhoto.apply(f.Box.Centre()), f.Box.Width()*toPhoto.scale(), f.Box.Height()*toPhoto.scale()).intersect(whole)
		for j, landmark := range f.Landmarks {
			f.Landmarks[j] = toPhoto.apply(landmark)
		}
	}
	return slices.DeleteFunc(found, func(f Detection) bool { return !(f.Box.area() >= 1) }), err
}

// suppress keeps the best of each group of overlapping candidates. It stops once there are too many faces.
func suppress(candidates []Detection) (faces []Detection) {
	slices.SortStableFunc(candidates, func(a, b Detection) int { return cmp.Compare(b.Score, a.Score) })
	for _, c := range candidates {
		if len(faces) <= MaxFaces && !slices.ContainsFunc(faces, func(f Detection) bool { return f.Box.overlaps(c.Box) }) {
			faces = append(faces, c)
		}
	}
	return faces
}
