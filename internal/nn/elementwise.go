package nn

import (
	"math/rand/v2"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

func mustMatch(a, b *Tensor) {
	if a.Rows != b.Rows || a.Cols != b.Cols {
		panic("nn: tensor shapes do not match")
	}
}

type sum struct{ a, b *Tensor }

// Add returns a + b.
func (t *Tape) Add(a, b *Tensor) *Tensor {
	mustMatch(a, b)
	y := t.New(a.Rows, a.Cols)
	kernel.Add(y.Data, a.Data, b.Data)
	return Record(t, y, sum{a, b})
}

func (op *sum) Backward(t *Tape, _, dy *Tensor) {
	t.AddGrad(op.a, dy.Data)
	t.AddGrad(op.b, dy.Data)
}

type product struct{ a, b *Tensor }

// Mul returns a ⊙ b.
func (t *Tape) Mul(a, b *Tensor) *Tensor {
	mustMatch(a, b)
	y := t.New(a.Rows, a.Cols)
	kernel.Mul(y.Data, a.Data, b.Data)
	return Record(t, y, product{a, b})
}

func (op *product) Backward(t *Tape, _, dy *Tensor) {
	kernel.MulAdd(t.Grad(op.a).Data, dy.Data, op.b.Data)
	kernel.MulAdd(t.Grad(op.b).Data, dy.Data, op.a.Data)
}

type affine struct {
	x     *Tensor
	scale float32
}

// Affine returns scale·x + shift.
func (t *Tape) Affine(x *Tensor, scale, shift float32) *Tensor {
	y := t.New(x.Rows, x.Cols)
	kernel.Affine(y.Data, scale, x.Data, shift)
	return Record(t, y, affine{x, scale})
}

func (op *affine) Backward(t *Tape, _, dy *Tensor) { kernel.Axpy(t.Grad(op.x).Data, op.scale, dy.Data) }

type activation struct {
	x    *Tensor
	grad func(dst, y, dy []float32)
}

// Relu returns max(x, 0).
func (t *Tape) Relu(x *Tensor) *Tensor { return t.activate(x, kernel.Relu, kernel.ReluGrad) }

// Sigmoid returns 1 / (1 + exp(-x)).
func (t *Tape) Sigmoid(x *Tensor) *Tensor { return t.activate(x, kernel.Sigmoid, kernel.SigmoidGrad) }

// Tanh returns tanh(x).
func (t *Tape) Tanh(x *Tensor) *Tensor { return t.activate(x, kernel.Tanh, kernel.TanhGrad) }

func (t *Tape) activate(x *Tensor, f func(dst, x []float32), grad func(dst, y, dy []float32)) *Tensor {
	y := t.New(x.Rows, x.Cols)
	f(y.Data, x.Data)
	return Record(t, y, activation{x, grad})
}

func (op *activation) Backward(t *Tape, y, dy *Tensor) { op.grad(t.Grad(op.x).Data, y.Data, dy.Data) }

// Drawing a number for each element would cost more than the layers around it, so dropout copies runs of its mask
// from random places in one table.
const maskTable, maskRun = 1 << 14, 256

type dropout struct {
	x      *Tensor
	table  []float32
	places []int32
}

// Dropout zeroes a share of x and scales up the rest. Outside training it returns x.
func (t *Tape) Dropout(x *Tensor, share float32) *Tensor {
	if !t.training || share == 0 {
		return x
	}
	op := dropout{x, t.maskFor(share), t.Ints((len(x.Data) + maskRun - 1) / maskRun)}
	for i := range op.places {
		op.places[i] = t.Rand.Int32N(maskTable - maskRun)
	}
	y := t.New(x.Rows, x.Cols)
	op.apply(kernel.Mul, y.Data, x.Data)
	return Record(t, y, op)
}

func (op *dropout) Backward(t *Tape, _, dy *Tensor) {
	op.apply(kernel.MulAdd, t.Grad(op.x).Data, dy.Data)
}

func (op *dropout) apply(multiply func(dst, x, y []float32), dst, x []float32) {
	for i, place := range op.places {
		multiply(dst[i*maskRun:min((i+1)*maskRun, len(dst))], x[i*maskRun:], op.table[place:])
	}
}

func (t *Tape) maskFor(share float32) []float32 {
	if t.masks[share] == nil {
		table := make([]float32, maskTable)
		for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(maskTable)[int(share*maskTable):] {
			table[i] = 1 / (1 - share)
		}
		t.masks[share] = table
	}
	return t.masks[share]
}
