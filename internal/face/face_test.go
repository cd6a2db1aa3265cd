package face

import (
	"bytes"
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hoptrail/hoptrail/internal/onnx"
	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/testenv"
)

func TestAlignmentUndoesAnySimilarity(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		a, b := rng.NormFloat64(), rng.NormFloat64()
		moved, landmarks := affine{a, -b, 500 * rng.Float64(), b, a, 500 * rng.Float64()}, template
		for i := range landmarks {
			landmarks[i] = moved.apply(template[i])
		}
		got, want := alignment(landmarks, template).apply(Point{3, 100}), moved.apply(Point{3, 100})
		if math.Hypot(got.X-want.X, got.Y-want.Y) > 1e-6 {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestConventions(t *testing.T) {
	for _, s := range []string{"arcface", "imagenet", "raw", "bgr:104,117,123:1,1,1", "rgb:127.5,127.5,127.5:128,128,128"} {
		if got := must(ParseConvention(s)).String(); got != s {
			t.Errorf("%s became %s", s, got)
		}
	}
	for _, s := range []string{"", "rgb", "rgb:1,2:1", "hsv:0:1", "rgb:0:0", "rgb:nan:1"} {
		if _, err := ParseConvention(s); err == nil {
			t.Errorf("%q was accepted", s)
		}
	}
}

func TestRetinaFaceAnchors(t *testing.T) {
	const anchors = 2 * (8*4 + 4*2 + 2*1) // for 64×32 pixels
	const second = 2*(8*4+5) + 1          // the larger anchor of the middle grid's cell (1, 1)
	scores, boxes, landmarks := make([]float32, 2*anchors), make([]float32, 4*anchors), make([]float32, 10*anchors)
	scores[2*second+1], boxes[4*second], boxes[4*second+3], landmarks[10*second+9] = 1, 1, 5*math.Ln2, -1
	found := must(decodeRetinaFace([]onnx.Tensor{{Data: boxes}, {Data: scores}, {Data: landmarks}}, 64, 32))
	if len(found) != 1 {
		t.Fatalf("found %v", found)
	}
	box, mouth := found[0].Box, found[0].Landmarks[4]
	got := []float32{float32(box.Centre().X), float32(box.Centre().Y), float32(box.Width()), float32(box.Height()), float32(mouth.X), float32(mouth.Y)}
	expectNear(t, "box and mouth", got, []float32{36.8, 24, 128, 256, 24, 11.2}, 1e-3)
}

func at(degrees float64) []float32 {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return []float32{float32(cos), float32(sin)}
}

func twoPeople() *Gallery {
	return &Gallery{Origin{"digest", imageNet, "", "d.onnx"}, []Entry{{"ann", "a.jpg", at(0)}, {"bob", "b.jpg", at(60)}, {"ann", "c.jpg", at(-5)}}}
}

func TestName(t *testing.T) {
	for degrees, want := range map[float64]string{-3: "ann", 20: "ann", 28: Ambiguous, 32: Ambiguous, 45: "bob", 122: "bob", 125: NoMatch, 180: NoMatch} {
		if id, reason, _ := twoPeople().Name(at(degrees), Threshold); id+reason != want {
			t.Errorf("at %v°: %q %q, want %q", degrees, id, reason, want)
		}
	}
}

func TestGalleryFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "faces.safetensors")
	if err := twoPeople().Write(path); err != nil {
		t.Fatal(err)
	}
	file := must(os.ReadFile(path))
	for _, path := range []string{path, "testdata/version1.safetensors"} {
		if got := must(ReadGallery(path)); !reflect.DeepEqual(got, twoPeople()) {
			t.Errorf("%s holds %+v", path, got)
		}
	}
	file[len(file)-1] ^= 1
	for _, damaged := range [][]byte{file, file[:len(file)/2]} {
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadGallery(path); !errors.Is(err, store.ErrDamaged) || !strings.Contains(err.Error(), "faces remove --all") {
			t.Errorf("got %v", err)
		}
	}
}

