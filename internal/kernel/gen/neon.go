package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"math/bits"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

// neonGroups are translated from AVX2 to NEON, instruction by instruction. Add a group once its tests pass on arm64.
// Other groups, and kernels with an instruction that has no translation, run their portable loops there.
var neonGroups = []string{"complex", "conv", "fused", "matmul", "message", "picked", "vector"}

// translator rewrites one AVX2 function. General register n becomes Rn, and Yn becomes the pair V(2n), V(2n+1).
// R16 holds addresses, and R17 and R19 to R22 other passing values.
type translator struct {
	bytes.Buffer
	nodes []ir.Node // from the current instruction on
	now   *ir.Instruction
	// single is the register, if any, that holds one value throughout and has only its lower half written.
	single reg.Register
	err    error
}

// neonFile returns the assembly for the kernels that can be translated, and marks those.
func neonFile(file *ir.File, kernels []kernel) []byte {
	var code, data bytes.Buffer
	for _, f := range file.Functions() {
		i := slices.IndexFunc(kernels, func(k kernel) bool { return k.Name+"AVX2" == f.Name })
		if i < 0 {
			continue
		}
		body, err := translate(f)
		if err != nil {
			log.Printf("%s runs its portable loop on arm64: %v", kernels[i].Name, err)
			continue
		}
		kernels[i].NEON = true
		fmt.Fprintf(&code, "\n// func %[1]sNEON%[2]s\nTEXT ·%[1]sNEON(SB), NOSPLIT, $0-%[3]d\n%[4]s", kernels[i].Name, kernels[i].Signature, f.ArgumentBytes(), body)
	}
	for _, section := range file.Sections {
		if g, ok := section.(*ir.Global); ok && bytes.Contains(code.Bytes(), []byte(g.Symbol.String())) {
			for _, d := range g.Data {
				fmt.Fprintf(&data, "\nDATA %s/%d, %s", g.Base().Offset(d.Offset).Asm(), d.Value.Bytes(), d.Value.Asm())
			}
			fmt.Fprintf(&data, "\nGLOBL %s(SB), RODATA|NOPTR, $%d\n", g.Symbol, g.Size)
		}
	}
	return fmt.Appendf(nil, "%s//go:build !purego\n\n#include \"textflag.h\"\n#include \"masked_arm64.h\"\n%s%s", header, &code, &data)
}

func translate(f *ir.Function) ([]byte, error) {
	// Compiling dropped the flow graph, and knew the liveness of virtual registers only.
	if err := errors.Join(pass.LabelTarget(f), pass.CFG(f), pass.Liveness(f)); err != nil {
		return nil, err
	}
	t := &translator{}
	for i, node := range f.Nodes {
		switch node := node.(type) {
		case ir.Label:
			fmt.Fprintf(t, "\n%s:\n", node)
			t.now = nil
		case *ir.Instruction:
			previous := t.now
			t.nodes, t.now = f.Nodes[i:], node
			if node.IsConditional && (previous == nil || !slices.Contains(setsFlags, previous.Opcode)) {
				t.refuse()
			} else if strings.HasPrefix(node.Opcode, "V") {
				t.vector()
			} else {
				t.general()
			}
		}
	}
	return t.Bytes(), t.err
}

func (t *translator) refuse() {
	if t.err == nil {
		t.err = errors.New("no translation for this form of " + t.now.Opcode)
	}
}

func (t *translator) emit(format string, args ...any) { fmt.Fprintf(t, "\t"+format+"\n", args...) }

func number(r op) int { return int(reg.ToPhysical(r.(reg.Register)).PhysicalIndex()) }

// register names a 64-bit general register.
func (t *translator) register(x op) string {
	if !operand.IsR64(x) || number(x) == number(reg.RSP) {
		t.refuse()
		return ""
	}
	return fmt.Sprintf("R%d", number(x))
}

// memory returns an arm64 operand for m, after any arithmetic that it needs.
func (t *translator) memory(m mem) string {
	switch {
	case m.Base == reg.FramePointer:
		return m.Asm()
	case m.Base == reg.StaticBase:
		t.emit("MOVD $%s, R16", m.Asm())
		return "(R16)"
	case m.Index != nil:
		t.emit("ADD %s<<%d, %s, R16", t.register(m.Index), bits.TrailingZeros8(m.Scale), t.register(m.Base))
		return fmt.Sprintf("%d(R16)", m.Disp)
	}
	return fmt.Sprintf("%d(%s)", m.Disp, t.register(m.Base))
}

// address returns a register that points at m.
func (t *translator) address(m mem) string {
	if m.Base == reg.FramePointer {
		t.refuse()
	}
	offset, base, _ := strings.Cut(strings.TrimSuffix(t.memory(m), ")"), "(")
	if offset == "" || offset == "0" {
		return base
	}
	t.emit("ADD $%s, %s, R16", offset, base)
	return "R16"
}

// value returns a register or a constant that holds x.
func (t *translator) value(x op) string {
	switch x := x.(type) {
	case mem:
		t.emit("MOVD %s, R17", t.memory(x))
		return "R17"
	case operand.U32:
		return fmt.Sprintf("$%d", int32(x)) // as amd64 extends its sign
	case operand.Constant:
		return x.Asm()
	}
	return t.register(x)
}

var (
	setsFlags = []string{"CMPQ", "TESTQ", "SUBQ", "DECQ"}
	branches  = map[string]string{"JMP": "B", "JZ": "BEQ", "JE": "BEQ", "JNZ": "BNE", "JNE": "BNE", "JL": "BLT", "JLE": "BLE", "JG": "BGT", "JGE": "BGE"}
	integers  = map[string]string{"ADDQ": "ADD", "SUBQ": "SUBS", "XORQ": "EOR", "ANDQ": "AND", "SHLQ": "LSL", "SHRQ": "LSR", "IMULQ": "MUL", "TESTQ": "TST"}
)

func (t *translator) general() {
	switch name, x := t.now.Opcode, t.now.Operands; {
	case branches[name] != "":
		t.emit("%s %s", branches[name], x[0].Asm())
	case integers[name] != "":
		t.emit("%s %s, %s", integers[name], t.value(x[0]), t.register(x[1]))
	case name == "CMPQ":
		t.emit("CMP %s, %s", t.value(x[1]), t.register(x[0]))
	case name == "DECQ":
		t.emit("SUBS $1, %s", t.register(x[0]))
	case name == "IMUL3Q":
		t.emit("MOVD %s, R19", t.value(x[0]))
		t.emit("MUL R19, %s, %s", t.value(x[1]), t.register(x[2]))
	case name == "LEAQ":
		t.emit("MOVD %s, %s", t.address(x[0].(mem)), t.register(x[1]))
	case name == "MOVQ" && operand.IsMem(x[0]):
		t.emit("MOVD %s, %s", t.memory(x[0].(mem)), t.register(x[1]))
	case name == "MOVQ":
		t.emit("MOVD %s, %s", t.value(x[0]), t.register(x[1]))
	case name == "MOVLQZX" && operand.IsMem(x[0]):
		t.emit("MOVWU %s, %s", t.memory(x[0].(mem)), t.register(x[1]))
	case name == "MOVLQSX" && operand.IsMem(x[0]):
		t.emit("MOVW %s, %s", t.memory(x[0].(mem)), t.register(x[1]))
	case name == "RET":
		t.emit("RET")
	case name != "PREFETCHT0": // a hint that was tuned for other caches
		t.refuse()
	}
}
