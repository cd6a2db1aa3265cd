package onnx

import (
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

var infinity = float32(math.Inf(1))

// window is how a layer slides along one axis.
type window struct {
	size, stride, dilation int
	before, after          int // padding
	autoPad                string
	ceil                   bool
}

var point = window{size: 1, stride: 1, dilation: 1}

func (w window) span() int { return (w.size-1)*w.dilation + 1 }

// over settles the padding for n inputs, and returns the number of outputs.
func (w window) over(n int) (window, int) {
	if w.autoPad == "SAME_UPPER" || w.autoPad == "SAME_LOWER" {
		total := max(0, (n-1)/w.stride*w.stride+w.span()-n)
		if w.before, w.after = total/2, total-total/2; w.autoPad == "SAME_LOWER" {
			w.before, w.after = w.after, w.before
		}
	}
	room := n + w.before + w.after - w.span()
	require(n > 0 && room >= 0, "its input is smaller than its window")
	outputs := room/w.stride + 1
	if w.ceil && room%w.stride > 0 && outputs*w.stride < n+w.before {
		outputs++
	}
	for i := 0; i < outputs && w.before+w.after > 0; i++ {
		if _, from, to := w.inside(i, n); from >= to {
			fail("a window holds nothing but padding")
		}
	}
	return w, outputs
}

// inside returns where the window of output i starts, and which of its taps fall on the n inputs.
func (w window) inside(i, n int) (start, from, to int) {
	start, to = i*w.stride-w.before, w.size
	for start+from*w.dilation < 0 {
		from++
	}
	for start+(to-1)*w.dilation >= n {
		to--
	}
	return start, from, to
}

func windows(n *node, sizes []int) (y, x window) {
	require(len(sizes) == 2, "only two-dimensional windows are supported")
	strides, dilations, pads := n.ints("strides", 1, 1), n.ints("dilations", 1, 1), n.ints("pads", 0, 0, 0, 0)
	axis := func(i int) window {
		const limit = 256
		w := window{sizes[i], strides[i], dilations[i], pads[i], pads[i+2], n.text("auto_pad", ""), n.int("ceil_mode", 0) != 0}
		require(min(w.size, w.stride, w.dilation, w.before+1, w.after+1) > 0 && max(w.size, w.stride, w.dilation, w.before, w.after) <= limit,
			"its window, strides, dilations or padding are out of range")
		return w
	}
	return axis(0), axis(1)
}

// layer is a convolution with its activation or, without weights, a max pool. A fully connected layer and a
// normalisation are convolutions of one point.
type layer struct {
	y, x                    window
	inputs, outputs, groups int
	weights                 []float32 // by output, window position, input of the group; transposed by pack if depthwise
	bias                    []float32
	low, high               float32
	slope                   []float32 // for negative outputs, by channel
	filters                 []*kernel.Filter
	depth                   int // rows of weights for each position of the window
	rank                    int // that the input must have, if not 0
}

var layerMakers = map[string]func(n *node, in []*Tensor) *layer{
	"Conv": convolution, "Gemm": fullyConnected, "MatMul": fullyConnected, "BatchNormalization": normalization,
	"MaxPool": func(n *node, _ []*Tensor) *layer {
		y, x := windows(n, n.ints("kernel_shape"))
		return &layer{y: y, x: x, rank: 4}
	},
}

func (l *layer) pools() bool     { return l.groups == 0 }
func (l *layer) depthwise() bool { return !l.pools() && l.groups == l.inputs && l.groups == l.outputs }

// newLayer copies weights, a view by output, row, column and input.
func newLayer(weights view, groups, rank int) *layer {
	outputs := weights.shape[0]
	require(size(weights.shape) > 0 && groups > 0 && outputs%groups == 0, "its weights do not divide into %d groups", groups)
	return &layer{
		y: point, x: point, depth: weights.shape[3], inputs: weights.shape[3] * groups, outputs: outputs, groups: groups, rank: rank,
		weights: new(workspace).collect(weights, false).Data, bias: make([]float32, outputs), low: -infinity, high: infinity,
	}
}

func convolution(n *node, in []*Tensor) *layer {
	y, x := windows(n, in[1].Shape[2:])
	l := newLayer(in[1].view().permute(0, 2, 3, 1), n.int("group", 1), 4)
	l.y, l.x = y, x
	if bias := optional(in, 2); bias != nil {
		copy(l.bias, bias.Data[:l.outputs])
	}
	return l
}

func fullyConnected(n *node, in []*Tensor) *layer {
	require(len(in[1].Shape) == 2 && n.int("transA", 0) == 0, "only a row times a matrix is supported")
	weights := in[1].view()
	if n.int("transB", 0) == 0 {
		weights = weights.permute(1, 0)
	}
	l := newLayer(weights.broadcast(append([]int{1, 1}, weights.shape...)).permute(2, 0, 1, 3), 1, 2)
	kernel.Scale(l.weights, n.float("alpha", 1), l.weights)
	if bias := optional(in, 2); bias != nil {
		kernel.Scale(l.bias, n.float("beta", 1), new(workspace).arranged(bias, []int{1, l.outputs}, false))
	}
	return l
}

func normalization(n *node, in []*Tensor) *layer {
	gain, shift, mean, variance := in[1].Data, in[2].Data, in[3].Data, in[4].Data
	l := newLayer((&Tensor{Shape: []int{len(gain), 1, 1, 1}, Data: gain}).view(), len(gain), 0)
	for i := range gain {
		l.weights[i] /= float32(math.Sqrt(float64(variance[i] + n.float("epsilon", 1e-5))))
		l.bias[i] = shift[i] - mean[i]*l.weights[i]
	}
	return l
}

// absorb makes the layer also do the work of the node that follows it, if it can. next is that node's own layer.
func (l *layer) absorb(n *node, in []*Tensor, next *layer) bool {
	if l.pools() || l.low > -infinity || l.high < infinity || l.slope != nil {
		return false
	}
	switch n.op {
	case "Relu", "Clip":
		l.low, l.high = bounds(n, in)
	case "LeakyRelu":
		l.slope = slices.Repeat([]float32{n.float("alpha", 0.01)}, l.outputs)
	case "PRelu":
		if !l.byChannel(in[1].Shape) {
			return false
		}
		l.slope = slices.Repeat(in[1].Data, l.outputs/len(in[1].Data))
	case "BatchNormalization":
		require(next.outputs == l.outputs, "it has %d channels, and its input %d", next.outputs, l.outputs)
		each := len(l.weights) / l.outputs
		for i, scale := range next.weights {
			kernel.Scale(l.weights[i*each:][:each], scale, l.weights[i*each:])
			l.bias[i] = l.bias[i]*scale + next.bias[i]
		}
	default:
		return false
	}
	return true
}

// byChannel reports whether a tensor of this shape, broadcast to the layer's output, varies by channel alone.
func (l *layer) byChannel(shape []int) bool {
	channelAxis := len(shape) - l.rank + 1
	return size(shape) == 1 || size(shape) == l.outputs && channelAxis >= 0 && channelAxis < len(shape) && shape[channelAxis] == l.outputs
}

// pack lays the weights out for the kernels.
func (l *layer) pack() {
	if l.pools() {
		return
	}
	weights := kernel.Dense(l.outputs, len(l.weights)/l.outputs, l.weights)
	if l.depthwise() {
		l.weights = kernel.Aligned(len(l.weights))
		kernel.Transpose(kernel.Dense(weights.Cols, weights.Rows, l.weights), weights)
		return
	}
	each := l.outputs / l.groups
	for first := 0; first < l.outputs; first += each {
		l.filters = append(l.filters, kernel.NewFilter(weights.Block(first, 0, each, weights.Cols).T(), l.bias[first:], l.low, l.high))
	}
	l.weights = nil
}