func TestSubject(t *testing.T) {
	sighting := func(centresAndWidths ...float64) (s Sighting) {
		s.Width, s.Height = 1000, 400
		for pair := range slices.Chunk(centresAndWidths, 2) {
			s.Vectors = append(s.Vectors, at(180-90*float64(len(s.Faces))))
			s.Faces = append(s.Faces, Detection{Box: boxAround(Point{pair[0], 200}, pair[1], pair[1])})
		}
		return s
	}
	const refused = -1
	for name, c := range map[string]struct {
		Sighting
		id             string
		position, want int
	}{
		"alone":                     {sighting(100, 60), "eve", 0, 0},
		"too small":                 {sighting(500, 40), "eve", 0, refused},
		"two alike":                 {sighting(300, 100, 550, 110), "eve", 0, refused},
		"chosen":                    {sighting(300, 100, 550, 110), "eve", 1, 0},
		"chosen and absent":         {sighting(300, 100), "eve", 2, refused},
		"largest and central":       {sighting(300, 100, 550, 150), "eve", 0, 1},
		"largest but at the side":   {sighting(500, 100, 900, 150), "eve", 0, refused},
		"before a distant crowd":    {sighting(500, 50, 800, 200), "eve", 0, 1},
		"like the enrolled, though": {sighting(200, 100, 500, 300, 900, 100), "ann", 0, 2},
	} {
		if got, err := c.Subject(twoPeople(), c.id, c.position, Threshold); (err != nil) != (c.want == refused) || err == nil && got != c.want {
			t.Errorf("%s: got %d, %v", name, got, err)
		}
	}
}

func TestModelsInTheWrongRole(t *testing.T) {
	if _, err := NewDetector(must(os.ReadFile("testdata/embedder.onnx"))); !errors.Is(err, errNoDetector) {
		t.Errorf("got %v", err)
	}
	if _, err := NewEmbedder(must(os.ReadFile("testdata/detector.onnx"))); err == nil {
		t.Error("a detector passed for an embedder")
	}
}

// The same face must be found and recognised when it is tilted, fills the photo, or is a speck in it.
func TestOneFaceAtManySizesAndAngles(t *testing.T) {
	read := func(path string) []byte { return must(os.ReadFile(testenv.Data(t, "faces", path))) }
	detector, embedder := must(NewDetector(read("models/yunet_n_dynamic.onnx"))), must(NewEmbedder(read("models/mobilefacenet_foamliu.onnx")))
	embed := func(name string, p *Photo) ([]float32, Box) {
		faces := must(detector.Detect(p, 2))
		if len(faces) != 1 {
			t.Fatalf("%s: %d faces", name, len(faces))
		}
		return must(embedder.Embed(p, faces, embedder.Usual, 2))[0], faces[0].Box
	}
	original := must(Decode(bytes.NewReader(read("photos/Jacques_Chirac/chirac2.jpg"))))
	want, box := embed("original", original)
	for name, c := range map[string]struct{ side, faceWidth, degrees float64 }{
		"close-up": {900, 720, 0}, "thumbnail": {112, 90, 0}, "left": {700, 200, -35}, "right": {700, 200, 35}, "distant": {3000, 56, 0},
	} {
		sin, cos := math.Sincos(c.degrees * math.Pi / 180)
		zoom, side := box.Width()/c.faceWidth, int(c.side)
		toPhoto := affine{1, 0, -c.side / 2, 0, 1, -c.side / 2}.then(affine{zoom * cos, -zoom * sin, box.Centre().X, zoom * sin, zoom * cos, box.Centre().Y})
		img := image.NewRGBA(image.Rect(0, 0, side, side))
		for i, value := range render(original, side, side, toPhoto, rawRGB) {
			img.Pix[i/3*4+i%3] = uint8(min(max(value, 0), 255))
		}
		changed := newPhoto(img, "png")
		changed.orient(1)
		if got, _ := embed(name, changed); (Entry{Vector: want}).cosine(got) < 0.8 {
			t.Errorf("%s: similarity %.2f", name, Entry{Vector: want}.cosine(got))
		}
	}
}
