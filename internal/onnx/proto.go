package onnx

import (
	"encoding/binary"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hoptrail/hoptrail/internal/flat"
)

// field is one field of a protocol buffer message. The numbers below are those of onnx.proto.
type field struct {
	number protowire.Number
	value  []byte // without its tag and length
}

func consumed(n int) int {
	require(n >= 0, "it is not an ONNX model, or it is cut short")
	return n
}

func fields(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for len(message) > 0 {
			number, kind, n := protowire.ConsumeTag(message)
			message = message[consumed(n):]
			n = consumed(protowire.ConsumeFieldValue(number, kind, message))
			value := message[:n]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			if message = message[n:]; !yield(field{number, value}) {
				return
			}
		}
	}
}

// child follows a path of field numbers, and returns nil where one is missing.
func child(message []byte, path ...protowire.Number) []byte {
	if len(path) == 0 {
		return message
	}
	for f := range fields(message) {
		if f.number == path[0] {
			return child(f.value, path[1:]...)
		}
	}
	return nil
}

// appendInts reads one varint or a packed list. Extremes, which models use for "to the end", are clamped.
func appendInts(list []int, packed []byte) []int {
	for len(packed) > 0 {
		x, n := protowire.ConsumeVarint(packed)
		list, packed = append(list, clampInt(int64(x))), packed[consumed(n):]
	}
	return list
}

func clampInt(x int64) int { return int(min(max(x, -1<<30), 1<<30)) }

// firstInt reads a varint field, which is 0 when absent.
func firstInt(value []byte) int { return append(appendInts(nil, value), 0)[0] }

// appendFloats reads one float or a packed list, which is little-endian like every supported processor.
func appendFloats(list []float32, packed []byte) []float32 {
	old := len(list)
	list = append(list, make([]float32, len(packed)/4)...)
	copy(flat.Bytes(list[old:]), packed)
	return list
}

// graph is a model as its file states it.
type graph struct {
	nodes     []*node
	constants map[string]*Tensor
	inputs    []Port
	outputs   []Port
}

type node struct {
	op, output string
	inputs     []string
	attributes map[string]attribute
	opset      int
}

type attribute struct {
	ints   []int
	floats []float32
	text   string
	tensor *Tensor
}

func decodeModel(message []byte) *graph {
	opset := 0
	for f := range fields(message) {
		if f.number == 8 && standardDomain(child(f.value, 1)) {
			opset = firstInt(child(f.value, 2))
		}
	}
	g := &graph{constants: map[string]*Tensor{}}
	for f := range fields(child(message, 7)) {
		switch f.number {
		case 1:
			g.nodes = append(g.nodes, decodeNode(f.value, opset))
		case 5:
			g.constants[string(child(f.value, 8))] = decodeTensor(f.value)
		case 11:
			g.inputs = append(g.inputs, decodePort(f.value))
		case 12:
			g.outputs = append(g.outputs, decodePort(f.value))
		}
	}
	require(opset > 0 && len(g.outputs) > 0, "it is not an ONNX model, or it is cut short")
	return g
}

func standardDomain(name []byte) bool { return len(name) == 0 || string(name) == "ai.onnx" }

func decodePort(message []byte) Port {
	port := Port{Name: string(child(message, 1))}
	for dimension := range fields(child(message, 2, 1, 2)) {
		port.Shape = append(port.Shape, max(firstInt(child(dimension.value, 1)), 0))
	}
	return port
}

func decodeNode(message []byte, opset int) *node {
	n := &node{op: string(child(message, 4)), output: string(child(message, 2)), attributes: map[string]attribute{}, opset: opset}
	for f := range fields(message) {
		switch {
		case f.number == 1:
			n.inputs = append(n.inputs, string(f.value))
		case f.number == 5:
			n.attributes[string(child(f.value, 1))] = decodeAttribute(f.value)
		case f.number == 7 && !standardDomain(f.value):
			n.op = string(f.value) + "." + n.op
		}
	}
	return n
}

func decodeAttribute(message []byte) (a attribute) {
	for f := range fields(message) {
		switch f.number {
		case 2, 7:
			a.floats = appendFloats(a.floats, f.value)
		case 3, 8:
			a.ints = appendInts(a.ints, f.value)
		case 4:
			a.text = string(f.value)
		case 5:
			a.tensor = decodeTensor(f.value)
		}
	}
	return a
}

// The element types that a model may use.
const (
	typeFloat = 1
	typeInt32 = 6
	typeInt64 = 7
)

func decodeTensor(message []byte) *Tensor {
	kind := firstInt(child(message, 2))
	require(kind == typeFloat || kind == typeInt32 || kind == typeInt64,
		"it holds tensors of ONNX type %d; export it with float32 weights, unquantised", kind)
	t, ints := &Tensor{integer: kind != typeFloat}, []int(nil)
	for f := range fields(message) {
		switch {
		case f.number == 1:
			t.Shape = appendInts(t.Shape, f.value)
		case f.number == 4, f.number == 9 && kind == typeFloat:
			t.Data = appendFloats(t.Data, f.value)
		case f.number == 5, f.number == 7:
			ints = appendInts(ints, f.value)
		case f.number == 9:
			ints = rawInts(f.value, kind)
		case f.number == 13:
			fail("its weights are in a separate file; export it as one file")
		}
	}
	if t.integer {
		t.Data = toFloats(ints)
	}
	require(len(t.Data) == size(t.Shape), "a tensor of shape %v holds %d values", t.Shape, len(t.Data))
	return t
}

func rawInts(raw []byte, kind int) (list []int) {
	for ; kind == typeInt32 && len(raw) >= 4; raw = raw[4:] {
		list = append(list, clampInt(int64(int32(binary.LittleEndian.Uint32(raw)))))
	}
	for ; len(raw) >= 8; raw = raw[8:] {
		list = append(list, clampInt(int64(binary.LittleEndian.Uint64(raw))))
	}
	return list
}

// ints, int, float and text return an attribute, or the default when it is absent.
func (n *node) ints(name string, otherwise ...int) []int {
	if a, ok := n.attributes[name]; ok {
		return a.ints
	}
	return otherwise
}

func (n *node) int(name string, otherwise int) int { return n.ints(name, otherwise)[0] }

func (n *node) float(name string, otherwise float32) float32 {
	if a, ok := n.attributes[name]; ok {
		return a.floats[0]
	}
	return otherwise
}

func (n *node) text(name, otherwise string) string {
	if a, ok := n.attributes[name]; ok {
		return a.text
	}
	return otherwise
}
