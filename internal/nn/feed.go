package nn

import "github.com/hoptrail/hoptrail/internal/kernel"

// The layers here work in the memory of a linear layer's result. A deep network's tensors outgrow the caches, so
// each one that is not kept saves a round trip to main memory.

type residual struct {
	linear
	mask
	base *Tensor
}

// Residual returns base + Dropout(l.Forward(x), share).
func (l Linear) Residual(t *Tape, base, x *Tensor, share float32) *Tensor {
	layer, y := l.apply(t, x)
	mustMatch(base, y)
	op := residual{layer, t.drawMask(len(y.Data), share), base}
	op.apply(kernel.Mul, y.Data, y.Data)
	kernel.Add(y.Data, y.Data, base.Data)
	return Record(t, y, op)
}

func (op *residual) Backward(t *Tape, y, dy *Tensor) {
	t.AddGrad(op.base, dy.Data)
	op.apply(kernel.Mul, dy.Data, dy.Data)
	op.linear.Backward(t, y, dy)
}

type rectified struct {
	linear
	mask
}

// Rectified returns Dropout(Relu(l.Forward(x)), share).
func (l Linear) Rectified(t *Tape, x *Tensor, share float32) *Tensor {
	layer, y := l.apply(t, x)
	op := rectified{layer, t.drawMask(len(y.Data), share)}
	kernel.Relu(y.Data, y.Data)
	op.apply(kernel.Mul, y.Data, y.Data)
	return Record(t, y, op)
}

func (op *rectified) Backward(t *Tape, y, dy *Tensor) {
	inner := t.Wrap(y.Rows, y.Cols, y.Data)
	op.apply(kernel.Mul, dy.Data, dy.Data)
	kernel.ReluGrad(t.Grad(inner).Data, y.Data, dy.Data)
	op.linear.Backward(t, y, t.Grad(inner))
	t.releaseGrad(inner)
}
