package onnx

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hoptrail/hoptrail/internal/testenv"
)

// pattern is the input that testdata/reference.py gave to ONNX Runtime.
func pattern(shape []int, scale float32) Tensor {
	t := Tensor{Shape: shape, Data: make([]float32, size(shape))}
	for i := range t.Data {
		t.Data[i] = float32((i*i*7+i*13)%1021) / 4 * scale
	}
	return t
}

func read(t testing.TB, path ...string) []byte {
	t.Helper()
	file, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func load(t testing.TB, path ...string) *Model {
	t.Helper()
	m, err := Load(read(t, path...))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

type recording struct {
	Model   string
	Shape   []int
	Scale   float32
	Outputs []struct {
		Shape  []int
		Step   int
		Values []float64
		Total  float64
	}
}

func (r recording) check(t *testing.T, m *Model, input Tensor, threads int) {
	outputs, err := m.Run(input, threads)
	if err != nil || len(outputs) != len(r.Outputs) {
		t.Errorf("%d outputs, %v", len(outputs), err)
		return
	}
	for i, want := range r.Outputs {
		got, total := outputs[i], 0.0
		for _, x := range got.Data {
			total += math.Abs(float64(x))
		}
		if !slices.Equal(got.Shape, want.Shape) || !(math.Abs(total-want.Total) <= 1e-4*want.Total) {
			t.Errorf("output %d has shape %v and total %v, want %v and %v", i, got.Shape, total, want.Shape, want.Total)
			continue
		}
		for j, value := range want.Values {
			if x := float64(got.Data[j*want.Step]); !(math.Abs(x-value) <= 1e-4*(math.Abs(value)+total/float64(len(got.Data)))) {
				t.Errorf("output %d, element %d is %v, want %v", i, j*want.Step, x, value)
			}
		}
	}
}

// replay runs each recording in both layouts and on several numbers of threads at once, and then on used memory.
func replay(t *testing.T, recordings, folder string) {
	for line := range bytes.Lines(read(t, "testdata", recordings)) {
		var r recording
		if err := json.Unmarshal(line, &r); err != nil {
			t.Fatal(err)
		}
		t.Run(r.Model, func(t *testing.T) {
			m, input := load(t, folder, r.Model), pattern(r.Shape, r.Scale)
			image := *new(workspace).collect(input.view(), true)
			var group sync.WaitGroup
			group.Go(func() { r.check(t, m, input, 1) })
			group.Go(func() { r.check(t, m, image, 5) })
			group.Wait()
			r.check(t, m, image, 2)
		})
	}
}

func TestOperatorsAgreeWithONNXRuntime(t *testing.T) { replay(t, "small.jsonl", "testdata") }

func TestFaceModelsAgreeWithONNXRuntime(t *testing.T) {
	replay(t, "faces.jsonl", testenv.Data(t, "faces", "models"))
}

func TestUnsupportedOperatorsAreNamed(t *testing.T) {
	file := []byte(strings.NewReplacer("Gemm", "LSTM", "Flatten", "NonZero").Replace(string(read(t, "testdata", "arcface.onnx"))))
	var unsupported *UnsupportedError
	if _, err := Load(file); !errors.As(err, &unsupported) || !slices.Equal(unsupported.Operators, []string{"LSTM", "NonZero"}) {
		t.Errorf("got %v", err)
	}
}

func TestBadFilesAndInputsAreErrors(t *testing.T) {
	file := read(t, "testdata", "arcface.onnx")
	for _, bad := range [][]byte{nil, []byte("version https://git-lfs"), file[:len(file)/2]} {
		if _, err := Load(bad); err == nil || !strings.Contains(err.Error(), "not an ONNX model") {
			t.Errorf("%d bytes: got %v", len(bad), err)
		}
	}
	if _, err := load(t, "testdata", "arcface.onnx").Run(pattern([]int{1, 3, 96, 96}, 1), 1); err == nil || !strings.Contains(err.Error(), "[1 3 112 112]") {
		t.Errorf("got %v", err)
	}
}

func TestScalesInput(t *testing.T) {
	if !load(t, "testdata", "arcface.onnx").ScalesInput || load(t, "testdata", "windows.onnx").ScalesInput {
		t.Error("only arcface.onnx scales its own input")
	}
}

func FuzzLoadAndRun(f *testing.F) {
	for _, name := range []string{"windows.onnx", "shapes9.onnx", "shapes17.onnx"} {
		f.Add(read(f, "testdata", name))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		m, err := Load(file)
		if err != nil {
			return
		}
		outputs, _ := m.Run(pattern([]int{1, 3, 9, 14}, 1), 2)
		for _, out := range outputs {
			if len(out.Data) != size(out.Shape) {
				t.Errorf("shape %v holds %d values", out.Shape, len(out.Data))
			}
		}
	})
}

// BenchmarkRun times the shared models, or those that match the pattern in $HOPTRAIL_BENCH_MODELS.
func BenchmarkRun(b *testing.B) {
	glob := os.Getenv("HOPTRAIL_BENCH_MODELS")
	if glob == "" {
		glob = testenv.Data(b, "faces", "models", "*.onnx")
	}
	paths, _ := filepath.Glob(glob)
	for _, path := range paths {
		m := load(b, path)
		side := cmp.Or(m.Input.Shape[2], 640)
		input := pattern([]int{1, 3, side, side}, 1)
		input.ChannelsLast = true
		for _, threads := range []int{1, 2} {
			b.Run(fmt.Sprintf("%s/threads=%d", filepath.Base(path), threads), func(b *testing.B) {
				for b.Loop() {
					if _, err := m.Run(input, threads); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
