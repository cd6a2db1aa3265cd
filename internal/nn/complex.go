package nn

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

type complexProduct struct{ a, b *Tensor }

// ComplexMul returns a ⊙ b, for rows that hold their real parts and then their imaginary parts.
func (t *Tape) ComplexMul(a, b *Tensor) *Tensor {
	mustMatch(a, b)
	y := t.Zeros(a.Rows, a.Cols)
	for i := range y.Rows {
		kernel.ComplexMulAdd(y.Row(i), a.Row(i), b.Row(i))
	}
	return Record(t, y, complexProduct{a, b})
}

func (op *complexProduct) Backward(t *Tape, _, dy *Tensor) {
	da, db := t.Grad(op.a), t.Grad(op.b)
	for i := range dy.Rows {
		kernel.ConjugateMulAdd(da.Row(i), dy.Row(i), op.b.Row(i))
		kernel.ConjugateMulAdd(db.Row(i), dy.Row(i), op.a.Row(i))
	}
}

type rotation struct{ angles *Tensor }

// Rotation turns each row of angles into complex numbers of modulus 1.
func (t *Tape) Rotation(angles *Tensor) *Tensor {
	y := t.New(angles.Rows, 2*angles.Cols)
	for i := range y.Rows {
		for j, angle := range angles.Row(i) {
			sin, cos := math.Sincos(float64(angle))
			y.Row(i)[j], y.Row(i)[angles.Cols+j] = float32(cos), float32(sin)
		}
	}
	return Record(t, y, rotation{angles})
}

func (op *rotation) Backward(t *Tape, y, dy *Tensor) {
	dx := t.Grad(op.angles)
	for i := range y.Rows {
		unit, d := y.Row(i), dy.Row(i)
		for j := range dx.Cols {
			dx.Row(i)[j] += unit[j]*d[dx.Cols+j] - unit[dx.Cols+j]*d[j]
		}
	}
}

// N3 is a loss: weight·Σ|x|³ over the complex numbers in the listed rows of a table.
func (t *Tape) N3(table *Param, rows []int32, weight float32) (loss float64) {
	x := t.UseRows(table, rows)
	dx := t.Grad(x)
	for _, row := range rows {
		loss += float64(kernel.CubedModuli(dx.Row(int(row)), x.Row(int(row)), weight))
	}
	return loss
}
