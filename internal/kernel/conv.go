package kernel

import "math"

// Run is a line of output pixels that share one window shape. Images hold each pixel's channels together.
type Run struct {
	Dst    int // where the first output pixel is
	Pixels int
	// Taps holds a pair for each part of the window: where the first pixel reads its input, and the row of weights
	// that applies. Padding is left out of the window.
	Taps []int
	// Depth is how many rows of weights a tap covers. For Convolve they apply to adjacent floats of the input. For
	// Depthwise they apply to the inputs of successive pixels, and are 1 or 3.
	Depth int
}

// mustFit panics if the run reaches past an array, as the assembly checks no bounds.
func (r Run) mustFit(dst, src []float32, dstStep, srcStep, outputs, inputs int) {
	if r.Pixels <= 0 || len(r.Taps) == 0 || len(r.Taps)%2 != 0 || min(dstStep, srcStep, outputs, inputs) <= 0 {
		panic("kernel: an empty run")
	}
	_ = dst[r.Dst:][(r.Pixels-1)*dstStep+outputs-1]
	for i := 0; i < len(r.Taps); i += 2 {
		_ = src[r.Taps[i]:][(r.Pixels-1)*srcStep+inputs-1]
	}
}

func (r Run) mustFitWeights(depth, rows int) {
	for i := 1; i < len(r.Taps); i += 2 {
		if r.Taps[i] < 0 || r.Taps[i]+depth > rows {
			panic("kernel: a tap lies outside the weights")
		}
	}
}

// Filter is a convolution's weights, laid out in panels of a few vectors of outputs.
type Filter struct {
	panels, bias  []float32
	rows, outputs int
	low, high     float32
}

// filterPanel returns how many outputs a panel holds, and the multiple that its rows are padded to.
func filterPanel() (width, lanes int) {
	switch level {
	case portable:
		return maxPanel, 8
	case avx512:
		return maxPanel, 16
	}
	return 16, 8
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// NewFilter copies weights, which has a column for each output, and bias. Outputs are clamped to [low, high].
func NewFilter(weights Matrix, bias []float32, low, high float32) *Filter {
	width, lanes := filterPanel()
	padded := roundUp(weights.Cols, lanes)
	f := &Filter{Aligned(weights.Rows * padded), Aligned(padded), weights.Rows, weights.Cols, low, high}
	copy(f.bias, bias[:f.outputs])
	for j := 0; j < f.outputs; j += width {
		n := min(width, f.outputs-j)
		pack(Matrix{f.panels[j*f.rows:], f.rows, n, roundUp(n, lanes), 1}, weights.Block(0, j, f.rows, n))
	}
	return f
}

// Convolve computes the runs. From one pixel to the next, output and input move on by dstStep and srcStep floats.
func (f *Filter) Convolve(dst, src []float32, runs []Run, dstStep, srcStep int) {
	for _, r := range runs {
		r.mustFit(dst, src, dstStep, srcStep, f.outputs, r.Depth)
		r.mustFitWeights(r.Depth, f.rows)
	}
	width, _ := filterPanel()
	for j := 0; j < f.outputs; j += width { // a panel stays in the cache while the runs pass by it
		for _, r := range runs {
			convolve(dst[r.Dst+j:], src, f.panels[j*f.rows:], f.bias[j:], r.Taps, r.Pixels, min(width, f.outputs-j), r.Depth, dstStep, srcStep, f.low, f.high)
		}
	}
}

// convolveGo computes n outputs of each pixel from one panel.
func convolveGo(dst, src, weights, bias []float32, taps []int, pixels, n, depth, dstStep, srcStep int, low, high float32) {
	stride, start, startStep := roundUp(n, 8), bias, 0
	for i := 0; i < len(taps); i += 2 {
		panelGo(dst, start, src[taps[i]:], weights[taps[i+1]*stride:], pixels, n, depth, dstStep, startStep, srcStep, 1, stride)
		start, startStep = dst, dstStep
	}
	for p := range pixels {
		clampGo(dst[p*dstStep:][:n], low, high)
	}
}

func clampGo(x []float32, low, high float32) {
	for i := range x {
		x[i] = min(max(x[i], low), high)
	}
}

// Depthwise convolves each channel on its own, and clamps the results. bias and each row of weights hold one
// value for each channel.
func Depthwise(dst, src, weights, bias []float32, runs []Run, srcStep int, low, high float32) {
	channels, rows := len(bias), len(weights)/len(bias)
	for _, r := range runs {
		run, depth := depthwise, 1
		if r.Depth == 3 {
			run, depth = depthwise3, 3
		}
		r.mustFit(dst, src, channels, srcStep, channels, (depth-1)*srcStep+channels)
		r.mustFitWeights(depth, rows)
		run(dst[r.Dst:], src, weights, bias, r.Taps, r.Pixels, channels, srcStep, low, high)
	}
}

func depthwiseGo(dst, src, weights, bias []float32, taps []int, pixels, channels, srcStep int, low, high float32) {
	for p := range pixels {
		out := dst[p*channels:][:channels]
		copy(out, bias)
		for i := 0; i < len(taps); i += 2 {
			mulAddGo(out, src[taps[i]+p*srcStep:][:channels], weights[taps[i+1]*channels:][:channels])
		}
		clampGo(out, low, high)
	}
}

func depthwise3Go(dst, src, weights, bias []float32, taps []int, pixels, channels, srcStep int, low, high float32) {
	single := make([]int, 0, 18)
	for i := 0; i < len(taps); i += 2 {
		single = append(single, taps[i], taps[i+1], taps[i]+srcStep, taps[i+1]+1, taps[i]+2*srcStep, taps[i+1]+2)
	}
	depthwiseGo(dst, src, weights, bias, single, pixels, channels, srcStep, low, high)
}

// MaxPool sets each channel of each pixel to its greatest value in the window.
func MaxPool(dst, src []float32, runs []Run, channels, srcStep int) {
	for _, r := range runs {
		r.mustFit(dst, src, channels, srcStep, channels, channels)
		maxPool(dst[r.Dst:], src, r.Taps, r.Pixels, channels, srcStep)
	}
}

func maxPoolGo(dst, src []float32, taps []int, pixels, channels, srcStep int) {
	for p := range pixels {
		for c := range channels {
			best := float32(math.Inf(-1))
			for i := 0; i < len(taps); i += 2 {
				best = max(best, src[taps[i]+p*srcStep+c])
			}
			dst[p*channels+c] = best
		}
	}
}

// PRelu sets dst = x where x is positive, and slope ⊙ x elsewhere.
func PRelu(dst, x, slope []float32) { prelu(dst, x[:len(dst)], slope[:len(dst)]) }

func preluGo(dst, x, slope []float32) {
	for i := range dst {
		dst[i] = max(x[i], 0) + slope[i]*min(x[i], 0)
	}
}
