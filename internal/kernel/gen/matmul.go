package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tileRows by 4 vectors (2 on AVX2) of sums fill the register file, leaving room for a row of b.
const tileRows = 6

const (
	panelSignature = "(c, start, a, b []float32, m, n, k, cStride, startStride, aRow, aCol, bStride int)"
	spinSignature  = "(rounds int) float32"
)

func init() {
	define("matmul", "panel", panelSignature, func(a *asm) { panel(a, a.VFMADD231PS) })
	define("matmul", "spin", spinSignature, func(a *asm) { spin(a, a.VFMADD231PS) })
	define("matmul", "transpose8", "(dst, src []float32, cols, dstStride, srcStride int)", transpose8)
}

// bytes loads an argument that counts floats, as bytes.
func (a *asm) bytes(name string) reg.Register {
	r := a.integer(name)
	a.SHLQ(operand.U8(2), r)
	return r
}

// panelState holds the registers that last from one tile of a panel to the next.
type panelState struct {
	*asm
	c, start, left, aRow, aCol, bStride reg.Register
	multiplyAdd                         func(...op)
}

func panel(a *asm, multiplyAdd func(...op)) {
	p := panelState{a, a.base("c"), a.base("start"), a.base("a"), a.bytes("aRow"), a.bytes("aCol"), a.bytes("bStride"), multiplyAdd}
	m, n, done := a.integer("m"), a.integer("n"), a.label("done")
	widest := a.lanes / 4
	shape := func(vectors int, mask op) {
		a.while(m, tileRows, func() { p.tile(tileRows, vectors, mask) })
		for rows := tileRows - 1; rows > 0; rows-- {
			a.while(m, rows, func() { p.tile(rows, vectors, mask) })
		}
		a.JMP(done)
	}
	for vectors := 1; vectors <= widest; vectors++ {
		wider := a.label("wider")
		if vectors == widest && !a.wide() { // masked moves are slow on AVX2, so the usual width does without
			a.CMPQ(n, operand.U32(a.lanes))
			a.JL(wider)
			shape(vectors, nil)
			a.place(wider)
			wider = a.label("wider")
		}
		a.CMPQ(n, operand.U32(a.lanes))
		a.JG(wider)
		shape(vectors, a.firstLanes(n))
		a.place(wider)
		a.SUBQ(operand.U32(a.lanes), n)
	}
	a.place(done)
}

// tile computes rows of c and moves on to the next ones. The mask applies to the last vector of a row.
func (p panelState) tile(rows, vectors int, mask op) {
	column := func(row reg.Register, j int) (mem, op) {
		if j == vectors-1 {
			return mem{Base: row, Disp: 4 * p.lanes * j}, mask
		}
		return mem{Base: row, Disp: 4 * p.lanes * j}, nil
	}
	sums, stride := make([]vec, 0, rows*vectors), p.bytes("startStride")
	for range rows {
		for j := range vectors {
			sums = append(sums, p.load(column(p.start, j)))
		}
		p.ADDQ(stride, p.start)
	}

	if p.wide() && rows == tileRows {
		p.prefetchNext(vectors)
	}

	b, k, thirds := p.base("b"), p.integer("k"), make([]reg.Register, (rows+2)/3)
	for i := range rows {
		if i%3 == 0 {
			thirds[i/3] = p.GP64()
			p.MOVQ(p.left, thirds[i/3])
		}
		p.ADDQ(p.aRow, p.left)
	}
	top := p.label("depth")
	p.place(top)
	right := make([]vec, vectors)
	for j := range right {
		right[j] = p.load(column(b, j))
	}
	for i := range rows {
		at := mem{Base: thirds[i/3]}
		if i%3 > 0 {
			at = at.Idx(p.aRow, uint8(i%3))
		}
		x := p.broadcast(at)
		for j := range right {
			p.multiplyAdd(right[j], x, sums[i*vectors+j])
		}
	}
	for _, third := range thirds {
		p.ADDQ(p.aCol, third)
	}
	p.ADDQ(p.bStride, b)
	p.DECQ(k)
	p.JNZ(top)

	stride = p.bytes("cStride")
	for i := range rows {
		for j := range vectors {
			to, lanes := column(p.c, j)
			p.store(to, sums[i*vectors+j], lanes)
		}
		p.ADDQ(stride, p.c)
	}
}

// prefetchNext asks for the next tile of c, whose rows lie too far apart for the processor to foresee.
func (p panelState) prefetchNext(vectors int) {
	row, stride := p.GP64(), p.bytes("cStride")
	p.IMUL3Q(operand.U8(tileRows), stride, row)
	p.ADDQ(p.c, row)
	for range tileRows {
		for j := range vectors {
			p.PREFETCHT0(mem{Base: row, Disp: 4 * p.lanes * j})
		}
		p.ADDQ(stride, row)
	}
}

// spin does as many independent multiply-adds a round as the widest tile has, and touches no memory, so it runs at
// the processor's peak.
func spin(a *asm, multiplyAdd func(...op)) {
	sums, one := a.accumulators(tileRows*a.lanes/4), a.clone(a.constant(1))
	a.while(a.integer("rounds"), 1, func() {
		for _, sum := range sums {
			multiplyAdd(one, one, sum)
		}
	})
	a.result(a.reduce(a.VADDPS, sums...))
}

// transpose8 works on 256-bit vectors at either width, 8 rows by 4 columns at a time.
func transpose8(a *asm) {
	dst, src, dstStride, srcStride := a.base("dst"), a.base("src"), a.bytes("dstStride"), a.bytes("srcStride")
	shuffle := func(instruction func(...op), x, y vec) vec {
		v := a.YMM()
		instruction(y, x, v)
		return v
	}
	a.while(a.integer("cols"), 4, func() {
		row, rows := a.GP64(), make([]vec, 4)
		a.MOVQ(src, row)
		for i := range rows {
			rows[i] = a.YMM()
			a.VMOVUPS(mem{Base: row}, rows[i].AsX())
			a.VINSERTF128(operand.U8(1), mem{Base: row, Index: srcStride, Scale: 4}, rows[i], rows[i])
			a.ADDQ(srcStride, row)
		}
		for _, interleave := range []func(...op){a.VUNPCKLPS, a.VUNPCKHPS} {
			upper, lower := shuffle(interleave, rows[0], rows[1]), shuffle(interleave, rows[2], rows[3])
			for _, join := range []func(...op){a.VUNPCKLPD, a.VUNPCKHPD} {
				a.VMOVUPS(shuffle(join, upper, lower), mem{Base: dst})
				a.ADDQ(dstStride, dst)
			}
		}
		a.ADDQ(operand.U8(16), src)
	})
}
