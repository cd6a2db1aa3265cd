package onnx

import (
	"cmp"
	"slices"

	"github.com/hoptrail/hoptrail/internal/kernel"
)

// Limits on what a model may ask for, far above any face network's needs.
const (
	maxRank      = 8
	maxElements  = 1 << 27
	maxWorkspace = 1 << 28
)

// Tensor is an array of floats in row-major order.
type Tensor struct {
	Shape []int
	Data  []float32
	// ChannelsLast means that Shape is N, C, H, W but Data is in the order N, H, W, C, as images are.
	ChannelsLast bool
	// integer marks shapes and indices. They are small, so floats hold them exactly.
	integer bool
}

func size(shape []int) int {
	total := 1
	for _, n := range shape {
		if n < 0 || n > maxElements || total*n > maxElements || len(shape) > maxRank {
			fail("a tensor of shape %v is out of range", shape)
		}
		total *= n
	}
	return total
}

func toFloats(ints []int) []float32 {
	floats := make([]float32, len(ints))
	for i, x := range ints {
		floats[i] = float32(x)
	}
	return floats
}

func (t *Tensor) ints() []int {
	ints := make([]int, len(t.Data))
	for i, x := range t.Data {
		ints[i] = int(x)
	}
	return ints
}

// view addresses a tensor's elements by strides, so that one copy loop transposes, slices, joins and broadcasts.
type view struct {
	data           []float32
	offset         int
	shape, strides []int
}

func (t *Tensor) view() view {
	v := view{data: t.Data, shape: slices.Clone(t.Shape), strides: make([]int, len(t.Shape))}
	if t.ChannelsLast {
		c, h, w := t.Shape[1], t.Shape[2], t.Shape[3]
		v.strides = []int{h * w * c, 1, w * c, c}
		return v
	}
	for axis, stride := len(t.Shape)-1, 1; axis >= 0; axis-- {
		v.strides[axis] = stride
		stride *= t.Shape[axis]
	}
	return v
}

// slice keeps count indices of an axis.
func (v view) slice(axis, start, count, step int) view {
	part := view{v.data, v.offset + start*v.strides[axis], slices.Clone(v.shape), slices.Clone(v.strides)}
	part.shape[axis], part.strides[axis] = count, step*v.strides[axis]
	return part
}

func (v view) permute(order ...int) view {
	require(len(order) == len(v.shape), "the order %v does not fit shape %v", order, v.shape)
	permuted := view{data: v.data, offset: v.offset}
	for _, axis := range order {
		permuted.shape, permuted.strides = append(permuted.shape, v.shape[axis]), append(permuted.strides, v.strides[axis])
	}
	return permuted
}

// broadcast repeats v to fill shape, by NumPy's rule.
func (v view) broadcast(shape []int) view {
	strides, extra := make([]int, len(shape)), len(shape)-len(v.shape)
	for axis, n := range v.shape {
		if n != 1 {
			require(n == shape[extra+axis], "shapes %v and %v do not match", v.shape, shape)
			strides[extra+axis] = v.strides[axis]
		}
	}
	return view{v.data, v.offset, shape, strides}
}

type loop struct{ count, dstStride, srcStride int }

// assign copies src to dst, in the order of dst's memory and in runs as long as both allow.
func assign(dst, src view) {
	require(slices.Equal(dst.shape, src.shape), "shapes %v and %v do not match", dst.shape, src.shape)
	if size(dst.shape) == 0 {
		return
	}
	var axes []loop
	for axis, n := range dst.shape {
		if n > 1 {
			axes = append(axes, loop{n, dst.strides[axis], src.strides[axis]})
		}
	}
	slices.SortFunc(axes, func(a, b loop) int { return cmp.Compare(a.dstStride, b.dstStride) })
	loops := []loop{{1, 1, 1}}
	for _, axis := range axes {
		if inner := &loops[len(loops)-1]; axis.dstStride == inner.count*inner.dstStride && axis.srcStride == inner.count*inner.srcStride {
			inner.count *= axis.count
		} else {
			loops = append(loops, axis)
		}
	}
	copyLoops(dst.data, src.data, dst.offset, src.offset, loops)
}

// copyLoops runs nested loops, the innermost first in the list. That one has unit strides.
func copyLoops(dst, src []float32, to, from int, loops []loop) {
	outer := loops[len(loops)-1]
	switch {
	case len(loops) == 1:
		copy(dst[to:to+outer.count], src[from:from+outer.count])
	case len(loops) == 2 && loops[0].count == 1:
		for i := range outer.count {
			dst[to+i*outer.dstStride] = src[from+i*outer.srcStride]
		}
	default:
		for i := range outer.count {
			copyLoops(dst, src, to+i*outer.dstStride, from+i*outer.srcStride, loops[:len(loops)-1])
		}
	}
}

// workspace lends the memory for one run, and keeps it for the next.
type workspace struct {
	free, lent [][]float32
	total      int
	team       *team
}

// floats returns n floats of any value: the smallest free buffer that fits, and of those the latest used.
func (w *workspace) floats(n int) []float32 {
	best := -1
	for i, buffer := range w.free {
		if cap(buffer) >= n && (best < 0 || cap(buffer) <= cap(w.free[best])) {
			best = i
		}
	}
	if best < 0 {
		w.total += n
		require(w.total <= maxWorkspace, "it needs more than %d MB of working memory", maxWorkspace>>18)
		best, w.free = len(w.free), append(w.free, kernel.Aligned(max(n, 16)))
	}
	buffer := w.free[best]
	w.free, w.lent = slices.Delete(w.free, best, best+1), append(w.lent, buffer)
	return buffer[:n]
}

// release takes a buffer back, if it is the workspace's own.
func (w *workspace) release(data []float32) {
	if i := slices.IndexFunc(w.lent, func(buffer []float32) bool { return cap(data) > 0 && &buffer[0] == &data[:1][0] }); i >= 0 {
		w.free = append(w.free, w.lent[i])
		w.lent = slices.Delete(w.lent, i, i+1)
	}
}

// releaseFrom takes back all that was lent since len(w.lent) was mark.
func (w *workspace) releaseFrom(mark int) {
	w.free, w.lent = append(w.free, w.lent[mark:]...), w.lent[:mark]
}

func (w *workspace) tensor(shape []int, channelsLast bool) *Tensor {
	return &Tensor{Shape: shape, Data: w.floats(size(shape)), ChannelsLast: channelsLast && len(shape) == 4}
}

// collect copies a view into a new tensor.
func (w *workspace) collect(v view, channelsLast bool) *Tensor {
	t := w.tensor(v.shape, channelsLast)
	assign(t.view(), v)
	return t
}

// arranged returns t's elements for the given shape and order, copying only if it must.
func (w *workspace) arranged(t *Tensor, shape []int, channelsLast bool) []float32 {
	if slices.Equal(t.Shape, shape) && t.ChannelsLast == (channelsLast && len(shape) == 4) {
		return t.Data
	}
	return w.collect(t.view().broadcast(shape), channelsLast).Data
}
