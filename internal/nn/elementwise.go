package nn

import "github.com/hoptrail/hoptrail/internal/kernel"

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
