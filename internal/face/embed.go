package face

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"

	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/onnx"
)

// template is where ArcFace models expect the landmarks, in pixel indices of a 112×112 crop.
var template = [5]Point{{38.2946, 51.6963}, {73.5318, 51.5014}, {56.0252, 71.7366}, {41.5493, 92.3655}, {70.7299, 92.2041}}

const (
	templateSide = 112
	// mobileFaceNet is the digest of the default embedder, whose input differs from that of ArcFace's own models.
	mobileFaceNet = "b7120c095d60094f28a4a54ba6a8bf51b297a6273fb40ef6350dfec1f63d9507"
)

// Embedder is an ArcFace-style network. It is safe for concurrent use.
type Embedder struct {
	// Digest is the SHA-256 of its file.
	Digest string
	// Usual is the input convention to use when the user names none.
	Usual Convention
	model *onnx.Model
}

// NewEmbedder loads an ONNX file.
func NewEmbedder(file []byte) (*Embedder, error) {
	model, err := loadImageModel(file)
	if err != nil {
		return nil, err
	}
	if len(model.Outputs) != 1 {
		return nil, fmt.Errorf("it has %d outputs, and an embedder has one", len(model.Outputs))
	}
	e := &Embedder{fmt.Sprintf("%x", sha256.Sum256(file)), arcFace, model}
	if e.Digest == mobileFaceNet {
		e.Usual = imageNet
	} else if model.ScalesInput {
		e.Usual = rawRGB
	}
	return e, nil
}

// Embed returns a unit vector for each face.
func (e *Embedder) Embed(photo *Photo, faces []Detection, input Convention, threads int) ([][]float32, error) {
	vectors, failures := make([][]float32, len(faces)), make([]error, len(faces))
	kernel.Parallel(threads, len(faces), func(_, i int) {
		vectors[i], failures[i] = e.embed(photo, e.crop(faces[i]), input, max(1, threads/len(faces)))
	})
	return vectors, cmp.Or(failures...)
}

// crop aligns a face. The template is scaled to the input's height, and centred in its width.
func (e *Embedder) crop(f Detection) frame {
	width, height := cmp.Or(e.model.Input.Shape[3], templateSide), cmp.Or(e.model.Input.Shape[2], templateSide)
	zoom := templateSide / float64(height)
	toTemplate := affine{zoom, 0, (templateSide-zoom*float64(width))/2 - 0.5, 0, zoom, -0.5}
	return frame{width, height, toTemplate.then(alignment(f.Landmarks, template))}
}

func (e *Embedder) embed(photo *Photo, crop frame, input Convention, threads int) ([]float32, error) {
	outputs, err := e.model.Run(photo.sample(make([]float32, 3*crop.width*crop.height), crop, input, 1), threads)
	if err != nil {
		return nil, err
	}
	vector := outputs[0].Data
	length := math.Sqrt(float64(kernel.Dot(vector, vector)))
	if !(length > 0) || math.IsInf(length, 0) {
		return nil, errors.New("its output is zero or not finite; check its input convention")
	}
	kernel.Scale(vector, float32(1/length), vector)
	return vector, nil
}
