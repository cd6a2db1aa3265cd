package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These mirror kernel.StateWidth, kernel.Edge and kernel.Receiver. The kernels take the two
// structs as int32 words, since the generator cannot name a type of the package that it writes.
const (
	stateWidth    = 32
	stateBytes    = 4 * stateWidth
	stateShift    = 7
	edgeWords     = 3
	receiverWords = 4
)

func init() {
	const group = "message"
	define(group, "collect", "(inbox, states, table []float32, receivers, edges []int32)", collect)
	define(group, "collectGrad", "(dStates, dTable, salience, dInbox, inbox, states, table []float32, receivers, edges []int32)", collectGrad)
	define(group, "settle", "(dst, base, z, gain []float32, baseStride, zStride int, floor float32)", settle)
	define(group, "settleGrad", "(dz, dGain, dy, z, gain []float32, zStride int, floor float32)", settleGrad)
	define(group, "stateDots", "(dst, states, v []float32, rows []int32)", stateDots)
}

// state returns the addresses of the vectors of the part-th state from at.
func (a *asm) state(at mem, part int) []mem {
	vectors := make([]mem, stateWidth/a.lanes)
	for j := range vectors {
		vectors[j] = at.Offset(part*stateBytes + 4*a.lanes*j)
	}
	return vectors
}

// stateOffset turns the row number in memory into bytes.
func (a *asm) stateOffset(number mem) reg.Register {
	offset := a.GP64()
	a.MOVLQZX(number, offset)
	a.SHLQ(operand.U8(stateShift), offset)
	return offset
}

func (a *asm) stateAt(base, offset reg.Register) []mem {
	return a.state(mem{Base: base, Index: offset, Scale: 1}, 0)
}

// hold keeps a state in registers where there are enough of them.
func (a *asm) hold(state []mem) []op {
	held := make([]op, len(state))
	for j, at := range state {
		if held[j] = at; a.wide() {
			held[j] = a.clone(at)
		}
	}
	return held
}

func (a *asm) addTo(at mem, x op) { a.VMOVUPS(a.add(x, at), at) }

// eachReceiver emits a loop over the argument receivers.
func (a *asm) eachReceiver(body func(receiver mem)) {
	receiver := a.base("receivers")
	a.while(a.length("receivers"), receiverWords, func() {
		body(mem{Base: receiver})
		a.ADDQ(operand.U8(4*receiverWords), receiver)
	})
}

// eachEdge emits a loop over one receiver's edges; the body gets the offsets of the sender's and the step's rows.
func (a *asm) eachEdge(receiver mem, body func(from, step reg.Register, weight vec)) {
	first, count, edge := a.GP64(), a.GP64(), a.base("edges")
	a.MOVLQZX(receiver.Offset(4), first)
	a.MOVLQZX(receiver.Offset(8), count)
	a.LEAQ(mem{Base: first, Index: first, Scale: edgeWords - 1}, first)
	a.LEAQ(mem{Base: edge, Index: first, Scale: 4}, edge)
	a.while(count, 1, func() {
		at := mem{Base: edge}
		body(a.stateOffset(at), a.stateOffset(at.Offset(4)), a.broadcast(at.Offset(8)))
		a.ADDQ(operand.U8(4*edgeWords), edge)
	})
}

func collect(a *asm) {
	inbox, states, table := a.base("inbox"), a.base("states"), a.base("table")
	a.eachReceiver(func(receiver mem) {
		sums, peaks := a.accumulators(stateWidth/a.lanes), a.accumulators(stateWidth/a.lanes)
		for j, own := range a.stateAt(states, a.stateOffset(receiver)) {
			a.VMOVUPS(a.clone(own), a.state(mem{Base: inbox}, 2)[j])
		}
		a.eachEdge(receiver, func(from, step reg.Register, weight vec) {
			for j, x := range a.stateAt(states, from) {
				message := a.mul(x, a.stateAt(table, step)[j])
				a.VFMADD231PS(message, weight, sums[j])
				a.VMAXPS(message, peaks[j], peaks[j])
			}
		})
		scale := a.broadcast(receiver.Offset(12))
		for j := range sums {
			a.VMOVUPS(a.mul(sums[j], scale), a.state(mem{Base: inbox}, 0)[j])
			a.VMOVUPS(peaks[j], a.state(mem{Base: inbox}, 1)[j])
		}
		a.ADDQ(operand.U32(3*stateBytes), inbox)
	})
}

