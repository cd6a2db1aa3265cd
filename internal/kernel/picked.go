package kernel

// Picked is some rows of a row-major matrix, in any order and with repeats. Its kernels use as many of the first
// columns as their vector is long, and read several rows at once, which hides the wait for those not in the cache.
type Picked struct {
	Matrix
	List []int32
}

func (p Picked) mustFit(width int) {
	var last uint32
	for _, row := range p.List {
		last = max(last, uint32(row))
	}
	if len(p.List) > 0 {
		_ = p.Data[int(last)*p.RowStride+width-1]
	}
}

// Dots adds row i · x to dst[i].
func (p Picked) Dots(dst, x []float32) {
	p.mustFit(len(x))
	pickedDots(dst[:len(p.List)], x, p.Data, p.List, p.RowStride)
}

func pickedDotsGo(dst, x, table []float32, rows []int32, stride int) {
	for i, row := range rows {
		dst[i] += dotGo(x, table[int(row)*stride:])
	}
}

// Sum adds Σ weights[i]·row i to dst.
func (p Picked) Sum(dst, weights []float32) {
	p.mustFit(len(dst))
	pickedSum(dst, weights[:len(p.List)], p.Data, p.List, p.RowStride)
}

func pickedSumGo(dst, weights, table []float32, rows []int32, stride int) {
	for i, row := range rows {
		axpyGo(dst, weights[i], table[int(row)*stride:])
	}
}

// Axpy adds weights[i]·x to row i.
func (p Picked) Axpy(weights, x []float32) {
	p.mustFit(len(x))
	pickedAxpy(p.Data, weights[:len(p.List)], x, p.List, p.RowStride)
}

func pickedAxpyGo(table, weights, x []float32, rows []int32, stride int) {
	for i, row := range rows {
		axpyGo(table[int(row)*stride:][:len(x)], weights[i], x)
	}
}
