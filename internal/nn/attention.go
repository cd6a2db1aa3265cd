package nn

import (
	"math"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// Attention says who attends to whom: the rows of each sequence of Queries to those of the same sequence of Keys,
// in Heads groups of columns.
type Attention struct {
	Queries, Keys Segments
	Heads         int
}

// head locates one head of one sequence.
type head struct {
	offset, index, heads int
	query, queries       int
	key, keys            int
}

func (h head) weights(w *Tensor) kernel.Matrix {
	return kernel.Dense(h.queries, h.keys, w.Data[h.offset:])
}

func (h head) ofQueries(x *Tensor) kernel.Matrix { return h.part(x, h.query, h.queries) }
func (h head) ofKeys(x *Tensor) kernel.Matrix    { return h.part(x, h.key, h.keys) }

func (h head) part(x *Tensor, first, n int) kernel.Matrix {
	width := x.Cols / h.heads
	return x.Matrix().Block(first, h.index*width, n, width)
}

func (a Attention) each(visit func(head)) (size int) {
	h := head{heads: a.Heads}
	for i := range a.Queries.Len() {
		h.query, h.queries = a.Queries.Span(i)
		h.key, h.keys = a.Keys.Span(i)
		for h.index = 0; h.index < a.Heads; h.index++ {
			visit(h)
			h.offset += h.queries * h.keys
		}
	}
	return h.offset
}

type attentionWeights struct {
	Attention
	q, k  *Tensor
	scale float32
}

// Weights returns softmax(q·kᵀ/√width) as one row: a queries×keys block for each sequence and, within it, each head.
func (a Attention) Weights(t *Tape, q, k *Tensor) *Tensor {
	scale := float32(1 / math.Sqrt(float64(q.Cols/a.Heads)))
	y := t.New(1, a.each(func(head) {}))
	a.each(func(h head) {
		w := h.weights(y)
		kernel.MatMul(w, h.ofQueries(q), h.ofKeys(k).T())
		kernel.Scale(w.Data, scale, w.Data)
		for i := range w.Rows {
			row := w.Row(i)
			kernel.Scale(row, 1/kernel.ExpSum(row, row, kernel.Max(row)), row)
		}
	})
	return Record(t, y, attentionWeights{a, q, k, scale})
}

func (op *attentionWeights) Backward(t *Tape, y, dy *Tensor) {
	dq, dk := t.Grad(op.q), t.Grad(op.k)
	op.each(func(h head) {
		w, d := h.weights(y), h.weights(dy) // d becomes the gradient of the scores
		for i := range w.Rows {
			kernel.Affine(d.Row(i), op.scale, d.Row(i), -op.scale*kernel.Dot(w.Row(i), d.Row(i)))
		}
		kernel.Mul(d.Data, d.Data, w.Data)
		kernel.MatMulAdd(h.ofQueries(dq), d, h.ofKeys(op.k))
		kernel.MatMulAdd(h.ofKeys(dk), d.T(), h.ofQueries(op.q))
	})
}

type attentionMix struct {
	Attention
	weights, v *Tensor
}

// Mix returns, for each query, the sum of the rows of v under its weights.
func (a Attention) Mix(t *Tape, weights, v *Tensor) *Tensor {
	y := t.New(a.Queries[a.Queries.Len()], v.Cols)
	a.each(func(h head) { kernel.MatMul(h.ofQueries(y), h.weights(weights), h.ofKeys(v)) })
	return Record(t, y, attentionMix{a, weights, v})
}

func (op *attentionMix) Backward(t *Tape, _, dy *Tensor) {
	dw, dv := t.Grad(op.weights), t.Grad(op.v)
	op.each(func(h head) {
		kernel.MatMulAdd(h.weights(dw), h.ofQueries(dy), h.ofKeys(op.v).T())
		kernel.MatMulAdd(h.ofKeys(dv), h.weights(op.weights).T(), h.ofQueries(dy))
	})
}
