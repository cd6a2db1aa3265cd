package hoptrail

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/testenv"
)

// To the toy models a face is a bright square, and a person is a colour.
var (
	toyModels        = FaceOptions{Detector: "internal/face/testdata/detector.onnx", Embedder: "internal/face/testdata/embedder.onnx"}
	red, green, blue = color.RGBA{255, 0, 0, 255}, color.RGBA{0, 255, 0, 255}, color.RGBA{0, 0, 255, 255}
	yellow           = color.RGBA{255, 255, 0, 255}
)

// faceFixture is a knowledge base of a few people, and stops the test at any error.
type faceFixture struct {
	testing.TB
	kb      *KB
	options FaceOptions
}

func (f faceFixture) check(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func newFaceFixture(t testing.TB, options FaceOptions) faceFixture {
	f, b, dir := faceFixture{TB: t, options: options}, graph.NewBuilder(), t.TempDir()
	for id, label := range map[string]string{"Q1": "Rosa", "Q2": "Gwen", "Q3": "Twin", "Q4": "Twin", "Q76": "Barack Obama", "Q2105": "Jacques Chirac"} {
		b.Add(id, "is_a", "person")
		b.SetLabel(id, label)
	}
	f.check(store.SaveGraph(dir, b.Build()))
	return f.open(dir)
}

func (f faceFixture) open(dir string) faceFixture {
	kb, err := Open(dir)
	f.check(err)
	f.Cleanup(func() { _ = kb.Close() })
	return faceFixture{f.TB, kb, f.options}
}

// squares draws up to three toy faces from left to right, each higher than the last.
func squares(colours ...color.RGBA) []byte {
	img := image.NewRGBA(image.Rect(0, 0, 256, 256))
	for i, c := range colours {
		draw.Draw(img, image.Rect(0, 0, 32, 32).Add(image.Pt(96*i+16, 144-32*i)).Inset(-10), image.NewUniform(c), image.Point{}, draw.Src)
	}
	var file bytes.Buffer
	_ = png.Encode(&file, img)
	return file.Bytes()
}

func (f faceFixture) save(path string, file []byte) string {
	f.check(os.MkdirAll(filepath.Dir(path), 0o777))
	f.check(os.WriteFile(path, file, 0o666))
	return path
}

func (f faceFixture) portrait(entity string, colours ...color.RGBA) Portrait {
	return Portrait{Entity: entity, Path: f.save(filepath.Join(f.TempDir(), entity+".png"), squares(colours...))}
}

func (f faceFixture) add(portraits ...Portrait) *Enrolment {
	f.Helper()
	report, err := f.kb.AddFaces(f.Context(), portraits, EnrolOptions{FaceOptions: f.options})
	f.check(err)
	return report
}

// labels identifies a photo with the models that the gallery remembers.
func (f faceFixture) labels(file []byte) (labels []string) {
	f.Helper()
	photo, err := f.kb.Identify(f.Context(), bytes.NewReader(file), FaceOptions{})
	f.check(err)
	for _, face := range photo.Faces {
		labels = append(labels, face.Label)
	}
	return labels
}

func (f faceFixture) expect(file []byte, want ...string) {
	if f.Helper(); !slices.Equal(f.labels(file), want) {
		f.Errorf("got %q, want %q", f.labels(file), want)
	}
}

func (f faceFixture) enrolled() (list string) {
	gallery, err := f.kb.Faces()
	f.check(err)
	for _, p := range gallery.People {
		list += fmt.Sprint(p.Label, len(p.Photos))
	}
	return list
}

func TestIdentifyNamesOnlyEnrolledPeople(t *testing.T) {
	f := newFaceFixture(t, toyModels)
	f.add(f.portrait("rosa", red), f.portrait("Q2", green))
	f.expect(squares(green, blue, red), "Gwen", "unknown", "Rosa")
	photo, err := f.kb.Identify(t.Context(), bytes.NewReader(squares(yellow)), FaceOptions{})
	f.check(err)
	if want := (Face{Box{0, 128, 64, 64}, "", "unknown", "too close to two enrolled people", 0.7071}); photo.Faces[0] != want {
		t.Errorf("got %+v, want %+v", photo.Faces[0], want)
	}
}

func TestIdentifyErrors(t *testing.T) {
	f := newFaceFixture(t, toyModels)
	expect := func(file []byte, options FaceOptions, want error, remedy string) {
		t.Helper()
		if _, err := f.kb.Identify(t.Context(), bytes.NewReader(file), options); !errors.Is(err, want) || !strings.Contains(err.Error(), remedy) {
			t.Errorf("got %v, want %v and %q", err, want, remedy)
		}
	}
	expect(squares(red), toyModels, ErrNoGallery, "hoptrail faces add")
	f.add(f.portrait("Rosa", red))
	expect(squares(), toyModels, ErrNoFace, "upright")
	expect([]byte("text"), toyModels, ErrBadPhoto, "JPEG")
	expect(squares(red), FaceOptions{Detector: "absent.onnx"}, ErrNoFaceModels, "hoptrail fetch faces")
	expect(squares(red), FaceOptions{Embedder: "internal/onnx/testdata/arcface.onnx"}, ErrOtherEmbedder, "embedder.onnx")
	expect(squares(red), FaceOptions{EmbedderInput: "bgr:0:1"}, ErrOtherEmbedder, "input raw")
}

func TestAddFacesIsAllOrNothing(t *testing.T) {
	f := newFaceFixture(t, toyModels)
	good := f.portrait("Rosa", red)
	for want, bad := range map[string]Portrait{
		"no face found": f.portrait("Gwen"), "--face N": f.portrait("Gwen", green, blue), "Gwen.png: ": {Entity: "Gwen", Path: "Gwen.png"},
		"several entities": f.portrait("Twin", blue), `did you mean "Q76"`: f.portrait("Barak Obama", blue),
	} {
		if _, err := f.kb.AddFaces(t.Context(), []Portrait{good, bad}, EnrolOptions{FaceOptions: toyModels}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if f.enrolled() != "" {
		t.Fatalf("%s was added", f.enrolled())
	}
	report, err := f.kb.AddFaces(t.Context(), []Portrait{good, f.portrait("Gwen"), good, f.portrait("Q3", red)}, EnrolOptions{FaceOptions: toyModels, SkipBad: true})
	f.check(err)
	if report.Added != 2 || report.Repeated != 1 || len(report.Skipped) != 1 || !strings.Contains(fmt.Sprint(report.Notices), "looks like Rosa") {
		t.Errorf("got %+v", report)
	}
}

func TestEnrolAFolder(t *testing.T) {
	f, dir := newFaceFixture(t, toyModels), t.TempDir()
	for path, file := range map[string][]byte{
		"Rosa/1 with a friend.png": squares(blue, color.RGBA{255, 50, 0, 255}), "Rosa/old/2.PNG": squares(red), "gwen.png": squares(green),
		"Rosa/._2.PNG": nil, "Rosa/Thumbs.db": nil, ".trash/x.png": nil, "README.txt": nil,
	} {
		f.save(filepath.Join(dir, path), file)
	}
	portraits, err := PortraitsIn(dir)
	f.check(err)
	if f.add(portraits...); f.enrolled() != "Gwen1Rosa2" {
		t.Errorf("enrolled %s", f.enrolled())
	}
	f.expect(squares(blue, red), "unknown", "Rosa")
	f.save(filepath.Join(dir, "Q3", "notes.txt"), nil)
	portraits, err = PortraitsIn(dir)
	f.check(err)
	if _, err := f.kb.AddFaces(t.Context(), portraits, EnrolOptions{}); !errors.Is(err, errNoPhotos) {
		t.Errorf("a person without photos gave %v", err)
	}
}

func TestRemoveFacesErases(t *testing.T) {
	f := newFaceFixture(t, toyModels)
	f.add(f.portrait("Rosa", red), f.portrait("Gwen", green))
	if info, err := os.Stat(f.kb.galleryPath()); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the gallery is %v, %v", info, err)
	}
	f.save(filepath.Join(f.kb.dir, ".faces.safetensors.partial-1"), []byte("Rosa.png, as a killed writer left it"))
	server := f.open(f.kb.dir)
	server.expect(squares(red), "Rosa")
	if n, err := f.kb.RemoveFaces(t.Context(), "rosa"); n != 1 || err != nil {
		t.Fatal(n, err)
	}
	server.expect(squares(red, green), "unknown", "Gwen")
	files, _ := filepath.Glob(filepath.Join(f.kb.dir, "*"))
	for _, path := range files {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("Rosa.png")) {
			t.Errorf("%s still holds her", path)
		}
	}
	if _, err := f.kb.RemoveFaces(t.Context(), "Rosa"); err == nil {
		t.Error("removed twice")
	}
	_, err := f.kb.RemoveFaces(t.Context(), "Q2")
	f.check(err)
	if _, err := os.Stat(f.kb.galleryPath()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the empty gallery is still there: %v", err)
	}
}

func TestConcurrentFaceWritersLoseNothing(t *testing.T) {
	f := newFaceFixture(t, toyModels)
	f.add(f.portrait("Gwen", green))
	var writers sync.WaitGroup
	for i := range uint8(6) {
		other, portrait := f.open(f.kb.dir), f.portrait("Rosa", color.RGBA{255, 0, 40 * i, 255})
		writers.Go(func() { other.add(portrait) })
		writers.Go(func() { f.expect(squares(green), "Gwen") })
	}
	if writers.Wait(); f.enrolled() != "Gwen1Rosa6" {
		t.Errorf("enrolled %s", f.enrolled())
	}
}

func TestKilledFaceWriterLeavesAWholeGallery(t *testing.T) {
	if dir := os.Getenv("HOPTRAIL_TEST_FACE_WRITER"); dir != "" {
		f := faceFixture{TB: t}.open(dir)
		for range 10000 {
			portraits, _ := PortraitsOf("Rosa", filepath.Join(dir, "photos"))
			f.add(portraits...)
			fmt.Println("writing")
			_, _ = f.kb.RemoveFaces(context.Background(), "Rosa")
		}
		return
	}
	f := newFaceFixture(t, toyModels)
	f.add(f.portrait("Gwen", green))
	f.save(filepath.Join(f.kb.dir, "photos", "1.png"), squares(red))
	f.save(filepath.Join(f.kb.dir, "photos", "2.png"), squares(blue))
	for moment := range 25 {
		writer := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), "HOPTRAIL_TEST_FACE_WRITER="+f.kb.dir)
		output, err := writer.StdoutPipe()
		f.check(errors.Join(err, writer.Start()))
		line, _ := bufio.NewReader(output).ReadString('\n')
		time.Sleep(time.Duration(moment*moment) * 20 * time.Microsecond)
		f.check(writer.Process.Kill())
		_ = writer.Wait()
		if state := f.enrolled(); line != "writing\n" || state != "Gwen1" && state != "Gwen1Rosa2" {
			t.Fatalf("the writer said %q and left %q", line, state)
		}
	}
}

