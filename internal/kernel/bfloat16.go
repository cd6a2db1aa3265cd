package kernel

import (
	"math"
	"sync"
)

// Precision says how exact a matrix product must be.
type Precision int

const (
	// Float32 multiplies the factors as they are.
	Float32 Precision = iota
	// BFloat16 lets a large product round its factors to 8 significant bits, on a processor that is faster for it.
	// Sums keep their 24.
	BFloat16
)

// worthRounding is the shortest side at which the faster product repays a pass over each factor.
const worthRounding = 64

var pairBuffers = sync.Pool{New: func() any { return new([2][]float32) }}

// multiplyRounded puts two neighbouring terms of each sum into the place of one float, which halves the depth.
func multiplyRounded(c, a, b, start Matrix) {
	buffers := pairBuffers.Get().(*[2][]float32)
	defer pairBuffers.Put(buffers)
	right := pairColumns(&buffers[1], b.T()).T()
	rowStep := evenly(c.Rows, blockRows, 6)
	if a.ColStride != 1 {
		rowStep = c.Rows // a's rows lie across memory, so it is read at one go
	}
	for i := 0; i < c.Rows; i += rowStep {
		m, from := min(rowStep, c.Rows-i), start
		if start.Data != nil {
			from = start.Block(i, 0, m, c.Cols)
		}
		multiplyInPanels(c.Block(i, 0, m, c.Cols), pairColumns(&buffers[0], a.Block(i, 0, m, a.Cols)), right, from, panelOfPairs)
	}
}

// pairColumns returns m with columns 2j and 2j+1 rounded into column j, laid out in buffer in the same order as m.
func pairColumns(buffer *[]float32, m Matrix) Matrix {
	lay := func(rows, cols int) Matrix {
		stride := (cols+15)&^15 | 16 // an odd number of cache lines spreads the rows over the cache's sets
		if len(*buffer) < rows*stride {
			*buffer = Aligned(rows * stride * 5 / 4)
		}
		return Matrix{*buffer, rows, cols, stride, 1}
	}
	if m.ColStride == 1 {
		pairs, whole := lay(m.Rows, (m.Cols+1)/2), m.Cols/32*16
		for i := range m.Rows {
			narrow(pairs.Row(i)[:whole], m.Row(i))
			if 2*whole < m.Cols {
				var tail [32]float32
				copy(tail[:], m.Row(i)[2*whole:])
				narrow(pairs.Data[i*pairs.RowStride+whole:][:16], tail[:])
			}
		}
		return pairs
	}
	m = m.T()
	pairs := lay((m.Rows+1)/2, m.Cols)
	for i := range m.Rows / 2 {
		pairUp(pairs.Row(i), m.Row(2*i), m.Row(2*i+1))
	}
	if last := pairs.Row(pairs.Rows - 1); m.Rows%2 == 1 {
		clear(last)
		pairUp(last, m.Row(m.Rows-1), last)
	}
	return pairs.T()
}

// pair rounds two floats to the nearest bfloat16, ties to even, and returns their bits as one float's.
func pair(low, high float32) float32 {
	round := func(x float32) uint32 {
		bits := math.Float32bits(x)
		return (bits + 0x7fff + bits>>16&1) >> 16
	}
	return math.Float32frombits(round(low) | round(high)<<16)
}

func unpair(x float32) (low, high float32) {
	bits := math.Float32bits(x)
	return math.Float32frombits(bits << 16), math.Float32frombits(bits &^ 0xffff)
}

func pairUpGo(dst, x, y []float32) {
	for i := range dst {
		dst[i] = pair(x[i], y[i])
	}
}

// narrowGo needs a multiple of 16 floats in dst.
func narrowGo(dst, x []float32) {
	for i := range dst {
		dst[i] = pair(x[2*i], x[2*i+1])
	}
}

// panelOfPairsGo is panelGo for factors that hold pairs.
func panelOfPairsGo(c, start, a, b []float32, m, n, k, cStride, startStride, aRow, aCol, bStride int) {
	for i := range m {
		for j := range n {
			sum := start[i*startStride+j]
			for p := range k {
				a0, a1 := unpair(a[i*aRow+p*aCol])
				b0, b1 := unpair(b[p*bStride+j])
				sum += a0*b0 + a1*b1
			}
			c[i*cStride+j] = sum
		}
	}
}

func spinOnPairsGo(rounds int) float32 { return spinGo(rounds) }