func collectGrad(a *asm) {
	dStates, dTable, salience := a.base("dStates"), a.base("dTable"), a.base("salience")
	dInbox, inbox, states, table := a.base("dInbox"), a.base("inbox"), a.base("states"), a.base("table")
	a.eachReceiver(func(receiver mem) {
		var dPeaks []vec
		for j, dOwn := range a.stateAt(dStates, a.stateOffset(receiver)) {
			a.addTo(dOwn, a.state(mem{Base: dInbox}, 2)[j])
			dPeaks = append(dPeaks, a.clone(a.state(mem{Base: dInbox}, 1)[j]))
		}
		dSums, peaks := a.hold(a.state(mem{Base: dInbox}, 0)), a.hold(a.state(mem{Base: inbox}, 1))
		scale := a.broadcast(receiver.Offset(12))
		a.eachEdge(receiver, func(from, step reg.Register, weight vec) {
			weight, effect := a.mul(weight, scale), a.zero()
			for j := range dPeaks {
				x, w := a.clone(a.stateAt(states, from)[j]), a.clone(a.stateAt(table, step)[j])
				message := a.mul(x, w)
				d := a.where(equal, message, peaks[j], dPeaks[j])
				a.VSUBPS(d, dPeaks[j], dPeaks[j])
				a.VFMADD231PS(dSums[j], weight, d)
				a.VFMADD231PS(message, d, effect)
				dx, dw := a.stateAt(dStates, from)[j], a.stateAt(dTable, step)[j]
				a.VFMADD213PS(dx, d, w)
				a.VMOVUPS(w, dx)
				a.VFMADD213PS(dw, d, x)
				a.VMOVUPS(x, dw)
			}
			a.VMOVSS(a.reduce(a.VADDPS, effect), mem{Base: salience})
			a.ADDQ(operand.U8(4), salience)
		})
		a.ADDQ(operand.U32(3*stateBytes), dInbox)
		a.ADDQ(operand.U32(3*stateBytes), inbox)
	})
}

// inverseRoot returns, in every lane, 1 over the root mean square of a state.
func (a *asm) inverseRoot(z []mem) vec {
	squares := a.zero()
	for _, at := range z {
		x := a.clone(at)
		a.VFMADD231PS(x, x, squares)
	}
	root, one := a.reduce(a.VADDPS, squares), a.XMM()
	a.VMULSS(a.constant(1.0/stateWidth), root, root)
	a.VADDSS(a.constant(1e-4), root, root)
	a.VSQRTSS(root, root, root)
	a.VMOVSS(a.constant(1), one)
	a.VDIVSS(root, one, root)
	return a.broadcast(root)
}

func settle(a *asm) {
	dst, base, z, floor := a.base("dst"), a.base("base"), a.base("z"), a.scalar("floor")
	baseStride, zStride, gain := a.bytes("baseStride"), a.bytes("zStride"), a.hold(a.state(mem{Base: a.base("gain")}, 0))
	a.while(a.length("dst"), stateWidth, func() {
		scale := a.inverseRoot(a.state(mem{Base: z}, 0))
		for j, at := range a.state(mem{Base: z}, 0) {
			unit := a.max(a.mul(scale, at), floor)
			a.VMOVUPS(a.fma(unit, gain[j], a.state(mem{Base: base}, 0)[j]), a.state(mem{Base: dst}, 0)[j])
		}
		a.ADDQ(operand.U32(stateBytes), dst)
		a.ADDQ(baseStride, base)
		a.ADDQ(zStride, z)
	})
}

func settleGrad(a *asm) {
	dz, dy, z, floor := a.base("dz"), a.base("dy"), a.base("z"), a.scalar("floor")
	dGain, gain := a.state(mem{Base: a.base("dGain")}, 0), a.hold(a.state(mem{Base: a.base("gain")}, 0))
	zStride := a.bytes("zStride")
	a.while(a.length("dy"), stateWidth, func() {
		zs := a.state(mem{Base: z}, 0)
		scale, along, dUnits := a.inverseRoot(zs), a.zero(), make([]vec, len(zs))
		for j, at := range zs {
			unit, d := a.mul(scale, at), a.clone(a.state(mem{Base: dy}, 0)[j])
			a.VMOVUPS(a.fma(a.max(unit, floor), d, dGain[j]), dGain[j])
			dUnits[j] = a.wherePositive(a.sub(unit, floor), a.mul(d, gain[j]))
			a.VFMADD231PS(dUnits[j], unit, along)
		}
		along = a.mul(a.mul(a.broadcast(a.reduce(a.VADDPS, along)), scale), a.constant(1.0/stateWidth))
		for j, at := range zs {
			a.VFNMADD231PS(at, along, dUnits[j])
			a.VMOVUPS(a.mul(dUnits[j], scale), a.state(mem{Base: dz}, 0)[j])
		}
		a.ADDQ(operand.U32(stateBytes), dy)
		a.ADDQ(zStride, dz)
		a.ADDQ(zStride, z)
	})
}

func stateDots(a *asm) {
	dst, states, rows := a.base("dst"), a.base("states"), a.base("rows")
	v := a.hold(a.state(mem{Base: a.base("v")}, 0))
	a.while(a.length("dst"), 1, func() {
		sum := a.zero()
		for j, at := range a.stateAt(states, a.stateOffset(mem{Base: rows})) {
			a.VFMADD231PS(v[j], a.clone(at), sum)
		}
		a.VMOVSS(a.reduce(a.VADDPS, sum), mem{Base: dst})
		a.ADDQ(operand.U8(4), dst)
		a.ADDQ(operand.U8(4), rows)
	})
}
