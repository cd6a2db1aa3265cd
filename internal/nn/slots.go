package nn

import "github.com/hoptrail/hoptrail/internal/kernel"

// Field is one part of the keys or values of some slots: for slot i, the first Width columns of Table's row Rows[i].
type Field struct {
	Table *Tensor
	Rows  []int32
	Width int
	// Fixed tables get no gradient.
	Fixed bool
	// Blank, if set, says for each sequence how many of its first slots have zeros in this field.
	Blank []int32
}

func (f Field) pick(table *Tensor, from, to int) kernel.Picked {
	return kernel.Picked{Matrix: table.Matrix(), List: f.Rows[from:to]}
}

// Slots gives each row of a batch a few key-value slots of its own. A key or a value is its fields side by side;
// they are read where they lie, and never copied.
type Slots struct {
	Segments
	Keys, Values []Field
}

func (s Slots) valueWidth() (width int) {
	for _, f := range s.Values {
		width += f.Width
	}
	return width
}

// along visits each field with the columns that belong to it, in the row of x for each sequence of slots.
func (s Slots) along(fields []Field, x *Tensor, visit func(f Field, columns []float32, from, to int)) {
	for i := range s.Len() {
		columns := x.Row(i)
		for _, f := range fields {
			from := s.Segments[i]
			if f.Blank != nil {
				from += int(f.Blank[i])
			}
			visit(f, columns[:f.Width], from, s.Segments[i+1])
			columns = columns[f.Width:]
		}
	}
}

// dots adds to dst, for each slot, the product of its fields with its row of x.
func (s Slots) dots(dst []float32, fields []Field, x *Tensor) {
	s.along(fields, x, func(f Field, columns []float32, from, to int) {
		f.pick(f.Table, from, to).Dots(dst[from:], columns)
	})
}

// sums adds to each row of dst the fields of its slots, under weights.
func (s Slots) sums(dst *Tensor, fields []Field, weights []float32) {
	s.along(fields, dst, func(f Field, columns []float32, from, to int) {
		f.pick(f.Table, from, to).Sum(columns, weights[from:])
	})
}

// spread adds to the gradient of each slot's fields its row of x, under weights.
func (s Slots) spread(t *Tape, fields []Field, x *Tensor, weights []float32) {
	s.along(fields, x, func(f Field, columns []float32, from, to int) {
		if !f.Fixed {
			f.pick(t.Grad(f.Table), from, to).Axpy(weights[from:], columns)
		}
	})
}

// Match returns probe·key for each slot, as one row. It is not recorded: it serves to choose slots.
func (s Slots) Match(t *Tape, probes *Tensor) *Tensor {
	y := t.Zeros(1, s.Segments[s.Len()])
	s.dots(y.Data, s.Keys, probes)
	return y
}

type slotAddress struct {
	Slots
	probes *Tensor
}

// Address returns the attention to each slot, as one row: the softmax of Match over each sequence. In training, a
// share of the slots drops out before the softmax, so that what is read keeps its scale.
func (s Slots) Address(t *Tape, probes *Tensor, dropout float32) *Tensor {
	const dropped = 30
	y := s.Match(t, probes)
	for i := range y.Data {
		if t.training && t.Rand.Float32() < dropout {
			y.Data[i] -= dropped
		}
	}
	for i := range s.Len() {
		if row := y.Data[s.Segments[i]:s.Segments[i+1]]; len(row) > 0 {
			kernel.Softmax(row, row)
		}
	}
	return Record(t, y, slotAddress{s, probes})
}

func (op *slotAddress) Backward(t *Tape, y, dy *Tensor) {
	for i := range op.Len() {
		first, n := op.Span(i)
		d := dy.Data[first:][:n] // becomes the gradient of the scores
		kernel.Affine(d, 1, d, -kernel.Dot(d, y.Data[first:]))
	}
	kernel.Mul(dy.Data, dy.Data, y.Data)
	op.sums(t.Grad(op.probes), op.Keys, dy.Data)
	op.spread(t, op.Keys, op.probes, dy.Data)
}

type slotRead struct {
	Slots
	weights *Tensor
}

// Read returns, for each sequence, the sum of its values under the weights.
func (s Slots) Read(t *Tape, weights *Tensor) *Tensor {
	y := t.Zeros(s.Len(), s.valueWidth())
	s.sums(y, s.Values, weights.Data)
	return Record(t, y, slotRead{s, weights})
}

func (op *slotRead) Backward(t *Tape, _, dy *Tensor) {
	op.dots(t.Grad(op.weights).Data, op.Values, dy)
	op.spread(t, op.Values, dy, op.weights.Data)
}

// Mean returns the mean value of each sequence. It is not recorded.
func (s Slots) Mean(t *Tape) *Tensor {
	y, weights := t.Zeros(s.Len(), s.valueWidth()), t.Floats(s.Segments[s.Len()])
	for i := range s.Len() {
		for slot := s.Segments[i]; slot < s.Segments[i+1]; slot++ {
			weights[slot] = 1 / float32(s.Segments[i+1]-s.Segments[i])
		}
	}
	s.sums(y, s.Values, weights)
	return y
}

// Untracked returns what compute does, as a constant: nothing in it is recorded, or dropped out.
func (t *Tape) Untracked(compute func() *Tensor) *Tensor {
	defer func(training bool) { t.training = training }(t.training)
	t.training = false
	return compute()
}

type lastColumns struct{ x *Tensor }

// LastColumns returns the last n columns of x.
func (t *Tape) LastColumns(x *Tensor, n int) *Tensor {
	y := t.New(x.Rows, n)
	for i := range y.Rows {
		copy(y.Row(i), x.Row(i)[x.Cols-n:])
	}
	return Record(t, y, lastColumns{x})
}

func (op *lastColumns) Backward(t *Tape, _, dy *Tensor) {
	dx := t.Grad(op.x)
	for i := range dy.Rows {
		row := dx.Row(i)[dx.Cols-dy.Cols:]
		kernel.Add(row, row, dy.Row(i))
	}
}

type rowWeighting struct{ x, weights *Tensor }

// WeighRows multiplies each row of x by its element of weights.
func (t *Tape) WeighRows(x, weights *Tensor) *Tensor {
	y := t.New(x.Rows, x.Cols)
	for i, weight := range weights.Data {
		kernel.Scale(y.Row(i), weight, x.Row(i))
	}
	return Record(t, y, rowWeighting{x, weights})
}

func (op *rowWeighting) Backward(t *Tape, _, dy *Tensor) {
	dx, dWeights := t.Grad(op.x), t.Grad(op.weights)
	for i, weight := range op.weights.Data {
		kernel.Axpy(dx.Row(i), weight, dy.Row(i))
		dWeights.Data[i] += kernel.Dot(dy.Row(i), op.x.Row(i))
	}
}
