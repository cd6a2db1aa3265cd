package nn

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// Linear is x·W + b.
type Linear struct{ Weight, Bias *Param }

// NewLinear returns a layer that roughly keeps the scale of its input.
func NewLinear(ps *Params, name string, in, out int) Linear {
	return NewScaledLinear(ps, name, in, out, 1/math.Sqrt(float64(in+out)/2))
}

// NewScaledLinear returns a layer whose weights start with the given deviation.
func NewScaledLinear(ps *Params, name string, in, out int, deviation float64) Linear {
	return Linear{ps.Normal(name+".weight", in, out, deviation), ps.Constant(name+".bias", 1, out, 0)}
}

// SetRate sets the factor on the layer's learning rate.
func (l Linear) SetRate(rate float32) { l.Weight.Rate, l.Bias.Rate = rate, rate }

type linear struct{ x, weight, bias *Tensor }

// Forward applies the layer to each row of x.
func (l Linear) Forward(t *Tape, x *Tensor) *Tensor {
	op, y := l.apply(t, x)
	return Record(t, y, op)
}

func (l Linear) apply(t *Tape, x *Tensor) (linear, *Tensor) {
	op, y := linear{x, t.Use(l.Weight), t.Use(l.Bias)}, t.New(x.Rows, l.Weight.Cols)
	t.Precision.MatMulBias(y.Matrix(), x.Matrix(), op.weight.Matrix(), op.bias.Data)
	return op, y
}

func (op *linear) Backward(t *Tape, y, dy *Tensor) {
	(&matMul{a: op.x, b: op.weight}).Backward(t, y, dy)
	addRows(op.bias.grad, dy)
}

func addRows(dst []float32, x *Tensor) {
	for i := range x.Rows {
		kernel.Add(dst, dst, x.Row(i))
	}
}

type matMul struct{ a, b *Tensor }

// MatMul returns a·b.
func (t *Tape) MatMul(a, b *Tensor) *Tensor {
	y := t.New(a.Rows, b.Cols)
	t.Precision.MatMul(y.Matrix(), a.Matrix(), b.Matrix())
	return Record(t, y, matMul{a, b})
}

func (op *matMul) Backward(t *Tape, _, dy *Tensor) {
	t.addProductGrad(op.a, dy.Matrix(), op.b.Matrix().T())
	t.addProductGrad(op.b, op.a.Matrix().T(), dy.Matrix())
}

type matMulT struct{ a, b *Tensor }

// MatMulT returns a·bᵀ: the dot product of each row of a with each row of b.
func (t *Tape) MatMulT(a, b *Tensor) *Tensor {
	y := t.New(a.Rows, b.Rows)
	t.Precision.MatMul(y.Matrix(), a.Matrix(), b.Matrix().T())
	return Record(t, y, matMulT{a, b})
}

func (op *matMulT) Backward(t *Tape, _, dy *Tensor) {
	t.addProductGrad(op.a, dy.Matrix(), op.b.Matrix())
	t.addProductGrad(op.b, dy.Matrix().T(), op.a.Matrix())
}

type transpose struct{ x *Tensor }

// Transpose returns xᵀ.
func (t *Tape) Transpose(x *Tensor) *Tensor {
	y := t.New(x.Cols, x.Rows)
	kernel.Transpose(y.Matrix(), x.Matrix())
	return Record(t, y, transpose{x})
}

func (op *transpose) Backward(t *Tape, _, dy *Tensor) {
	dx := t.New(dy.Cols, dy.Rows)
	kernel.Transpose(dx.Matrix(), dy.Matrix())
	t.AddGrad(op.x, dx.Data)
}
