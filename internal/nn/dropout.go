package nn

import (
	"math/rand/v2"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// Drawing a number for each element would cost more than the layers around it, so dropout copies runs of its mask
// from random places in one table.
const maskTable, maskRun = 1 << 14, 256

// mask is 0 for a dropped element and scales up the others. The zero value keeps everything.
type mask struct {
	table  []float32
	places []int32
}

func (t *Tape) drawMask(n int, share float32) mask {
	if !t.training || share == 0 {
		return mask{}
	}
	if t.masks[share] == nil {
		table := make([]float32, maskTable)
		for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(maskTable)[int(share*maskTable):] {
			table[i] = 1 / (1 - share)
		}
		t.masks[share] = table
	}
	m := mask{t.masks[share], t.Ints((n + maskRun - 1) / maskRun)}
	for i := range m.places {
		m.places[i] = t.Rand.Int32N(maskTable - maskRun)
	}
	return m
}

func (m mask) apply(multiply func(dst, x, y []float32), dst, x []float32) {
	for i, place := range m.places {
		multiply(dst[i*maskRun:min((i+1)*maskRun, len(dst))], x[i*maskRun:], m.table[place:])
	}
}

type dropout struct {
	x *Tensor
	mask
}

// Dropout zeroes a share of x and scales up the rest. Outside training it returns x.
func (t *Tape) Dropout(x *Tensor, share float32) *Tensor {
	op := dropout{x, t.drawMask(len(x.Data), share)}
	if op.table == nil {
		return x
	}
	y := t.New(x.Rows, x.Cols)
	op.apply(kernel.Mul, y.Data, x.Data)
	return Record(t, y, op)
}

func (op *dropout) Backward(t *Tape, _, dy *Tensor) {
	op.apply(kernel.MulAdd, t.Grad(op.x).Data, dy.Data)
}
