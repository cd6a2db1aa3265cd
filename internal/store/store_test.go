package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hoptrail/hoptrail/internal/flat"
	"github.com/hoptrail/hoptrail/internal/graph"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sampleModel() Model {
	return Model{"qa", []byte(`{"width":2}`), []Tensor{
		{"z", []int{2, 2}, []float32{1, 2, 3, 4}}, {"empty", []int{0, 3}, nil}, {"curvature", []int{}, []float32{0.5}}, {"a", []int{1}, []float32{-1}},
	}}
}

func encode(write func(io.Writer) error) []byte {
	var data bytes.Buffer
	must(0, write(&data))
	return data.Bytes()
}

func TestModelComesBackAsWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.safetensors")
	if _, err := ReadModel(path, "qa"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing file: %v", err)
	}
	must(0, WriteModel(path, sampleModel()))
	for range 20 { // the header is a map, whose order varies
		if got, err := ReadModel(path, "qa"); err != nil || !reflect.DeepEqual(got, sampleModel()) {
			t.Fatalf("got %v, %v", got, err)
		}
	}
	if _, err := ReadModel(path, "link"); !errors.Is(err, ErrWrongKind) {
		t.Errorf("wrong kind: %v", err)
	}
	later := bytes.Replace(encode(sampleModel().Encode), []byte(`version":"1"`), []byte(`version":"7"`), 1)
	if _, err := DecodeModel(path, later, "qa"); !errors.Is(err, ErrNewer) || !strings.Contains(err.Error(), "version 7") {
		t.Errorf("newer version: %v", err)
	}
}

func TestNoDamageToAModelGoesUnnoticed(t *testing.T) {
	data := encode(sampleModel().Encode)
	for i := range data {
		altered := bytes.Clone(data)
		altered[i] ^= 1
		for _, bad := range [][]byte{altered, data[:i]} {
			if m, err := DecodeModel("m", bad, "qa"); err == nil {
				t.Fatalf("damage at byte %d gave %v", i, m)
			}
		}
	}
}

func TestNoDamageToAGraphGoesUnnoticed(t *testing.T) {
	data := encode(func(w io.Writer) error {
		return writeSections(w, flat.Sections{"a": []byte("first"), "b": []byte("second")})
	})
	if got := must(readSections("g", data)); string(got["b"]) != "second" {
		t.Fatalf("got %q", got)
	}
	for i := range data {
		altered := bytes.Clone(data)
		altered[i] ^= 1
		for _, bad := range [][]byte{altered, data[:i], append(bytes.Clone(data), data[:i+1]...)} {
			if _, err := readSections("g", bad); !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNewer) {
				t.Fatalf("damage at byte %d: %v", i, err)
			}
		}
	}
	data[8] = 9
	if _, err := readSections("g", data); !errors.Is(err, ErrNewer) || !strings.Contains(err.Error(), "version 9") {
		t.Errorf("newer version: %v", err)
	}
}

func TestMappedSnapshotSurvivesAReplacement(t *testing.T) {
	dir, long := t.TempDir(), strings.Repeat("x", mapFrom)
	save := func(tail string) {
		b := graph.NewBuilder()
		b.Add("a", "r", tail)
		must(0, SaveGraph(dir, b.Build()))
	}
	save(long)
	old := must(OpenGraph(dir))
	defer old.Close()
	save("b")
	if old.Graph.ID(1) != long || must(OpenGraph(dir)).Graph.ID(1) != "b" {
		t.Error("a snapshot changed, or the new graph is not seen")
	}
}

func TestFailedWriteLeavesTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	must(0, os.WriteFile(path, []byte("old"), 0o600))
	err := WriteFile(path, 0o666, func(w io.Writer) error {
		must(w.Write(make([]byte, 1<<17)))
		return io.ErrShortWrite
	})
	if !errors.Is(err, io.ErrShortWrite) || string(must(os.ReadFile(path))) != "old" || len(must(os.ReadDir(dir))) != 1 {
		t.Errorf("%v, leaving %v", err, must(os.ReadDir(dir)))
	}
}

func TestSecondWriterWaits(t *testing.T) {
	dir := t.TempDir()
	unlock := must(Lock(t.Context(), dir, nil))
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	if _, err := Lock(ctx, dir, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("two writers at once: %v", err)
	}
	must(Lock(t.Context(), dir, unlock))()
}

func FuzzDecodeModel(f *testing.F) {
	f.Add(encode(sampleModel().Encode))
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := DecodeModel("m", data, "qa"); err == nil && !reflect.DeepEqual(m, sampleModel()) {
			t.Errorf("an altered file was read as %v", m)
		}
	})
}
