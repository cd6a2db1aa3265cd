package nn

import "github.com/hoptrail/hoptrail/internal/kernel"

type gather struct {
	x    *Tensor
	rows []int32
}

// Gather returns the listed rows of x. A negative index gives zeros.
func (t *Tape) Gather(x *Tensor, rows []int32) *Tensor {
	y := t.New(len(rows), x.Cols)
	for i, row := range rows {
		if row < 0 {
			clear(y.Row(i))
		} else {
			copy(y.Row(i), x.Row(int(row)))
		}
	}
	return Record(t, y, gather{x, rows})
}

// Embed is Gather on a table of weights.
func (t *Tape) Embed(table *Param, rows []int32) *Tensor {
	return t.Gather(t.UseRows(table, rows), rows)
}

func (op *gather) Backward(t *Tape, _, dy *Tensor) {
	dx := t.Grad(op.x)
	for i, row := range op.rows {
		if row >= 0 {
			kernel.Add(dx.Row(int(row)), dx.Row(int(row)), dy.Row(i))
		}
	}
}

// Bags lists weighted sums of rows. The zero value is empty and ready for use.
type Bags struct {
	rows    []int32
	weights []float32
	ends    []int
}

// Add puts a row in the open bag.
func (b *Bags) Add(row int32, weight float32) {
	b.rows, b.weights = append(b.rows, row), append(b.weights, weight)
}

// Close ends the open bag, which may be empty.
func (b *Bags) Close() { b.ends = append(b.ends, len(b.rows)) }

// Len returns the number of closed bags.
func (b *Bags) Len() int { return len(b.ends) }

// Reset empties b and keeps its memory.
func (b *Bags) Reset() { b.rows, b.weights, b.ends = b.rows[:0], b.weights[:0], b.ends[:0] }

func (b *Bags) each(visit func(bag, row int, weight float32)) {
	item := 0
	for bag, end := range b.ends {
		for ; item < end; item++ {
			visit(bag, int(b.rows[item]), b.weights[item])
		}
	}
}

type bagSum struct {
	x    *Tensor
	bags Bags
}

// SumBags returns one row for each bag: the weighted sum of its rows of x.
func (t *Tape) SumBags(x *Tensor, bags *Bags) *Tensor {
	y := t.Zeros(bags.Len(), x.Cols)
	bags.each(func(bag, row int, weight float32) { kernel.Axpy(y.Row(bag), weight, x.Row(row)) })
	return Record(t, y, bagSum{x, *bags})
}

// EmbedBags is SumBags on a table of weights.
func (t *Tape) EmbedBags(table *Param, bags *Bags) *Tensor {
	return t.SumBags(t.UseRows(table, bags.rows), bags)
}

func (op *bagSum) Backward(t *Tape, _, dy *Tensor) {
	dx := t.Grad(op.x)
	op.bags.each(func(bag, row int, weight float32) { kernel.Axpy(dx.Row(row), weight, dy.Row(bag)) })
}

type mean struct {
	x        *Tensor
	segments Segments
}

// Mean returns the mean row of each sequence; zeros for an empty one.
func (t *Tape) Mean(x *Tensor, segments Segments) *Tensor {
	y := t.Zeros(segments.Len(), x.Cols)
	for i := range y.Rows {
		first, n := segments.Span(i)
		for row := first; row < first+n; row++ {
			kernel.Axpy(y.Row(i), 1/float32(n), x.Row(row))
		}
	}
	return Record(t, y, mean{x, segments})
}

func (op *mean) Backward(t *Tape, _, dy *Tensor) {
	dx := t.Grad(op.x)
	for i := range dy.Rows {
		first, n := op.segments.Span(i)
		for row := first; row < first+n; row++ {
			kernel.Axpy(dx.Row(row), 1/float32(n), dy.Row(i))
		}
	}
}

type concat struct{ a, b *Tensor }

// Concat returns a and b side by side.
func (t *Tape) Concat(a, b *Tensor) *Tensor {
	y := t.New(a.Rows, a.Cols+b.Cols)
	for i := range y.Rows {
		copy(y.Row(i), a.Row(i))
		copy(y.Row(i)[a.Cols:], b.Row(i))
	}
	return Record(t, y, concat{a, b})
}

func (op *concat) Backward(t *Tape, _, dy *Tensor) {
	da, db := t.Grad(op.a), t.Grad(op.b)
	for i := range dy.Rows {
		kernel.Add(da.Row(i), da.Row(i), dy.Row(i))
		kernel.Add(db.Row(i), db.Row(i), dy.Row(i)[da.Cols:])
	}
}

type reshape struct{ x *Tensor }

// Reshape views x with rows of another width.
func (t *Tape) Reshape(x *Tensor, cols int) *Tensor {
	return Record(t, t.Wrap(len(x.Data)/cols, cols, x.Data), reshape{x})
}

func (op *reshape) Backward(t *Tape, _, dy *Tensor) { t.AddGrad(op.x, dy.Data) }
