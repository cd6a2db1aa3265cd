package nn

import "github.com/hoptrail/hoptrail/internal/kernel"

type modulation struct{ x, gain, shift, features, weights *Tensor }

// Modulate returns x ⊙ gain + shift + features·weights, where gain and shift are one row each and
// the features take no gradient.
func (t *Tape) Modulate(x, gain, shift, features, weights *Tensor) *Tensor {
	y := t.New(x.Rows, x.Cols)
	t.Precision.MatMulBias(y.Matrix(), features.Matrix(), weights.Matrix(), shift.Data)
	gains := t.repeat(gain)
	for at := 0; at < len(y.Data); at += len(gains) {
		kernel.MulAdd(y.Data[at:min(at+len(gains), len(y.Data))], x.Data[at:], gains)
	}
	return Record(t, y, modulation{x, gain, shift, features, weights})
}

// repeats rows go to one kernel call, which costs more than one short row does.
const repeats = 16

func (t *Tape) repeat(row *Tensor) []float32 {
	repeated := t.New(repeats, row.Cols)
	for i := range repeats {
		copy(repeated.Row(i), row.Data)
	}
	return repeated.Data
}

func (op *modulation) Backward(t *Tape, _, dy *Tensor) {
	t.addProductGrad(op.weights, op.features.Matrix().T(), dy.Matrix())
	gains, dx := t.repeat(op.gain), t.Grad(op.x).Data
	dGains, dShifts := t.Zeros(repeats, dy.Cols), t.Zeros(repeats, dy.Cols)
	for at := 0; at < len(dy.Data); at += len(gains) {
		d := dy.Data[at:min(at+len(gains), len(dy.Data))]
		kernel.MulAdd(dx[at:][:len(d)], d, gains)
		kernel.MulAdd(dGains.Data[:len(d)], d, op.x.Data[at:])
		kernel.Add(dShifts.Data[:len(d)], dShifts.Data, d)
	}
	addRows(t.Grad(op.gain).Data, dGains)
	addRows(t.Grad(op.shift).Data, dShifts)
}
