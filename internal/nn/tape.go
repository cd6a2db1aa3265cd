// Package nn is a small float32 autodiff tape with the layers and optimisers that hoptrail's models need.
//
// Tensors are matrices. A batch of sequences is stored row after row, without padding, and described by Segments.
// A Tape takes its memory from arenas that Reset recycles, so a training step allocates nothing once warm.
// A Tape belongs to one goroutine; many tapes may read the same Params, and each gathers its own gradients.
package nn

import (
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// Tensor is a row-major matrix. It is valid until its tape is reset.
type Tensor struct {
	Rows, Cols int
	Data       []float32
	grad       []float32
}

// Row returns row i.
func (x *Tensor) Row(i int) []float32 { return x.Data[i*x.Cols:][:x.Cols] }

// Matrix views the tensor for package kernel.
func (x *Tensor) Matrix() kernel.Matrix { return kernel.Dense(x.Rows, x.Cols, x.Data) }

// Segments cuts rows into sequences: sequence i is rows s[i] to s[i+1].
type Segments []int

// Len returns the number of sequences.
func (s Segments) Len() int { return len(s) - 1 }

// Span returns the first row and the length of sequence i.
func (s Segments) Span(i int) (first, n int) { return s[i], s[i+1] - s[i] }

// Operator is a recorded step. Backward adds to its operands' gradients, given its output and the gradient there.
type Operator interface {
	Backward(t *Tape, y, dy *Tensor)
}

// Tape computes tensors and, in training, remembers how.
type Tape struct {
	// Rand drives dropout and sampling. Seed sets its state.
	Rand *rand.Rand
	// Precision is that of large products. Training rounds their factors; answers are always computed in float32.
	Precision kernel.Precision

	source    rand.PCG
	training  bool
	floats    arena[float32]
	lasting   slab
	ints      arena[int32]
	tensors   arena[Tensor]
	steps     []step
	operators map[reflect.Type]interface{ reset() }
	gradients []gradient  // by Param.index
	released  [][]float32 // gradients that Backward is done with, the latest last
	masks     map[float32][]float32
}

type step struct {
	operator Operator
	output   *Tensor
}

// NewTape returns a tape. Only a training tape records steps and applies dropout.
func NewTape(training bool) *Tape {
	t := &Tape{training: training, operators: map[reflect.Type]interface{ reset() }{}, masks: map[float32][]float32{}}
	t.floats.create = kernel.Aligned
	t.Rand = rand.New(&t.source)
	if training {
		t.Precision = kernel.BFloat16
	}
	return t
}

// Training reports whether the tape records.
func (t *Tape) Training() bool { return t.training }

// Seed restarts Rand.
func (t *Tape) Seed(a, b uint64) { t.source.Seed(a, b) }

// Reset recycles every tensor. The gradients of parameters stay until an optimiser takes them.
func (t *Tape) Reset() {
	t.floats.reset()
	t.ints.reset()
	t.tensors.reset()
	t.steps, t.released = t.steps[:0], t.released[:0]
	for _, operators := range t.operators {
		operators.reset()
	}
}

// Floats returns scratch space, aligned to a cache line and not cleared.
func (t *Tape) Floats(n int) []float32 { return t.floats.take((n + 15) &^ 15)[:n:n] }

// Ints returns scratch space that is not cleared.
func (t *Tape) Ints(n int) []int32 { return t.ints.take(n) }

// New returns a tensor that is not cleared.
func (t *Tape) New(rows, cols int) *Tensor { return t.Wrap(rows, cols, t.Floats(rows*cols)) }

// Zeros returns a tensor of zeros.
func (t *Tape) Zeros(rows, cols int) *Tensor {
	x := t.New(rows, cols)
	clear(x.Data)
	return x
}

// Wrap views data as a tensor.
func (t *Tape) Wrap(rows, cols int, data []float32) *Tensor {
	x := &t.tensors.take(1)[0]
	*x = Tensor{Rows: rows, Cols: cols, Data: data[:rows*cols]}
	return x
}

// Grad returns the gradient of x, at first zeros. A loss adds its own gradient here before Backward.
func (t *Tape) Grad(x *Tensor) *Tensor {
	if x.grad == nil {
		x.grad = t.newGrad(len(x.Data))
		clear(x.grad)
	}
	return t.Wrap(x.Rows, x.Cols, x.grad)
}

// newGrad prefers memory that was released lately, as that is still in the cache.
func (t *Tape) newGrad(n int) []float32 {
	const lately = 12
	for i := len(t.released) - 1; i >= max(0, len(t.released)-lately); i-- {
		if grad := t.released[i]; len(grad) == n {
			t.released = slices.Delete(t.released, i, i+1)
			return grad
		}
	}
	return t.Floats(n)
}

func (t *Tape) releaseGrad(x *Tensor) { t.released, x.grad = append(t.released, x.grad), nil }

// AddGrad adds d to the gradient of x.
func (t *Tape) AddGrad(x *Tensor, d []float32) {
	if x.grad == nil {
		x.grad = t.newGrad(len(x.Data))
		copy(x.grad, d)
		return
	}
	kernel.Add(x.grad, x.grad, d)
}

// addProductGrad adds a·b to the gradient of x.
func (t *Tape) addProductGrad(x *Tensor, a, b kernel.Matrix) {
	multiply := kernel.Precision.MatMulAdd
	if x.grad == nil {
		x.grad, multiply = t.newGrad(len(x.Data)), kernel.Precision.MatMul
	}
	multiply(t.Precision, kernel.Dense(x.Rows, x.Cols, x.grad), a, b)
}

// Record notes that op computed y, and returns y. Slices in op must stay unchanged until Backward.
func Record[T any, P interface {
	*T
	Operator
}](t *Tape, y *Tensor, op T) *Tensor {
	if !t.training {
		return y
	}
	kind := reflect.TypeFor[T]()
	if t.operators[kind] == nil {
		t.operators[kind] = new(arena[T])
	}
	kept := &t.operators[kind].(*arena[T]).take(1)[0]
	*kept = op
	t.steps = append(t.steps, step{P(kept), y})
	return y
}

// Backward carries the gradients that the losses have set back to the parameters. It may be called once per Reset,
// and uses up the gradients of all computed tensors.
func (t *Tape) Backward() {
	for i := len(t.steps) - 1; i >= 0; i-- {
		if s := t.steps[i]; s.output.grad != nil {
			s.operator.Backward(t, s.output, t.Grad(s.output))
			t.releaseGrad(s.output)
		}
	}
}
