package kernel

import "unsafe"

// Matrix is a view of floats: element (i, j) is Data[i*RowStride + j*ColStride]. One of the strides is 1.
type Matrix struct {
	Data                 []float32
	Rows, Cols           int
	RowStride, ColStride int
}

// Dense views data as a row-major matrix.
func Dense(rows, cols int, data []float32) Matrix {
	return Matrix{data[:rows*cols], rows, cols, cols, 1}
}

// T views m transposed.
func (m Matrix) T() Matrix { return Matrix{m.Data, m.Cols, m.Rows, m.ColStride, m.RowStride} }

// Block views the rows×cols part of m that starts at (row, col).
func (m Matrix) Block(row, col, rows, cols int) Matrix {
	if rows == 0 || cols == 0 {
		return Matrix{nil, rows, cols, m.RowStride, m.ColStride}
	}
	return Matrix{m.Data[row*m.RowStride+col*m.ColStride:], rows, cols, m.RowStride, m.ColStride}
}

// Row returns row i of a row-major matrix.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.RowStride:][:m.Cols] }

// mustFit panics if the view reaches past its data, as the assembly checks no bounds.
func (m Matrix) mustFit() {
	_ = m.Data[(m.Rows-1)*m.RowStride+(m.Cols-1)*m.ColStride]
	if m.RowStride < 0 || m.ColStride < 0 || m.RowStride != 1 && m.ColStride != 1 {
		panic("kernel: a matrix has no unit stride")
	}
}

// Aligned returns n zeros that start on a cache line.
func Aligned(n int) []float32 {
	data := make([]float32, n+15)
	preferHugePages(data)
	skip := int(-uintptr(unsafe.Pointer(&data[0])) % 64 / 4)
	return data[skip : skip+n : skip+n]
}

// Transpose sets dst = srcᵀ. Both are row-major.
func Transpose(dst, src Matrix) {
	if src.Rows == 0 || src.Cols == 0 {
		return
	}
	src.mustFit()
	dst.Block(0, 0, src.Cols, src.Rows).mustFit()
	rows, cols := src.Rows&^7, src.Cols&^3
	for i := 0; i < rows; i += 8 {
		transpose8(dst.Data[i:], src.Data[i*src.RowStride:], cols, dst.RowStride, src.RowStride)
	}
	for i := range src.Rows {
		first := cols
		if i >= rows {
			first = 0
		}
		for j := first; j < src.Cols; j++ {
			dst.Data[j*dst.RowStride+i] = src.Data[i*src.RowStride+j]
		}
	}
}

func transpose8Go(dst, src []float32, cols, dstStride, srcStride int) {
	for i := range 8 {
		for j := range cols {
			dst[j*dstStride+i] = src[i*srcStride+j]
		}
	}
}
