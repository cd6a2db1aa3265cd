package main

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"strconv"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
)

// bfloat16Group has the kernels that need AVX512_BF16, and so have no AVX2 form.
const bfloat16Group = "bfloat16"

func init() {
	define(bfloat16Group, "panelOfPairs", panelSignature, func(a *asm) { panel(a, a.VPDPWSSD) })
	define(bfloat16Group, "pairUp", "(dst, x, y []float32)", pairUp)
	define(bfloat16Group, "narrow", "(dst, x []float32)", narrow)
	define(bfloat16Group, "spinOnPairs", spinSignature, func(a *asm) { spin(a, a.VPDPWSSD) })
}

// rounded returns the 16 floats of low, then those of high, as 32 bfloat16 values.
func (a *asm) rounded(low, high vec) vec {
	a.VPDPWSSDS(low, high, low)
	return low
}

func pairUp(a *asm) {
	order := a.StaticGlobal("interleave")
	a.DataAttributes(attr.RODATA | attr.NOPTR)
	for i := range 16 {
		a.AppendDatum(operand.U32(i | (i+16)<<16))
	}
	dst, x, y, index := a.base("dst"), a.base("x"), a.base("y"), a.clone(order)
	a.each(a.length("dst"), 4, func(c cursor) { c.store(dst, a.binary(a.VPERMW, index, a.rounded(c.load(x), c.load(y)))) })
}

// narrow takes whole vectors only.
func narrow(a *asm) {
	dst, x := a.base("dst"), a.base("x")
	a.while(a.length("dst"), 16, func() {
		a.store(mem{Base: dst}, a.rounded(a.clone(mem{Base: x}), a.clone(mem{Base: x, Disp: 64})), nil)
		a.ADDQ(operand.U32(64), dst)
		a.ADDQ(operand.U32(128), x)
	})
}

// Neither avo nor Go's assembler knows the bfloat16 instructions. The kernels use two others of the same form, which
// spellBFloat16 replaces with machine code.
var (
	standIn      = regexp.MustCompile(`(VPDPWSSDS?) +Z(\d+), Z(\d+), Z(\d+)`)
	instructions = map[string]struct {
		name           string
		prefix, opcode byte
	}{"VPDPWSSD": {"VDPBF16PS", 2, 0x52}, "VPDPWSSDS": {"VCVTNE2PS2BF16", 3, 0x72}}
)

func spellBFloat16(text []byte) []byte {
	return standIn.ReplaceAllFunc(text, func(line []byte) []byte {
		match := standIn.FindSubmatch(line)
		register := func(i int) byte {
			n, _ := strconv.Atoi(string(match[i]))
			return byte(n)
		}
		is, second, first, dst := instructions[string(match[1])], register(2), register(3), register(4)
		code := []byte{ // EVEX.512.0F38.W0, which stores most register bits inverted
			0x62, ^dst&8<<4 | ^second&24<<2 | ^dst&16 | 2, ^first&15<<3 | 4 | is.prefix, 0x40 | ^first&16>>1,
			is.opcode, 0xc0 | dst&7<<3 | second&7,
		}
		return fmt.Appendf(nil, "LONG $%#08x; WORD $%#04x // %s Z%d, Z%d, Z%d",
			binary.LittleEndian.Uint32(code), binary.LittleEndian.Uint16(code[4:]), is.name, second, first, dst)
	})
}
