package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// halves returns the starts of the real and the imaginary parts, each n long, of a slice.
func (a *asm) halves(slice string, n reg.Register) (re, im reg.Register) {
	re, im = a.base(slice), a.GP64()
	a.LEAQ(mem{Base: re, Index: n, Scale: 4}, im)
	return re, im
}

func (a *asm) halfLength(slice string) reg.Register {
	n := a.length(slice)
	a.SHRQ(operand.U8(1), n)
	return n
}

func init() {
	define("complex", "complexMulAdd", "(dst, x, y []float32, sign float32)", complexMulAdd)
	define("complex", "cubedModuli", "(dx, x []float32, weight float32) float32", cubedModuli)
}

func complexMulAdd(a *asm) {
	n, sign := a.halfLength("dst"), a.scalar("sign")
	dstRe, dstIm := a.halves("dst", n)
	xRe, xIm := a.halves("x", n)
	yRe, yIm := a.halves("y", n)
	a.each(n, 1, func(at cursor) {
		p, q, r, s := at.load(xRe), at.load(xIm), at.load(yRe), a.mul(at.load(yIm), sign)
		at.store(dstRe, a.sub(a.fma(p, r, at.load(dstRe)), a.mul(q, s)))
		at.store(dstIm, a.fma(p, s, a.fma(q, r, at.load(dstIm))))
	})
}

func cubedModuli(a *asm) {
	n, slope, sum := a.halfLength("dx"), a.mul(a.scalar("weight"), a.constant(3)), a.zero()
	dRe, dIm := a.halves("dx", n)
	xRe, xIm := a.halves("x", n)
	a.each(n, 1, func(at cursor) {
		re, im := at.load(xRe), at.load(xIm)
		square := a.fma(re, re, a.mul(im, im))
		modulus := a.sqrt(square)
		a.VFMADD231PS(square, modulus, sum)
		factor := a.mul(modulus, slope)
		at.store(dRe, a.fma(re, factor, at.load(dRe)))
		at.store(dIm, a.fma(im, factor, at.load(dIm)))
	})
	a.result(a.reduce(a.VADDPS, sum))
}
