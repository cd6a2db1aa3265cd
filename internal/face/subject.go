package face

import (
	"errors"
	"fmt"
	"math"
)

// MinEnrolWidth is the narrowest face to enrol, in pixels: blurred faces of different people look alike to an embedder.
const MinEnrolWidth = 48

// ErrNoFace means that a photo shows no face.
var ErrNoFace = errors.New("no face found")

// Sighting is a photo's faces from left to right, with their vectors.
type Sighting struct {
	Width, Height int
	Faces         []Detection
	Vectors       [][]float32
}

// Subject picks the face to enrol as a person: the one at the given position, counted from 1, or else the only one,
// the one that matches the person's enrolled faces, or the one that is clearly the largest and also the most central.
func (s Sighting) Subject(g *Gallery, id string, position int, threshold float64) (int, error) {
	subject := position - 1
	switch {
	case position > len(s.Faces):
		return 0, fmt.Errorf("there is no face %d: the photo shows %d", position, len(s.Faces))
	case position > 0:
	case len(s.Faces) == 1:
		subject = 0
	default:
		if subject = s.match(g, id, threshold); subject < 0 {
			subject = s.dominant()
		}
	}
	if subject < 0 {
		return 0, fmt.Errorf("it shows %d faces and none is clearly the subject: crop it, or choose one with --face N, counting from the left", len(s.Faces))
	}
	if width := s.Faces[subject].Box.Width(); width < MinEnrolWidth {
		return 0, fmt.Errorf("the face is %d pixels wide, too small to tell from others: use a photo where it has %d or more", int(width), MinEnrolWidth)
	}
	return subject, nil
}

func (s Sighting) match(g *Gallery, id string, threshold float64) int {
	best := -1
	for i, vector := range s.Vectors {
		if cosine, _ := g.Resembles(id, vector); cosine >= threshold {
			best, threshold = i, cosine
		}
	}
	return best
}

func (s Sighting) dominant() int {
	const clearly = 1.75 // times the area
	offCentre := func(b Box) float64 {
		return math.Hypot(b.Centre().X-float64(s.Width)/2, b.Centre().Y-float64(s.Height)/2)
	}
	largest := 0
	for i, f := range s.Faces {
		if f.Box.area() > s.Faces[largest].Box.area() {
			largest = i
		}
	}
	subject := s.Faces[largest].Box
	for i, f := range s.Faces {
		rival := f.Box.Width() >= subject.Width()/2 && offCentre(f.Box) < offCentre(subject)
		if i != largest && (rival || clearly*f.Box.area() > subject.area()) {
			return -1
		}
	}
	return largest
}
