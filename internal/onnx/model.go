// Package onnx runs small convolutional networks from ONNX files, one image at a time, on package kernel.
//
// Load folds constants, normalisations and activations into the convolutions, and joins these into chains. A chain
// passes a few rows at a time from layer to layer, so that its intermediate images never leave the cache.
package onnx

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Port names an input or output. A dimension that the model leaves open is 0.
type Port struct {
	Name  string
	Shape []int
}

// Model is a loaded network with one input. It is safe for concurrent use.
type Model struct {
	Input   Port
	Outputs []Port
	// ScalesInput reports that the network begins by shifting or scaling its input, and so expects raw pixels.
	ScalesInput bool

	steps      []step
	constants  []*Tensor // by slot; the input is slot 0, and nil marks what steps compute
	results    []int
	workspaces sync.Pool
}

// step computes one slot from others.
type step struct {
	op      string
	run     func(w *workspace, in []*Tensor) *Tensor
	inputs  []int
	output  int
	expired []int // the slots that no later step reads
}

// UnsupportedError lists the operators that a model uses and this package lacks.
type UnsupportedError struct{ Operators []string }

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("unsupported ONNX operator %q", strings.Join(e.Operators, ", "))
}

// modelError carries a complaint about a model from where it is found up to Load or Run.
type modelError struct{ error }

func fail(format string, arguments ...any) { panic(modelError{fmt.Errorf(format, arguments...)}) }

func require(ok bool, format string, arguments ...any) {
	if !ok {
		fail(format, arguments...)
	}
}

// catch turns a complaint into an error. An index out of range is one too: a file states every index that is used.
func catch(err *error, op *string) {
	switch cause := recover().(type) {
	case nil:
		return
	case modelError:
		*err = cause.error
	case runtime.Error:
		*err = fmt.Errorf("its inputs or attributes are malformed (%w)", cause)
	default:
		panic(cause)
	}
	if *op != "" {
		*err = fmt.Errorf("operator %s: %w", *op, *err)
	}
}

// Load reads the contents of an ONNX file. It keeps no reference to them.
func Load(file []byte) (_ *Model, err error) {
	p := planner{}
	defer catch(&err, &p.op)
	p.graph = decodeModel(file)
	if unknown := unsupported(p.nodes); len(unknown) > 0 {
		return nil, &UnsupportedError{unknown}
	}
	return p.plan(), nil
}

func unsupported(nodes []*node) (unknown []string) {
	for _, n := range nodes {
		if operators[n.op] == nil && layerMakers[n.op] == nil {
			unknown = append(unknown, n.op)
		}
	}
	slices.Sort(unknown)
	return slices.Compact(unknown)
}

// Run computes the outputs, in the order of m.Outputs, on up to threads cores.
func (m *Model) Run(input Tensor, threads int) (outputs []Tensor, err error) {
	op := ""
	defer catch(&err, &op)
	m.checkInput(input)
	w, _ := m.workspaces.Get().(*workspace)
	if w == nil {
		w = &workspace{}
	}
	w.team = &team{size: min(threads, mostThreads)}
	slots := slices.Clone(m.constants)
	slots[0] = &input
	var in []*Tensor
	for _, s := range m.steps {
		op, in = s.op, in[:0]
		for _, slot := range s.inputs {
			in = append(in, slots[slot])
		}
		slots[s.output] = s.run(w, in)
		for _, slot := range s.expired {
			w.release(slots[slot].Data)
		}
	}
	for _, slot := range m.results {
		t := slots[slot]
		outputs = append(outputs, Tensor{Shape: slices.Clone(t.Shape), Data: slices.Clone(w.arranged(t, t.Shape, false))})
	}
	w.releaseFrom(0)
	m.workspaces.Put(w)
	return outputs, nil
}

func (m *Model) checkInput(t Tensor) {
	fits := m.Input.Shape == nil || slices.EqualFunc(m.Input.Shape, t.Shape, func(want, got int) bool { return want == 0 || want == got })
	require(fits && len(t.Data) == size(t.Shape), "it takes an input of shape %v, not %v", m.Input.Shape, t.Shape)
}
