package onnx

import (
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// operator returns a node's output in memory of its own. Optional inputs that were left out are nil.
type operator func(w *workspace, n *node, in []*Tensor) *Tensor

// operators holds all but those of layerMakers.
var operators = map[string]operator{
	"Add": binaryOperator(kernel.Add), "Mul": binaryOperator(kernel.Mul),
	"Sub":   binaryOperator(each(func(x, y float32) float32 { return x - y })),
	"Div":   binaryOperator(each(func(x, y float32) float32 { return x / y })),
	"PRelu": binaryOperator(kernel.PRelu), "LeakyRelu": leakyRelu, "Relu": clip, "Clip": clip,
	"Sigmoid": func(w *workspace, _ *node, in []*Tensor) *Tensor { return unary(w, in[0], kernel.Sigmoid) },
	"Floor":   func(w *workspace, _ *node, in []*Tensor) *Tensor { return unary(w, in[0], rounding(math.Floor)) },
	"Softmax": softmax, "GlobalAveragePool": globalAveragePool, "ReduceL2": reduceL2, "Cast": cast,

	"Constant": constant, "Identity": identity, "Dropout": identity, "Shape": shapeOf, "Expand": expand,
	"Reshape": reshape, "Flatten": flatten, "Squeeze": squeeze, "Unsqueeze": unsqueeze,
	"Transpose": transpose, "Concat": concat, "Gather": gather, "Slice": slice, "Resize": resize, "Upsample": resize,
}

func optional(in []*Tensor, i int) *Tensor {
	if i >= len(in) || in[i] == nil || len(in[i].Data) == 0 {
		return nil
	}
	return in[i]
}

func unary(w *workspace, x *Tensor, f func(dst, x []float32)) *Tensor {
	out := w.tensor(x.Shape, x.ChannelsLast)
	out.integer = x.integer
	w.team.split(len(x.Data), 1, func(from, to int) { f(out.Data[from:to], x.Data[from:to]) })
	return out
}

func rounding(round func(float64) float64) func(dst, x []float32) {
	return func(dst, x []float32) {
		for i := range dst {
			dst[i] = float32(round(float64(x[i])))
		}
	}
}

func each(f func(x, y float32) float32) func(dst, x, y []float32) {
	return func(dst, x, y []float32) {
		for i := range dst {
			dst[i] = f(x[i], y[i])
		}
	}
}

// jointShape is the shape that two others broadcast to.
func jointShape(a, b []int) []int {
	if len(a) < len(b) {
		a, b = b, a
	}
	shape := slices.Clone(a)
	for i, n := range b {
		if n != 1 {
			shape[len(a)-len(b)+i] = n
		}
	}
	return shape
}

func binaryOperator(f func(dst, x, y []float32)) operator {
	return func(w *workspace, n *node, in []*Tensor) *Tensor {
		require(n.opset >= 7, "operator sets before 7 broadcast differently; export the model with a newer one")
		out := w.tensor(jointShape(in[0].Shape, in[1].Shape), in[0].ChannelsLast || in[1].ChannelsLast)
		mark := len(w.lent)
		x, y := w.arranged(in[0], out.Shape, out.ChannelsLast), w.arranged(in[1], out.Shape, out.ChannelsLast)
		w.team.split(len(x), 1, func(from, to int) { f(out.Data[from:to], x[from:to], y[from:to]) })
		w.releaseFrom(mark)
		if out.integer = in[0].integer; out.integer {
			rounding(math.Trunc)(out.Data, out.Data)
		}
		return out
	}
}

func leakyRelu(w *workspace, n *node, in []*Tensor) *Tensor {
	return binaryOperator(kernel.PRelu)(w, n, []*Tensor{in[0], {Data: []float32{n.float("alpha", 0.01)}}})
}

// bounds returns the range that a Relu or Clip keeps.
func bounds(n *node, in []*Tensor) (low, high float32) {
	if n.op == "Relu" {
		return 0, infinity
	}
	low, high = n.float("min", -infinity), n.float("max", infinity)
	if t := optional(in, 1); t != nil {
		low = t.Data[0]
	}
	if t := optional(in, 2); t != nil {
		high = t.Data[0]
	}
	return low, high
}

func clip(w *workspace, n *node, in []*Tensor) *Tensor {
	low, high := bounds(n, in)
	return unary(w, in[0], func(dst, x []float32) {
		if low == 0 && high == infinity {
			kernel.Relu(dst, x)
			return
		}
		for i := range dst {
			dst[i] = min(max(x[i], low), high)
		}
	})
}

func cast(w *workspace, n *node, in []*Tensor) *Tensor {
	to := n.int("to", 0)
	require(to == typeFloat || to == typeInt32 || to == typeInt64, "a cast to ONNX type %d is not supported", to)
	out := identity(w, n, in)
	if out.integer = to != typeFloat; out.integer {
		rounding(math.Trunc)(out.Data, out.Data)
	}
	return out
}

func softmax(w *workspace, n *node, in []*Tensor) *Tensor {
	out := w.collect(in[0].view(), false)
	first := axisOf(n.int("axis", 1), len(out.Shape))
	if n.opset >= 13 {
		first = axisOf(n.int("axis", -1), len(out.Shape))
		require(size(out.Shape[first+1:]) == 1, "only the last axis is supported")
	}
	width := max(1, size(out.Shape[first:]))
	w.team.split(len(out.Data)/width, width, func(from, to int) {
		for row := range slices.Chunk(out.Data[from*width:to*width], width) {
			kernel.Scale(row, 1/kernel.ExpSum(row, row, slices.Max(row)), row)
		}
	})
	return out
}

func globalAveragePool(w *workspace, _ *node, in []*Tensor) *Tensor {
	shape := in[0].Shape
	require(len(shape) == 4 && shape[0] == 1 && shape[1] > 0, "it takes one image, not shape %v", shape)
	out := w.tensor([]int{1, shape[1], 1, 1}, true)
	clear(out.Data)
	for pixel := range slices.Chunk(w.arranged(in[0], shape, true), shape[1]) {
		kernel.Axpy(out.Data, 1/float32(shape[2]*shape[3]), pixel)
	}
	return out
}

// reduceL2 is here for the networks that normalise their own embedding.
func reduceL2(w *workspace, n *node, in []*Tensor) *Tensor {
	x, axes := in[0], intsOf(n, in, "axes", 1)
	require(len(x.Shape) == 2 && x.Shape[0] == 1 && len(axes) == 1 && axisOf(axes[0], 2) == 1, "only the length of one row is supported")
	out := w.tensor([]int{1, 1}[:1+n.int("keepdims", 1)], false)
	out.Data[0] = float32(math.Sqrt(float64(kernel.Dot(x.Data, x.Data))))
	return out
}
