package kernel

import "sync"

// A block of a (blockRows×blockDepth) stays in the second-level cache while panels of b pass by it.
const (
	blockRows  = 384
	blockDepth = 256
	maxPanel   = 64
)

var (
	zeros  [maxPanel]float32
	panels = sync.Pool{New: func() any { return (*[blockDepth * maxPanel]float32)(Aligned(blockDepth * maxPanel)) }}
)

// MatMul sets c = a·b on the calling goroutine. c is row-major; a and b may be transposed views.
func MatMul(c, a, b Matrix) { Float32.MatMul(c, a, b) }

// MatMulAdd adds a·b to c.
func MatMulAdd(c, a, b Matrix) { Float32.MatMulAdd(c, a, b) }

// MatMul is [MatMul] at this precision.
func (p Precision) MatMul(c, a, b Matrix) { p.multiply(c, a, b, Matrix{}) }

// MatMulAdd is [MatMulAdd] at this precision.
func (p Precision) MatMulAdd(c, a, b Matrix) { p.multiply(c, a, b, c) }

// MatMulBias sets c = a·b and adds bias to each row.
func (p Precision) MatMulBias(c, a, b Matrix, bias []float32) {
	p.multiply(c, a, b, Matrix{bias[:c.Cols], c.Rows, c.Cols, 0, 1})
}

// multiply sets c = start + a·b. A start without data stands for zeros.
func (p Precision) multiply(c, a, b, start Matrix) {
	if a.Rows != c.Rows || b.Cols != c.Cols || a.Cols != b.Rows || c.ColStride != 1 {
		panic("kernel: matrix shapes do not match")
	}
	if c.Rows == 0 || c.Cols == 0 {
		return
	}
	if a.Cols == 0 || b.ColStride != 1 && a.ColStride == 1 && c.Rows <= 2 {
		multiplyByDots(c, a, b, start)
		return
	}
	c.mustFit()
	a.mustFit()
	b.mustFit()
	if p == BFloat16 && min(c.Rows, c.Cols, a.Cols) >= worthRounding && HasBFloat16() {
		multiplyRounded(c, a, b, start)
		return
	}
	multiplyInPanels(c, a, b, start, panel)
}

type panelKernel func(c, start, a, b []float32, m, n, k, cStride, startStride, aRow, aCol, bStride int)

func multiplyInPanels(c, a, b, start Matrix, panel panelKernel) {
	var packed []float32
	if b.ColStride != 1 || c.Rows > 48 && b.RowStride > maxPanel {
		buffer := panels.Get().(*[blockDepth * maxPanel]float32)
		defer panels.Put(buffer)
		packed = buffer[:]
	}
	width := panelWidth()
	rowStep, depthStep := evenly(c.Rows, blockRows, 6), evenly(a.Cols, blockDepth, 8)
	for i := 0; i < c.Rows; i += rowStep {
		for p := 0; p < a.Cols; p += depthStep {
			for j := 0; j < c.Cols; j += width {
				m, n, k := min(rowStep, c.Rows-i), min(width, c.Cols-j), min(depthStep, a.Cols-p)
				right, rightStride := b.Data[p*b.RowStride+j*b.ColStride:], b.RowStride
				if packed != nil {
					pack(Matrix{packed, k, n, width, 1}, b.Block(p, j, k, n))
					right, rightStride = packed, width
				}
				out := c.Data[i*c.RowStride+j:]
				from, fromStride := zeros[:], 0
				if p > 0 {
					from, fromStride = out, c.RowStride
				} else if start.Data != nil {
					from, fromStride = start.Data[i*start.RowStride+j:], start.RowStride
				}
				panel(out, from, a.Data[i*a.RowStride+p*a.ColStride:], right, m, n, k, c.RowStride, fromStride, a.RowStride, a.ColStride, rightStride)
			}
		}
	}
}

// evenly returns a multiple of unit, at most limit, that cuts n into near-equal parts.
func evenly(n, limit, unit int) int {
	if n <= limit {
		return n
	}
	parts := (n + limit - 1) / limit
	return (n + parts*unit - 1) / (parts * unit) * unit
}

func pack(dst, src Matrix) {
	if src.ColStride != 1 {
		Transpose(dst, src.T())
		return
	}
	for i := range src.Rows {
		copy(dst.Row(i), src.Row(i))
	}
}

// multiplyByDots spares a product with one or two rows the transposing of b.
func multiplyByDots(c, a, b, start Matrix) {
	for i := range c.Rows {
		for j := range c.Cols {
			var value float32
			if start.Data != nil {
				value = start.Data[i*start.RowStride+j]
			}
			if a.Cols > 0 {
				value += Dot(a.Row(i), b.Data[j*b.ColStride:])
			}
			c.Data[i*c.RowStride+j] = value
		}
	}
}

// panelGo sets the m×n matrix c = start + a·b, for k > 0 and n up to four vectors (two on AVX2).
func panelGo(c, start, a, b []float32, m, n, k, cStride, startStride, aRow, aCol, bStride int) {
	for i := range m {
		row := c[i*cStride:][:n]
		copy(row, start[i*startStride:])
		p := 0
		for ; p+4 <= k; p += 4 { // four terms to one store
			left := a[i*aRow+p*aCol:]
			a0, a1, a2, a3 := left[0], left[aCol], left[2*aCol], left[3*aCol]
			b0, b1, b2, b3 := b[p*bStride:][:n], b[(p+1)*bStride:][:n], b[(p+2)*bStride:][:n], b[(p+3)*bStride:][:n]
			for j := range row {
				row[j] += a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
			}
		}
		for ; p < k; p++ {
			axpyGo(row, a[i*aRow+p*aCol], b[p*bStride:])
		}
	}
}

// spinGo adds 1·1 to each sum of the widest tile in each round, and returns their total. It measures the peak.
func spinGo(rounds int) float32 { return float32(6 * panelWidth() * rounds) }

func panelWidth() int {
	if level == avx2 {
		return 16
	}
	return maxPanel
}
