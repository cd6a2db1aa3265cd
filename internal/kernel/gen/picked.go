package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	const group = "picked"
	define(group, "pickedDots", "(dst, x, table []float32, rows []int32, stride int)", pickedDots)
	define(group, "pickedSum", "(dst, weights, table []float32, rows []int32, stride int)", pickedSum)
	define(group, "pickedAxpy", "(table, weights, x []float32, rows []int32, stride int)", pickedAxpy)
}

// eachPicked emits a loop over the rows of "table" that "rows" lists, four at a time while it can. The body gets
// the start of each row, and the address of the matching element of the slice named along.
func (a *asm) eachPicked(along string, body func(rows []reg.Register, element func(i int) mem)) {
	list, left, elements := a.base("rows"), a.length("rows"), a.base(along)
	for _, together := range []int{4, 1} {
		a.while(left, together, func() {
			rows := make([]reg.Register, together)
			table, stride := a.base("table"), a.bytes("stride")
			for i := range rows {
				rows[i] = a.GP64()
				a.MOVLQSX(mem{Base: list, Disp: 4 * i}, rows[i])
				a.IMULQ(stride, rows[i])
				a.ADDQ(table, rows[i])
			}
			body(rows, func(i int) mem { return mem{Base: elements, Disp: 4 * i} })
			a.ADDQ(operand.U8(4*together), list)
			a.ADDQ(operand.U8(4*together), elements)
		})
	}
}

func (a *asm) broadcastEach(n int, element func(int) mem) []vec {
	vectors := make([]vec, n)
	for i := range vectors {
		vectors[i] = a.broadcast(element(i))
	}
	return vectors
}

func pickedDots(a *asm) {
	a.eachPicked("dst", func(rows []reg.Register, dst func(int) mem) {
		x, sums := a.base("x"), a.accumulators(len(rows))
		a.each(a.length("x"), 1, func(at cursor) {
			v := at.load(x)
			for i, row := range rows {
				a.VFMADD231PS(at.load(row), v, sums[i])
			}
		})
		for i, sum := range sums {
			total := a.reduce(a.VADDPS, sum)
			a.VADDSS(dst(i), total, total)
			a.VMOVSS(total, dst(i))
		}
	})
}

func pickedSum(a *asm) {
	a.eachPicked("weights", func(rows []reg.Register, weight func(int) mem) {
		dst, weights := a.base("dst"), a.broadcastEach(len(rows), weight)
		a.each(a.length("dst"), 1, func(at cursor) {
			sum := at.load(dst)
			for i, row := range rows {
				a.VFMADD231PS(at.load(row), weights[i], sum)
			}
			at.store(dst, sum)
		})
	})
}

func pickedAxpy(a *asm) {
	a.eachPicked("weights", func(rows []reg.Register, weight func(int) mem) {
		x, weights := a.base("x"), a.broadcastEach(len(rows), weight)
		a.each(a.length("x"), 1, func(at cursor) {
			v := at.load(x)
			for i, row := range rows { // each is stored before the next is loaded, as a row may be listed twice
				at.store(row, a.fma(v, weights[i], at.load(row)))
			}
		})
	})
}
