package nn

import "github.com/hoptrail/hoptrail/internal/kernel"

// LayerNorm gives each row mean 0 and deviation 1, then a learned gain and bias.
type LayerNorm struct{ Gain, Bias *Param }

// NewLayerNorm returns a layer for rows of the given width.
func NewLayerNorm(ps *Params, name string, width int) LayerNorm {
	return LayerNorm{ps.Constant(name+".gain", 1, width, 1), ps.Constant(name+".bias", 1, width, 0)}
}

type layerNorm struct {
	x, gain, bias *Tensor
	means, scales []float32
}

// Forward applies the layer to each row of x.
func (l LayerNorm) Forward(t *Tape, x *Tensor) *Tensor {
	op, y := layerNorm{x, t.Use(l.Gain), t.Use(l.Bias), t.Floats(x.Rows), t.Floats(x.Rows)}, t.New(x.Rows, x.Cols)
	for i := range x.Rows {
		op.means[i], op.scales[i] = kernel.LayerNorm(y.Row(i), x.Row(i), op.gain.Data, op.bias.Data)
	}
	return Record(t, y, op)
}

func (op *layerNorm) Backward(t *Tape, _, dy *Tensor) {
	dx := t.Grad(op.x)
	for i := range dy.Rows {
		kernel.LayerNormGrad(dx.Row(i), op.gain.grad, op.bias.grad, dy.Row(i), op.x.Row(i), op.gain.Data, op.means[i], op.scales[i])
	}
}

type logSoftmax struct {
	x             *Tensor
	probabilities *Tensor
}

// LogSoftmax turns each row of scores into log probabilities.
func (t *Tape) LogSoftmax(x *Tensor) *Tensor {
	op, y := logSoftmax{x, t.New(x.Rows, x.Cols)}, t.New(x.Rows, x.Cols)
	for i := range x.Rows {
		kernel.Affine(y.Row(i), 1, x.Row(i), -kernel.Softmax(op.probabilities.Row(i), x.Row(i)))
	}
	return Record(t, y, op)
}

func (op *logSoftmax) Backward(t *Tape, _, dy *Tensor) {
	t.AddGrad(op.x, dy.Data)
	dx := t.Grad(op.x)
	for i := range dy.Rows {
		kernel.Axpy(dx.Row(i), -kernel.Sum(dy.Row(i)), op.probabilities.Row(i))
	}
}
