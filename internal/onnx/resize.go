package onnx

import "math"

// resize enlarges or shrinks an image by its nearest pixels, for Resize and the older Upsample.
func resize(w *workspace, n *node, in []*Tensor) *Tensor {
	x := in[0]
	require(n.text("mode", "nearest") == "nearest", "mode %q is not supported", n.text("mode", ""))
	require(n.ints("axes") == nil && n.text("keep_aspect_ratio_policy", "stretch") == "stretch", "axes and aspect ratios are not supported")
	shape, scales := resizedShape(n, in)
	require(len(shape) == 4 && len(x.Data) > 0 && shape[0] == 1 && x.Shape[0] == 1 && shape[1] == x.Shape[1], "only the height and width of one image can change")
	out, channels := w.tensor(shape, true), shape[1]
	src := w.arranged(x, x.Shape, true)
	rows, columns := nearest(n, x.Shape[2], shape[2], scales[2]), nearest(n, x.Shape[3], shape[3], scales[3])
	w.team.split(len(rows), len(columns)*channels, func(from, to int) {
		dst := out.Data[from*len(columns)*channels:]
		for _, row := range rows[from:to] {
			for _, column := range columns {
				dst = dst[copy(dst, src[(row*x.Shape[3]+column)*channels:][:channels]):]
			}
		}
	})
	return out
}

func resizedShape(n *node, in []*Tensor) (shape []int, scales []float32) {
	if sizes := optional(in, 3); sizes != nil {
		for axis, length := range in[0].Shape {
			scales = append(scales, sizes.Data[axis]/float32(length))
		}
		return sizes.ints(), scales
	}
	scales = n.attributes["scales"].floats
	if n.opset >= 11 {
		scales = in[2].Data
	} else if t := optional(in, 1); t != nil {
		scales = t.Data
	}
	for axis, length := range in[0].Shape {
		shape = append(shape, int(float32(length)*scales[axis]))
	}
	return shape, scales
}

var roundings = map[string]func(float64) float64{
	"floor": math.Floor, "ceil": math.Ceil,
	"round_prefer_floor": func(x float64) float64 { return math.Ceil(x - 0.5) },
	"round_prefer_ceil":  func(x float64) float64 { return math.Floor(x + 0.5) },
}

// nearest returns the input index for each output along an axis.
func nearest(n *node, inputs, outputs int, scale float32) []int {
	mode, round := n.text("coordinate_transformation_mode", "half_pixel"), roundings[n.text("nearest_mode", "round_prefer_floor")]
	if n.opset < 11 {
		require(scale >= 1, "shrinking needs operator set 11")
		mode, round = "asymmetric", math.Floor
	}
	indices := make([]int, outputs)
	for i := range indices {
		var at float32
		switch {
		case mode == "asymmetric":
			at = float32(i) / scale
		case mode == "half_pixel", mode == "pytorch_half_pixel" && outputs > 1:
			at = (float32(i)+0.5)/scale - 0.5
		case mode == "align_corners", mode == "pytorch_half_pixel":
			at = float32(i*(inputs-1)) / float32(max(outputs-1, 1))
		default:
			fail("coordinate mode %q is not supported", mode)
		}
		indices[i] = min(max(int(round(float64(at))), 0), inputs-1)
	}
	return indices
}