var sharedPeople = [2]struct{ label, photos string }{{"Barack Obama", "Barack_Obama/obama%d.jpg"}, {"Jacques Chirac", "Jacques_Chirac/chirac%d.jpg"}}

func sharedFaceFixture(t testing.TB, detector string) faceFixture {
	return newFaceFixture(t, FaceOptions{Detector: testenv.Data(t, "faces/models", detector), Embedder: testenv.Data(t, "faces/models/mobilefacenet_foamliu.onnx")})
}

func (f faceFixture) shared(person, photo int) (Portrait, []byte) {
	path := testenv.Data(f, "faces/photos", fmt.Sprintf(sharedPeople[person].photos, photo+1))
	file, err := os.ReadFile(path)
	f.check(err)
	return Portrait{Entity: sharedPeople[person].label, Path: path}, file
}

func (f faceFixture) sideBySide(files ...[]byte) []byte {
	canvas, x := image.NewRGBA(image.Rect(0, 0, 1200*len(files), 1200)), 0
	for _, file := range files {
		img, err := jpeg.Decode(bytes.NewReader(file))
		f.check(err)
		draw.Draw(canvas, img.Bounds().Add(image.Pt(x, 0)), img, image.Point{}, draw.Src)
		x += img.Bounds().Dx()
	}
	var file bytes.Buffer
	f.check(jpeg.Encode(&file, canvas.SubImage(image.Rect(0, 0, x, 1200)), nil))
	return file.Bytes()
}

