package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// firstLanes returns a mask of the first n lanes, for 0 <= n <= a.lanes.
func (a *asm) firstLanes(n reg.Register) op {
	if a.wide() {
		bits, k := a.GP64(), a.K()
		a.MOVQ(operand.I32(-1), bits)
		a.BZHIQ(n, bits, bits)
		a.KMOVW(bits.As32(), k)
		return k
	}
	count, order, packed := a.YMM(), a.YMM(), a.GP64()
	a.VMOVQ(n, count.AsX())
	a.VPBROADCASTD(count.AsX(), count)
	a.MOVQ(operand.U64(0x0706050403020100), packed)
	a.VMOVQ(packed, order.AsX())
	a.VPMOVZXBD(order.AsX(), order)
	a.VPCMPGTD(order, count, count)
	return count
}

// load reads a vector. With a mask, the other lanes are 0 and their memory is not touched.
func (a *asm) load(from mem, mask op) vec {
	if mask == nil {
		return a.clone(from)
	}
	v := a.vector()
	if a.wide() {
		a.VMOVUPS_Z(from, mask, v)
	} else {
		a.VMASKMOVPS(from, mask, v)
	}
	return v
}

// store writes a vector, or with a mask only its lanes.
func (a *asm) store(to mem, v, mask op) {
	switch {
	case mask == nil:
		a.VMOVUPS(v, to)
	case a.wide():
		a.VMOVUPS(v, mask, to)
	default:
		a.VMASKMOVPS(v, mask, to)
	}
}

// cursor is one vector's place in a loop over arrays.
type cursor struct {
	a     *asm
	index reg.Register
	copy  int // which of the unrolled copies this is
	mask  op  // set for the last, partial vector
}

func (c cursor) address(array reg.Register) mem {
	return mem{Base: array, Index: c.index, Scale: 4, Disp: c.copy * c.a.lanes * 4}
}

func (c cursor) load(array reg.Register) vec    { return c.a.load(c.address(array), c.mask) }
func (c cursor) store(array reg.Register, v op) { c.a.store(c.address(array), v, c.mask) }

// fill returns v with other in the lanes past the arrays' end.
func (c cursor) fill(v, other vec) vec {
	if c.mask == nil {
		return v
	}
	blend := c.a.vector()
	if c.a.wide() {
		c.a.VBLENDMPS(v, other, c.mask, blend)
	} else {
		c.a.VBLENDVPS(c.mask, v, other, blend)
	}
	return blend
}

// each emits a loop over n floats, with the body unrolled the given number of times.
func (a *asm) each(n reg.Register, unroll int, body func(cursor)) {
	index, left := a.GP64(), a.GP64()
	a.XORQ(index, index)
	a.MOVQ(n, left)
	whole := func(copies int) {
		a.while(left, copies*a.lanes, func() {
			for i := range copies {
				body(cursor{a: a, index: index, copy: i})
			}
			a.ADDQ(operand.U32(copies*a.lanes), index)
		})
	}
	whole(unroll)
	if unroll > 1 {
		whole(1)
	}
	done := a.label("done")
	a.TESTQ(left, left)
	a.JZ(done)
	body(cursor{a: a, index: index, mask: a.firstLanes(left)})
	a.place(done)
}

// while emits: for ; counter >= step; counter -= step { body }.
func (a *asm) while(counter reg.Register, step int, body func()) {
	top, end := a.label("loop"), a.label("end")
	a.CMPQ(counter, operand.U32(step))
	a.JL(end)
	a.place(top)
	body()
	a.SUBQ(operand.U32(step), counter)
	a.CMPQ(counter, operand.U32(step))
	a.JGE(top)
	a.place(end)
}

// accumulators returns n vectors of zeros: independent sums hide the latency of addition.
func (a *asm) accumulators(n int) []vec {
	sums := make([]vec, n)
	for i := range sums {
		sums[i] = a.zero()
	}
	return sums
}
