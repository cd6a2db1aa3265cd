package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"unsafe"

	"github.com/cespare/xxhash/v2"
	"github.com/nlpodyssey/safetensors"

	"github.com/hoptrail/hoptrail/internal/flat"
)

// Tensor is a named array of weights.
type Tensor struct {
	Name  string
	Shape []int
	Data  []float32
}

// Model is what a model file holds. Kind tells models for different jobs apart.
type Model struct {
	Kind    string
	Meta    json.RawMessage
	Tensors []Tensor
}

const (
	modelVersion = 1
	// metaTensor holds Model.Meta as bytes: a header is limited to 100 MB and is slow to parse.
	metaTensor = "hoptrail.meta"
	retrain    = "train the model again"
)

func (m Model) checksum() string {
	sum := xxhash.New()
	fmt.Fprintf(sum, "%q %d ", m.Kind, len(m.Meta))
	_, _ = sum.Write(m.Meta)
	for _, t := range m.Tensors {
		fmt.Fprintf(sum, "%q %v ", t.Name, t.Shape)
		_, _ = sum.Write(flat.Bytes(t.Data))
	}
	return fmt.Sprintf("xxh64:%016x", sum.Sum64())
}

// WriteModel atomically writes m as a safetensors file.
func WriteModel(path string, m Model) error {
	return WriteFile(path, 0o666, m.Encode)
}

// view stands in for the library's TensorView, which refuses a scalar.
type view struct {
	dtype safetensors.DType
	shape []uint64
	data  []byte
}

func (v view) DType() safetensors.DType { return v.dtype }
func (v view) Shape() []uint64          { return v.shape }
func (v view) Data() []byte             { return v.data }
func (v view) DataLen() uint64          { return uint64(len(v.data)) }

// Encode writes m in the form that ReadModel reads.
func (m Model) Encode(w io.Writer) error {
	views, names := map[string]view{metaTensor: {safetensors.U8, []uint64{uint64(len(m.Meta))}, m.Meta}}, []string{}
	for _, t := range m.Tensors {
		if _, taken := views[t.Name]; taken {
			return fmt.Errorf("two tensors are named %q", t.Name)
		}
		shape, size := make([]uint64, len(t.Shape)), 1
		for i, n := range t.Shape {
			shape[i], size = uint64(n), size*n
		}
		if size != len(t.Data) {
			return fmt.Errorf("tensor %q has the shape %v and %d values", t.Name, t.Shape, len(t.Data))
		}
		views[t.Name], names = view{safetensors.F32, shape, flat.Bytes(t.Data)}, append(names, t.Name)
	}
	listed, err := json.Marshal(names)
	if err != nil {
		return err
	}
	return safetensors.SerializeToWriter(views, map[string]string{
		"hoptrail.version":  strconv.Itoa(modelVersion),
		"hoptrail.kind":     m.Kind,
		"hoptrail.tensors":  string(listed),
		"hoptrail.checksum": m.checksum(),
	}, w)
}

// ReadModel reads a model of the given kind, with its tensors in the order they were written.
// Its error wraps fs.ErrNotExist, ErrWrongKind, ErrNewer or ErrDamaged.
func ReadModel(path, kind string) (Model, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Model{}, err
	}
	return DecodeModel(path, data, kind)
}

// DecodeModel is ReadModel for a file that is in memory; the model points into data.
func DecodeModel(path string, data []byte, kind string) (Model, error) {
	size, header, err := safetensors.ReadMetadata(data)
	if err != nil {
		return Model{}, damaged(path, "it is cut short, or is not a safetensors file", retrain)
	}
	info := header.Metadata()
	version, err := strconv.Atoi(info["hoptrail.version"])
	if err != nil {
		return Model{}, fmt.Errorf("%s: %w: it is a safetensors file, but not a hoptrail model", path, ErrWrongKind)
	}
	if version > modelVersion {
		return Model{}, newer(path, version, modelVersion)
	}
	m, ok := modelOf(header, data[8+size:])
	if !ok || version < 1 || m.checksum() != info["hoptrail.checksum"] {
		return Model{}, damaged(path, "its checksum does not match", retrain)
	}
	if m.Kind != kind {
		return Model{}, fmt.Errorf("%s: %w: it holds a %q model, and a %q model is needed", path, ErrWrongKind, m.Kind, kind)
	}
	return m, nil
}

func modelOf(header safetensors.Metadata, data []byte) (Model, bool) {
	if uintptr(unsafe.Pointer(unsafe.SliceData(data)))%4 != 0 {
		data = bytes.Clone(data)
	}
	info, stored := header.Metadata(), header.Tensors()
	bytesOf := func(t *safetensors.TensorInfo) []byte {
		return data[t.DataOffsets[0]:t.DataOffsets[1]:t.DataOffsets[1]]
	}
	var names []string
	if stored[metaTensor] == nil || json.Unmarshal([]byte(info["hoptrail.tensors"]), &names) != nil {
		return Model{}, false
	}
	m := Model{Kind: info["hoptrail.kind"], Meta: bytesOf(stored[metaTensor])}
	for _, name := range names {
		t := stored[name]
		if t == nil || t.DType != safetensors.F32 {
			return Model{}, false
		}
		shape := make([]int, len(t.Shape))
		for i, n := range t.Shape {
			shape[i] = int(n)
		}
		m.Tensors = append(m.Tensors, Tensor{name, shape, flat.View[float32](bytesOf(t))})
	}
	return m, true
}