// expectNamed passes over unknown faces: one of the photos has bystanders.
func (f faceFixture) expectNamed(file []byte, want ...string) {
	f.Helper()
	if got := slices.DeleteFunc(f.labels(file), func(label string) bool { return label == "unknown" }); !slices.Equal(got, want) {
		f.Errorf("named %q, want %q", got, want)
	}
}

func TestSharedPhotos(t *testing.T) {
	for detector, choices := range map[string]int{"yunet_n_dynamic.onnx": 4, "retinaface_mnet025.onnx": 1} {
		for enrolled := range choices {
			t.Run(fmt.Sprintf("%s/photo%d", detector, enrolled+1), func(t *testing.T) {
				f := sharedFaceFixture(t, detector)
				var others [][]byte
				var want []string
				for person := range 2 {
					_, err := f.kb.RemoveAllFaces(t.Context())
					f.check(err)
					portrait, _ := f.shared(person, enrolled)
					f.add(portrait)
					for photo := range 4 {
						_, stranger := f.shared(1-person, photo)
						f.expectNamed(stranger)
						if _, file := f.shared(person, photo); photo != enrolled {
							others, want = append(others, file), append(want, portrait.Entity)
						}
					}
				}
				first, _ := f.shared(0, enrolled)
				f.add(first)
				for i, file := range others {
					f.expectNamed(file, want[i])
				}
				f.expectNamed(f.sideBySide(others[5], others[0]), want[5], want[0])
				if enrolled == 0 {
					f.expectNamed(f.sideBySide(others...), want...)
				}
			})
		}
	}
}
