package main

import (
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// neonOp is an instruction on vector registers d, n and m. Go's assembler has no names for most of them.
type neonOp struct {
	name string
	word uint32
}

var (
	fmla, fmls, fsqrt   = neonOp{"fmla", 0x4e20cc00}, neonOp{"fmls", 0x4ea0cc00}, neonOp{"fsqrt", 0x6ea1f800}
	fcmeq, fcmge, fcmgt = neonOp{"fcmeq", 0x4e20e400}, neonOp{"fcmge", 0x6e20e400}, neonOp{"fcmgt", 0x6ea0e400}
	isNegative, bsl     = neonOp{"cmlt #0", 0x4ea0a800}, neonOp{"bsl", 0x6e601c00}

	// laneWise holds the instructions that compute d = n op m in each half. A NaN in fmax or fmin wins, as in Go.
	laneWise = map[string]neonOp{
		"VADDPS": {"fadd", 0x4e20d400}, "VSUBPS": {"fsub", 0x4ea0d400}, "VMULPS": {"fmul", 0x6e20dc00}, "VDIVPS": {"fdiv", 0x6e20fc00},
		"VMAXPS": {"fmax", 0x4e20f400}, "VMINPS": {"fmin", 0x4ea0f400}, "VFMADD231PS": fmla, "VFNMADD231PS": fmls,
		"VANDPS": {"and", 0x4e201c00}, "VORPS": {"orr", 0x4ea01c00}, "VXORPS": {"eor", 0x6e201c00},
		"VPADDD": {"add", 0x4ea08400}, "VPCMPGTD": {"cmgt", 0x4ea03400},
		"VUNPCKLPS": {"zip1.4s", 0x4e803800}, "VUNPCKHPS": {"zip2.4s", 0x4e807800},
		"VUNPCKLPD": {"zip1.2d", 0x4ec03800}, "VUNPCKHPD": {"zip2.2d", 0x4ec07800},
	}
)

// pair is the NEON registers for the lower and upper half of a vector.
type pair [2]int

func pairOf(n int) pair { return pair{2 * n, 2*n + 1} }

func (t *translator) word(o neonOp, d, n, m int) {
	t.emit("WORD $0x%08x // %s v%d, v%d, v%d", o.word|uint32(m<<16|n<<5|d), o.name, d, n, m)
}

func (t *translator) move(d, n int) {
	if d != n {
		t.emit("VMOV V%d.B16, V%d.B16", n, d)
	}
}

// spare returns a pair that holds nothing of use around the current instruction.
func (t *translator) spare() pair {
	for n, r := range []reg.Register{reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7, reg.Y8, reg.Y9, reg.Y10, reg.Y11, reg.Y12, reg.Y13, reg.Y14, reg.Y15} {
		if t.now.LiveOut[r.ID()] == 0 && !mentions(t.now.Registers(), r) {
			return pairOf(n)
		}
	}
	t.refuse()
	return pair{}
}

func mentions(registers []reg.Register, r reg.Register) bool {
	return slices.ContainsFunc(registers, func(other reg.Register) bool { return other.ID() == r.ID() })
}

// load reads so many bytes of memory into a pair.
func (t *translator) load(to pair, from mem, size uint) {
	switch size {
	case 4:
		t.emit("FMOVS %s, F%d", t.memory(from), to[0])
	case 16:
		t.emit("FMOVQ %s, F%d", t.memory(from), to[0])
	default:
		t.emit("FLDPQ %s, (F%d, F%d)", t.memory(from), to[0], to[1])
	}
}

// source returns the pair that holds x, which is the spare one if x is in memory.
func (t *translator) source(x op, size uint) pair {
	if m, ok := x.(mem); ok {
		t.load(t.spare(), m, size)
		return t.spare()
	}
	if t.single != nil && number(t.single) == number(x) {
		return pair{2 * number(x), 2 * number(x)}
	}
	return pairOf(number(x))
}

func (t *translator) vector() {
	x := t.now.Operands
	if t.now.Opcode == "VZEROUPPER" {
		return
	}
	switch to := x[len(x)-1].(type) {
	case mem:
		t.store(to, x)
	case reg.Register:
		if to.Kind() != reg.KindVector {
			t.refuse()
			return
		}
		d := pairOf(number(to))
		if !t.arithmetic(d, to.Size(), x) && !t.scalar(d, x) && !t.rearrange(d, to.Size(), x) {
			t.refuse()
		}
		if to.Size() == 16 { // writing an X register clears the rest of its Y
			t.word(laneWise["VXORPS"], d[1], d[1], d[1])
		}
	}
	if t.single != nil && t.now.LiveOut[t.single.ID()] == 0 {
		t.single = nil
	}
}

func (t *translator) store(to mem, x []op) {
	from := t.source(x[0], 0)
	switch name := t.now.Opcode; {
	case name == "VMOVSS":
		t.emit("FMOVS F%d, %s", from[0], t.memory(to))
	case name == "VMOVUPS" && operand.IsXMM(x[0]):
		t.emit("FMOVQ F%d, %s", from[0], t.memory(to))
	case name == "VMOVUPS":
		t.emit("FSTPQ (F%d, F%d), %s", from[0], from[1], t.memory(to))
	case name == "VMASKMOVPS" && operand.IsYMM(x[0]):
		mask := t.source(x[1], 0)
		t.emit("MASKED_STORE(%s, V%d, V%d, V%d, V%d)", t.address(to), mask[0], mask[1], from[0], from[1])
	default:
		t.refuse()
	}
}

// arithmetic translates the instructions that treat both halves alike, and reports whether this is one.
func (t *translator) arithmetic(d pair, size uint, x []op) bool {
	var half func(h int)
	switch name := t.now.Opcode; {
	case laneWise[name].word != 0:
		m, n := t.source(x[0], size), t.source(x[1], size)
		half = func(h int) { t.word(laneWise[name], d[h], n[h], m[h]) }
	case name == "VFMADD213PS":
		addend, factor, sum := t.source(x[0], size), t.source(x[1], size), t.spare()
		half = func(h int) { t.move(sum[h], addend[h]); t.word(fmla, sum[h], factor[h], d[h]); t.move(d[h], sum[h]) }
	case name == "VSQRTPS":
		n := t.source(x[0], size)
		half = func(h int) { t.word(fsqrt, d[h], n[h], 0) }
	case name == "VPSLLD" && operand.IsIMM8(x[0]):
		n := t.source(x[1], size)
		half = func(h int) { t.emit("VSHL %s, V%d.S4, V%d.S4", x[0].Asm(), n[h], d[h]) }
	case name == "VCMPPS":
		// Equal, less, and less or equal; the fifth bit only tells whether a NaN signals.
		predicate, given := x[0].(operand.U8)
		comparison, ok := map[operand.U8]neonOp{0: fcmeq, 1: fcmgt, 2: fcmge}[predicate&^0x10]
		if !ok || !given {
			return false
		}
		right, left := t.source(x[1], size), t.source(x[2], size)
		half = func(h int) { t.word(comparison, d[h], right[h], left[h]) }
	case name == "VBLENDVPS" && !operand.IsMem(x[1]):
		mask, set, unset, blend := t.source(x[0], size), t.source(x[1], size), t.source(x[2], size), t.spare()
		half = func(h int) {
			t.word(isNegative, blend[h], mask[h], 0)
			t.word(bsl, blend[h], set[h], unset[h])
			t.move(d[h], blend[h])
		}
	default:
		return false
	}
	for h := range int(size / 16) {
		half(h)
	}
	return true
}

// scalar translates the instructions that compute the first lane and copy the next three from their second operand.
func (t *translator) scalar(d pair, x []op) bool {
	whole, isScalar := strings.CutSuffix(t.now.Opcode, "SS")
	switch o := laneWise[whole+"PS"]; {
	case isScalar && o.word != 0 && o != fmla && o != fmls:
		t.word(o, t.spare()[0], t.source(x[1], 4)[0], t.source(x[0], 4)[0])
	case t.now.Opcode == "VSQRTSS":
		t.word(fsqrt, t.spare()[0], t.source(x[0], 4)[0], 0)
	case t.now.Opcode == "VCVTSI2SSQ":
		t.emit("SCVTFS %s, F%d", t.value(x[0]), t.spare()[0])
	default:
		return false
	}
	t.move(d[0], t.source(x[1], 4)[0])
	t.emit("VMOV V%d.S[0], V%d.S[0]", t.spare()[0], d[0])
	return true
}

// rearrange translates loads and moves between lanes.
func (t *translator) rearrange(d pair, size uint, x []op) bool {
	from, inMemory := x[0].(mem)
	control, controlled := x[0].(operand.U8)
	switch name := t.now.Opcode; {
	case name == "VMOVUPS" && inMemory:
		t.load(d, from, size)
	case name == "VMOVUPS":
		t.move(d[0], t.source(x[0], size)[0])
		t.move(d[1], t.source(x[0], size)[1])
	case name == "VMOVSS" && inMemory:
		t.load(d, from, 4)
	case name == "VMOVQ" && operand.IsR64(x[0]):
		t.emit("FMOVD %s, F%d", t.register(x[0]), d[0])
	case name == "VMASKMOVPS" && size == 32:
		mask := t.source(x[1], size)
		t.emit("MASKED_LOAD(%s, V%d, V%d, V%d, V%d)", t.address(from), mask[0], mask[1], d[0], d[1])
	case name == "VBROADCASTSS", name == "VPBROADCASTD":
		t.broadcast(d, x[0])
	case name == "VPMOVZXBD" && !inMemory:
		t.emit("VUXTL V%d.B8, V%d.H8", t.source(x[0], size)[0], d[0])
		t.emit("VUXTL2 V%d.H8, V%d.S4", d[0], d[1])
		t.emit("VUXTL V%d.H4, V%d.S4", d[0], d[0])
	case name == "VEXTRACTF128" && controlled:
		t.move(d[0], t.source(x[1], 32)[control&1])
	case name == "VINSERTF128" && controlled && control == 1:
		t.move(d[1], t.source(x[1], 16)[0])
		t.move(d[0], t.source(x[2], 32)[0])
	case name == "VPERMILPS" && controlled && size == 16:
		t.move(t.spare()[0], t.source(x[1], size)[0])
		for lane := range 4 {
			t.emit("VMOV V%d.S[%d], V%d.S[%d]", t.spare()[0], control>>(2*lane)&3, d[0], lane)
		}
	default:
		return false
	}
	return true
}

// broadcast leaves out the upper half where only the multiplications that follow read it, as in a matrix product.
func (t *translator) broadcast(d pair, x op) {
	if m, ok := x.(mem); ok && m.Base != reg.FramePointer {
		t.emit("VLD1R (%s), [V%d.S4]", t.address(m), d[0])
	} else if ok {
		t.load(d, m, 4)
		t.emit("VDUP V%d.S[0], V%d.S4", d[0], d[0])
	} else {
		t.emit("VDUP V%d.S[0], V%d.S4", t.source(x, 4)[0], d[0])
	}
	if r := t.now.Operands[1].(reg.Register); onlyMultiplied(r, t.nodes[1:]) {
		t.single = r
	} else {
		t.move(d[1], d[0])
	}
}

func onlyMultiplied(r reg.Register, nodes []ir.Node) bool {
	for _, node := range nodes {
		next, ok := node.(*ir.Instruction)
		if !ok || next.Opcode != "VFMADD231PS" || mentions(next.OutputRegisters(), r) {
			break
		}
		if next.LiveOut[r.ID()] == 0 {
			return true
		}
	}
	return false
}
