package onnx

import "slices"

// axisOf resolves an axis or index that may count from the end.
func axisOf(axis, rank int) int {
	require(axis >= -rank && axis < rank, "index %d is not among %d", axis, rank)
	return (axis + rank) % rank
}

// intsOf returns a list that older operator sets give as an attribute, and newer ones as input i.
func intsOf(n *node, in []*Tensor, name string, i int) []int {
	if t := optional(in, i); t != nil {
		return t.ints()
	}
	return n.ints(name)
}

// rearranged copies a view of x, and gives the copy another shape of the same size.
func rearranged(w *workspace, x *Tensor, v view, shape []int) *Tensor {
	require(size(shape) == size(v.shape), "shape %v cannot become %v", v.shape, shape)
	out := w.collect(v, false)
	out.Shape, out.integer = shape, x.integer
	return out
}

func constant(_ *workspace, n *node, _ []*Tensor) *Tensor {
	for name, a := range n.attributes {
		t := &Tensor{Data: append(toFloats(a.ints), a.floats...), integer: a.floats == nil}
		switch name {
		case "value":
			require(a.tensor != nil, "it holds no tensor")
			return a.tensor
		case "value_ints", "value_floats":
			t.Shape = []int{len(t.Data)}
			return t
		case "value_int", "value_float":
			t.Data = t.Data[:1]
			return t
		}
	}
	fail("only numbers and dense tensors are supported")
	return nil
}

func identity(w *workspace, _ *node, in []*Tensor) *Tensor {
	return unary(w, in[0], func(dst, x []float32) { copy(dst, x) })
}

// span resolves the bounds of a slice with a positive step.
func span(start, end, n int) (int, int) {
	resolve := func(i int) int {
		if i < 0 {
			i += n
		}
		return min(max(i, 0), n)
	}
	return resolve(start), max(resolve(start), resolve(end))
}

func shapeOf(_ *workspace, n *node, in []*Tensor) *Tensor {
	start, end := span(n.int("start", 0), n.int("end", maxRank), len(in[0].Shape))
	return &Tensor{Shape: []int{end - start}, Data: toFloats(in[0].Shape[start:end]), integer: true}
}

func expand(w *workspace, _ *node, in []*Tensor) *Tensor {
	shape := jointShape(in[0].Shape, in[1].ints())
	return rearranged(w, in[0], in[0].view().broadcast(shape), shape)
}

func reshape(w *workspace, n *node, in []*Tensor) *Tensor {
	shape := in[1].ints()
	for i := range shape {
		if shape[i] == 0 && n.int("allowzero", 0) == 0 {
			shape[i] = in[0].Shape[i]
		}
	}
	if open := slices.Index(shape, -1); open >= 0 {
		shape[open] = 1
		shape[open] = len(in[0].Data) / size(shape)
	}
	return rearranged(w, in[0], in[0].view(), shape)
}

func flatten(w *workspace, n *node, in []*Tensor) *Tensor {
	shape := in[0].Shape
	axis, _ := span(n.int("axis", 1), 0, len(shape))
	return rearranged(w, in[0], in[0].view(), []int{size(shape[:axis]), size(shape[axis:])})
}

func axesOf(n *node, in []*Tensor, rank int) (axes []int) {
	for _, axis := range intsOf(n, in, "axes", 1) {
		axes = append(axes, axisOf(axis, rank))
	}
	slices.Sort(axes)
	return axes
}

func squeeze(w *workspace, n *node, in []*Tensor) *Tensor {
	axes, shape := axesOf(n, in, len(in[0].Shape)), []int{}
	for axis, length := range in[0].Shape {
		if axes == nil && length != 1 || axes != nil && !slices.Contains(axes, axis) {
			shape = append(shape, length)
		}
	}
	return rearranged(w, in[0], in[0].view(), shape)
}

func unsqueeze(w *workspace, n *node, in []*Tensor) *Tensor {
	shape := slices.Clone(in[0].Shape)
	for _, axis := range axesOf(n, in, len(shape)+len(intsOf(n, in, "axes", 1))) {
		shape = slices.Insert(shape, axis, 1)
	}
	return rearranged(w, in[0], in[0].view(), shape)
}

func transpose(w *workspace, n *node, in []*Tensor) *Tensor {
	reversed := make([]int, len(in[0].Shape))
	for i := range reversed {
		reversed[i] = len(reversed) - 1 - i
	}
	v := in[0].view().permute(n.ints("perm", reversed...)...)
	return rearranged(w, in[0], v, v.shape)
}

func concat(w *workspace, n *node, in []*Tensor) *Tensor {
	shape := slices.Clone(in[0].Shape)
	axis := axisOf(n.int("axis", 0), len(shape))
	for _, part := range in[1:] {
		shape[axis] += part.Shape[axis]
	}
	out, start := w.tensor(shape, in[0].ChannelsLast), 0
	out.integer = in[0].integer
	for _, part := range in {
		assign(out.view().slice(axis, start, part.Shape[axis], 1), part.view())
		start += part.Shape[axis]
	}
	return out
}

func gather(w *workspace, n *node, in []*Tensor) *Tensor {
	x := in[0]
	axis := axisOf(n.int("axis", 0), len(x.Shape))
	out := w.tensor(slices.Concat(x.Shape[:axis], []int{len(in[1].Data)}, x.Shape[axis+1:]), false)
	for i, index := range in[1].ints() {
		assign(out.view().slice(axis, i, 1, 1), x.view().slice(axis, axisOf(index, x.Shape[axis]), 1, 1))
	}
	out.Shape, out.integer = slices.Concat(x.Shape[:axis], in[1].Shape, x.Shape[axis+1:]), x.integer
	return out
}

func slice(w *workspace, n *node, in []*Tensor) *Tensor {
	starts, ends, axes, steps := intsOf(n, in, "starts", 1), intsOf(n, in, "ends", 2), intsOf(n, in, "axes", 3), intsOf(n, in, "steps", 4)
	v := in[0].view()
	for i := range starts {
		axis, step := i, 1
		if axes != nil {
			axis = axisOf(axes[i], len(v.shape))
		}
		if steps != nil {
			step = steps[i]
		}
		require(step > 0, "only forward steps are supported")
		start, end := span(starts[i], ends[i], v.shape[axis])
		v = v.slice(axis, start, (end-start+step-1)/step, step)
	}
	return rearranged(w, in[0], v, v.shape)
}
