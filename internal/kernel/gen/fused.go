package main

import "github.com/mmcloughlin/avo/reg"

// thirds returns the starts of the three parts, each n long, of a slice.
func (a *asm) thirds(slice string, n reg.Register) (first, second, third reg.Register) {
	first, second, third = a.base(slice), a.GP64(), a.GP64()
	a.LEAQ(mem{Base: first, Index: n, Scale: 4}, second)
	a.LEAQ(mem{Base: first, Index: n, Scale: 8}, third)
	return first, second, third
}

func init() {
	const group = "fused"
	define(group, "adam", "(w, g, m, v []float32, scale, beta1, beta2, rate, epsilon, keep float32)", adam)
	define(group, "gruCell", "(h, previous, gates, recurrent []float32)", gruCell)
	define(group, "gruCellGrad", "(dh, previous, gates, recurrent []float32)", gruCellGrad)
	define(group, "normalize", "(dst, x, gain, bias []float32, mean, scale float32)", normalize)
	define(group, "normalizeGrad", "(dx, dGain, dBias, dy, x, gain []float32, mean, scale float32)", normalizeGrad)
}

func adam(a *asm) {
	w, g, m, v := a.base("w"), a.base("g"), a.base("m"), a.base("v")
	scale, beta1, beta2 := a.scalar("scale"), a.scalar("beta1"), a.scalar("beta2")
	rate, epsilon, keep, zero := a.scalar("rate"), a.scalar("epsilon"), a.scalar("keep"), a.zero()
	a.each(a.length("w"), 1, func(at cursor) {
		gradient := a.mul(at.load(g), scale)
		first := a.fma(a.sub(at.load(m), gradient), beta1, gradient)
		first = a.sub(a.add(first, a.constant(1e-20)), a.constant(1e-20))
		square := a.fma(gradient, gradient, a.constant(1e-30))
		second := a.fma(a.sub(at.load(v), square), beta2, square)
		step := a.div(a.mul(first, rate), a.add(a.sqrt(second), epsilon))
		at.store(w, a.sub(a.mul(at.load(w), keep), step))
		at.store(m, first)
		at.store(v, second)
		at.store(g, zero)
	})
}

func gruCell(a *asm) {
	h, previous, n := a.base("h"), a.base("previous"), a.length("h")
	resets, updates, news := a.thirds("gates", n)
	byReset, byUpdate, byNew := a.thirds("recurrent", n)
	a.each(n, 1, func(at cursor) {
		reset := a.sigmoid(a.add(at.load(resets), at.load(byReset)))
		update := a.sigmoid(a.add(at.load(updates), at.load(byUpdate)))
		fresh := a.tanh(a.fma(at.load(byNew), reset, at.load(news)))
		at.store(resets, reset)
		at.store(updates, update)
		at.store(news, fresh)
		at.store(h, a.fma(a.sub(at.load(previous), fresh), update, fresh))
	})
}

func gruCellGrad(a *asm) {
	dh, previous, n := a.base("dh"), a.base("previous"), a.length("dh")
	resets, updates, news := a.thirds("gates", n)
	byReset, byUpdate, byNew := a.thirds("recurrent", n)
	a.each(n, 1, func(at cursor) {
		d, reset, update, fresh := at.load(dh), at.load(resets), at.load(updates), at.load(news)
		kept := a.mul(d, update)
		dNew := a.mul(a.sub(d, kept), a.tanhSlope(fresh))
		dUpdate := a.mul(a.mul(a.sub(at.load(previous), fresh), d), a.sigmoidSlope(update))
		dReset := a.mul(a.mul(at.load(byNew), dNew), a.sigmoidSlope(reset))
		at.store(dh, kept)
		at.store(resets, dReset)
		at.store(updates, dUpdate)
		at.store(news, dNew)
		at.store(byReset, dReset)
		at.store(byUpdate, dUpdate)
		at.store(byNew, a.mul(dNew, reset))
	})
}

func normalize(a *asm) {
	mean, scale := a.scalar("mean"), a.scalar("scale")
	a.elementwise(func(x ...op) vec { return a.fma(a.mul(a.sub(x[0], mean), scale), x[1], x[2]) }, "x", "gain", "bias")
}

func normalizeGrad(a *asm) {
	dx, dGain, dBias, dy, x, gain := a.base("dx"), a.base("dGain"), a.base("dBias"), a.base("dy"), a.base("x"), a.base("gain")
	mean, scale, n := a.scalar("mean"), a.scalar("scale"), a.length("dx")
	plain, along := a.zero(), a.zero()
	unit := func(at cursor) vec { return a.mul(a.sub(at.load(x), mean), scale) }
	a.each(n, 1, func(at cursor) {
		u, d := unit(at), at.load(dy)
		at.store(dGain, a.fma(d, u, at.load(dGain)))
		at.store(dBias, a.add(d, at.load(dBias)))
		dUnit := a.mul(d, at.load(gain))
		a.VADDPS(dUnit, plain, plain)
		a.VFMADD231PS(dUnit, u, along)
	})
	count := a.zero()
	a.VCVTSI2SSQ(n, count.AsX(), count.AsX())
	count = a.broadcast(count.AsX())
	plain = a.div(a.broadcast(a.reduce(a.VADDPS, plain)), count)
	along = a.div(a.broadcast(a.reduce(a.VADDPS, along)), count)
	a.each(n, 1, func(at cursor) {
		centred := a.sub(a.mul(at.load(dy), at.load(gain)), a.fma(unit(at), along, plain))
		at.store(dx, a.fma(centred, scale, at.load(dx)))
	})
}
