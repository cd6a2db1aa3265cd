package face

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func render(p *Photo, width, height int, toPhoto affine, input Convention) []float32 {
	return p.sample(make([]float32, 3*width*height), frame{width, height, toPhoto}, input, 2).Data
}

func expectNear(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Fatalf("%s: value %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func pictures() (paths []string) {
	for _, extension := range []string{"jpg", "png", "webp"} {
		paths = append(paths, must(filepath.Glob("testdata/*."+extension))...)
	}
	return paths
}

func TestEveryFormatAndOrientationGivesTheSamePicture(t *testing.T) {
	if len(pictures()) != 12 {
		t.Fatalf("found %v", pictures())
	}
	for _, path := range pictures() {
		p := must(Decode(bytes.NewReader(must(os.ReadFile(path)))))
		if p.Width != 64 || p.Height != 32 {
			t.Errorf("%s is %d×%d", path, p.Width, p.Height)
		}
		quarters := render(p, 2, 2, affine{xx: 32, yy: 16}, rawRGB)
		expectNear(t, path, quarters, []float32{230, 20, 20, 20, 200, 40, 10, 30, 220, 250, 250, 250}, 6)
	}
}

func TestGreyJPEG(t *testing.T) {
	grey, file := image.NewGray(image.Rect(0, 0, 1, 1)), &bytes.Buffer{}
	grey.Pix[0] = 99
	if err := jpeg.Encode(file, grey, nil); err != nil {
		t.Fatal(err)
	}
	expectNear(t, "grey, then outside", render(must(Decode(file)), 2, 1, scaling(1), rawRGB), []float32{99, 99, 99, 0, 0, 0}, 1)
}

func noise(width, height int) (*image.RGBA, *Photo) {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix)
	p := newPhoto(img, "png")
	p.orient(1)
	return img, p
}

func TestSampleAgreesWithAPlainLoop(t *testing.T) {
	img, p := noise(90, 71)
	input := must(ParseConvention("BGR:1,2,3:2"))
	for _, toPhoto := range []affine{scaling(1), scaling(1.37), {0.9, -0.5, 20, 0.5, 0.9, -9}} {
		var want []float32
		for i := range 80 * 70 * 3 {
			at, channel, value := toPhoto.apply(Point{float64(i/3%80) + 0.5, float64(i/3/80) + 0.5}), i%3, 0.0
			x, y := min(max(at.X-0.5, 0), 89), min(max(at.Y-0.5, 0), 70)
			for j := 0; j < 4 && min(at.X, at.Y, 90-at.X, 71-at.Y) >= 0; j++ {
				px, py := int(x)+j%2, int(y)+j/2
				weight := (1 - math.Abs(x-float64(px))) * (1 - math.Abs(y-float64(py)))
				value += weight * float64(img.Pix[img.PixOffset(min(px, 89), min(py, 70))+2-channel])
			}
			want = append(want, float32(value-float64(channel+1))/2)
		}
		expectNear(t, "sample", render(p, 80, 70, toPhoto, input), want, 0.3)
	}
}

func TestShrinkingAveragesAllPixels(t *testing.T) {
	_, p := noise(321, 321)
	for _, value := range render(p, 10, 10, scaling(32), rawRGB) {
		expectNear(t, "mean of noise", []float32{value}, []float32{128}, 12)
	}
}

func TestOversizedPhotoIsRefusedFromItsHeader(t *testing.T) {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	header := file.Bytes()[:33]
	binary.BigEndian.PutUint64(header[16:], 20000<<32|30000)
	binary.BigEndian.PutUint32(header[29:], crc32.ChecksumIEEE(header[12:29]))
	_, err := Decode(io.MultiReader(bytes.NewReader(header), iotest.ErrReader(errors.New("read past the header"))))
	if !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), "20000×30000") {
		t.Errorf("got %v", err)
	}
}

func TestBadPhotos(t *testing.T) {
	whole := must(os.ReadFile("testdata/cmyk.jpg"))
	for _, file := range [][]byte{nil, []byte("name,photo\n"), whole[:30], whole[:len(whole)-60]} {
		if _, err := Decode(bytes.NewReader(file)); !errors.Is(err, ErrBadPhoto) {
			t.Errorf("%d bytes: got %v", len(file), err)
		}
	}
}

func FuzzOrientation(f *testing.F) {
	for _, path := range pictures() {
		f.Add(must(os.ReadFile(path)))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, format := range []string{"jpeg", "png", "webp"} {
			if o := orientation(exifBlock(file, format)); o < 1 || o > 8 {
				t.Errorf("orientation %d", o)
			}
		}
	})
}
