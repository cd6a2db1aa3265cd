package main

import "github.com/mmcloughlin/avo/reg"

// elementwise emits dst[i] = f(inputs[0][i], inputs[1][i], ...).
func (a *asm) elementwise(f func(x ...op) vec, inputs ...string) {
	dst := a.base("dst")
	arrays := make([]reg.Register, len(inputs))
	for i, name := range inputs {
		arrays[i] = a.base(name)
	}
	a.each(a.length("dst"), 1, func(at cursor) {
		values := make([]op, len(arrays))
		for i, array := range arrays {
			values[i] = at.load(array)
		}
		at.store(dst, f(values...))
	})
}

func init() {
	const group = "vector"
	define(group, "add", "(dst, x, y []float32)", func(a *asm) {
		a.elementwise(func(x ...op) vec { return a.add(x[0], x[1]) }, "x", "y")
	})
	define(group, "mul", "(dst, x, y []float32)", func(a *asm) {
		a.elementwise(func(x ...op) vec { return a.mul(x[0], x[1]) }, "x", "y")
	})
	define(group, "mulAdd", "(dst, x, y []float32)", func(a *asm) {
		a.elementwise(func(x ...op) vec { return a.fma(x[0], x[1], x[2]) }, "x", "y", "dst")
	})
	define(group, "axpy", "(dst []float32, alpha float32, x []float32)", func(a *asm) {
		alpha := a.scalar("alpha")
		a.elementwise(func(x ...op) vec { return a.fma(x[0], alpha, x[1]) }, "x", "dst")
	})
	define(group, "affine", "(dst []float32, alpha float32, x []float32, beta float32)", func(a *asm) {
		alpha, beta := a.scalar("alpha"), a.scalar("beta")
		a.elementwise(func(x ...op) vec { return a.fma(x[0], alpha, beta) }, "x")
	})
	define(group, "relu", "(dst, x []float32)", func(a *asm) {
		zero := a.zero()
		a.elementwise(func(x ...op) vec { return a.max(x[0], zero) }, "x")
	})
	define(group, "sigmoid", "(dst, x []float32)", func(a *asm) {
		a.elementwise(func(x ...op) vec { return a.sigmoid(x[0]) }, "x")
	})
	define(group, "tanh", "(dst, x []float32)", func(a *asm) {
		a.elementwise(func(x ...op) vec { return a.tanh(x[0]) }, "x")
	})
	define(group, "reluGrad", "(dst, y, dy []float32)", func(a *asm) {
		a.elementwise(func(x ...op) vec { return a.add(a.wherePositive(x[0], x[1]), x[2]) }, "y", "dy", "dst")
	})
	define(group, "sigmoidGrad", "(dst, y, dy []float32)", func(a *asm) {
		a.elementwise(func(x ...op) vec { return a.fma(a.sigmoidSlope(x[0]), x[1], x[2]) }, "y", "dy", "dst")
	})
	define(group, "tanhGrad", "(dst, y, dy []float32)", func(a *asm) {
		a.elementwise(func(x ...op) vec { return a.fma(a.tanhSlope(x[0]), x[1], x[2]) }, "y", "dy", "dst")
	})

	define(group, "dot", "(x, y []float32) float32", func(a *asm) {
		x, y, sums := a.base("x"), a.base("y"), a.accumulators(4)
		a.each(a.length("x"), len(sums), func(at cursor) { a.VFMADD231PS(at.load(x), at.load(y), sums[at.copy]) })
		a.result(a.reduce(a.VADDPS, sums...))
	})
	define(group, "sum", "(x []float32) float32", func(a *asm) {
		x, sums := a.base("x"), a.accumulators(4)
		a.each(a.length("x"), len(sums), func(at cursor) { a.VADDPS(at.load(x), sums[at.copy], sums[at.copy]) })
		a.result(a.reduce(a.VADDPS, sums...))
	})
	define(group, "maximum", "(x []float32) float32", func(a *asm) {
		x := a.base("x")
		best := []vec{a.broadcast(mem{Base: x}), a.broadcast(mem{Base: x})}
		a.each(a.length("x"), len(best), func(at cursor) {
			a.VMAXPS(at.fill(at.load(x), best[0]), best[at.copy], best[at.copy])
		})
		a.result(a.reduce(a.VMAXPS, best...))
	})
	define(group, "expSum", "(dst, x []float32, shift float32) float32", func(a *asm) {
		dst, x, shift, sum := a.base("dst"), a.base("x"), a.scalar("shift"), a.zero()
		a.each(a.length("dst"), 1, func(at cursor) {
			e := a.exp(a.sub(at.load(x), shift))
			at.store(dst, e)
			if at.mask != nil {
				e = at.fill(e, a.zero())
			}
			a.VADDPS(e, sum, sum)
		})
		a.result(a.reduce(a.VADDPS, sum))
	})
}

// The slopes take the function's value, not its argument.
func (a *asm) sigmoidSlope(y op) vec { return a.mul(a.sub(a.constant(1), y), y) }
func (a *asm) tanhSlope(y op) vec    { return a.sub(a.constant(1), a.mul(y, y)) }
