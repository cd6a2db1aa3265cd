package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	op  = operand.Op
	mem = operand.Mem
	vec = reg.VecVirtual
)

// asm emits one kernel for one vector width. Arithmetic takes registers or memory and returns a new register.
type asm struct {
	*build.Context
	lanes     int
	labels    int
	constants map[uint32]mem
}

func (a *asm) wide() bool { return a.lanes == 16 }

func (a *asm) vector() vec {
	if a.wide() {
		return a.ZMM()
	}
	return a.YMM()
}

// label returns a fresh label, to be placed with a.place.
func (a *asm) label(name string) operand.LabelRef {
	a.labels++
	return operand.LabelRef(fmt.Sprintf("%s%d", name, a.labels))
}

func (a *asm) place(label operand.LabelRef) { a.Label(string(label)) }

// base, length, integer and scalar load the kernel's arguments; scalar fills every lane.
func (a *asm) base(slice string) reg.Register   { return a.Load(a.Param(slice).Base(), a.GP64()) }
func (a *asm) length(slice string) reg.Register { return a.Load(a.Param(slice).Len(), a.GP64()) }
func (a *asm) integer(name string) reg.Register { return a.Load(a.Param(name), a.GP64()) }

func (a *asm) scalar(name string) vec {
	address, err := a.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return a.broadcast(address.Addr)
}

func (a *asm) broadcast(x op) vec {
	v := a.vector()
	a.VBROADCASTSS(x, v)
	return v
}

// constant returns read-only memory with x in every lane.
func (a *asm) constant(x float32) mem { return a.bits(math.Float32bits(x)) }

func (a *asm) bits(x uint32) mem {
	if _, ok := a.constants[x]; !ok {
		a.constants[x] = a.StaticGlobal(fmt.Sprintf("c%08x", x))
		a.DataAttributes(attr.RODATA | attr.NOPTR)
		for range 8 {
			a.AppendDatum(operand.U64(uint64(x)<<32 | uint64(x)))
		}
	}
	return a.constants[x]
}

func (a *asm) zero() vec {
	v := a.vector()
	a.VXORPS(v, v, v)
	return v
}

func (a *asm) clone(x op) vec {
	v := a.vector()
	a.VMOVUPS(x, v)
	return v
}

func (a *asm) inRegister(x op) op {
	if operand.IsMem(x) {
		return a.clone(x)
	}
	return x
}

func (a *asm) binary(instruction func(...op), x, y op) vec {
	v := a.vector()
	instruction(y, a.inRegister(x), v)
	return v
}

func (a *asm) add(x, y op) vec { return a.binary(a.VADDPS, x, y) }
func (a *asm) sub(x, y op) vec { return a.binary(a.VSUBPS, x, y) }
func (a *asm) mul(x, y op) vec { return a.binary(a.VMULPS, x, y) }
func (a *asm) div(x, y op) vec { return a.binary(a.VDIVPS, x, y) }
func (a *asm) max(x, y op) vec { return a.binary(a.VMAXPS, x, y) }
func (a *asm) min(x, y op) vec { return a.binary(a.VMINPS, x, y) }

// fma returns x*y + z.
func (a *asm) fma(x, y, z op) vec {
	v := a.clone(x)
	a.VFMADD213PS(z, a.inRegister(y), v)
	return v
}

func (a *asm) sqrt(x op) vec {
	v := a.vector()
	a.VSQRTPS(x, v)
	return v
}

// The predicates of VCMPPS.
const equal, less = operand.U8(0), operand.U8(0x11)

// where returns v in the lanes where the predicate holds of x and y, and 0 in the others.
func (a *asm) where(predicate operand.U8, x, y, v op) vec {
	result := a.vector()
	if a.wide() {
		k := a.K()
		a.VCMPPS(predicate, y, x, k)
		a.VMOVUPS_Z(v, k, result)
		return result
	}
	a.VCMPPS(predicate, y, x, result)
	a.VANDPS(v, result, result)
	return result
}

// wherePositive returns x in the lanes where test > 0, and 0 in the others.
func (a *asm) wherePositive(test, x op) vec { return a.where(less, a.zero(), test, x) }

// exp is within 2 units in the last place for |x| <= 60, and saturates beyond so that no denormal follows.
func (a *asm) exp(x op) vec {
	const roundingShift = 1.5 * (1 << 23) // adding it leaves the nearest integer in the low bits
	x = a.min(a.max(x, a.constant(-60)), a.constant(60))
	shifted := a.fma(a.constant(math.Log2E), x, a.constant(roundingShift))
	n := a.sub(shifted, a.constant(roundingShift))
	a.VFNMADD231PS(a.constant(0.693359375), n, x) // ln 2 in two parts keeps the remainder exact
	a.VFNMADD231PS(a.constant(math.Ln2-0.693359375), n, x)
	series := a.clone(a.constant(1.0 / 720))
	for _, coefficient := range []float32{1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1, 1} {
		a.VFMADD213PS(a.constant(coefficient), x, series)
	}
	a.VPSLLD(operand.U8(23), shifted, shifted)
	return a.binary(a.VPADDD, series, shifted)
}

func (a *asm) sigmoid(x op) vec {
	return a.div(a.constant(1), a.add(a.exp(a.sub(a.zero(), x)), a.constant(1)))
}

func (a *asm) tanh(x op) vec {
	half := a.sigmoid(a.add(x, x))
	return a.sub(a.add(half, half), a.constant(1))
}

// reduce folds all lanes of the vectors with a.VADDPS or a.VMAXPS; the result is the first lane.
func (a *asm) reduce(instruction func(...op), vectors ...vec) reg.Register {
	total := a.clone(vectors[0])
	for _, v := range vectors[1:] {
		instruction(v, total, total)
	}
	other := a.vector()
	if a.wide() {
		a.VEXTRACTF64X4(operand.U8(1), total, other.AsY())
		instruction(other.AsY(), total.AsY(), total.AsY())
	}
	a.VEXTRACTF128(operand.U8(1), total.AsY(), other.AsX())
	instruction(other.AsX(), total.AsX(), total.AsX())
	for _, order := range []operand.U8{0x4e, 0xb1} {
		a.VPERMILPS(order, total.AsX(), other.AsX())
		instruction(other.AsX(), total.AsX(), total.AsX())
	}
	return total.AsX()
}

// result returns the first lane of x from the kernel.
func (a *asm) result(x reg.Register) {
	address, err := a.ReturnIndex(0).Resolve()
	if err != nil {
		panic(err)
	}
	a.VMOVSS(x, address.Addr)
}
