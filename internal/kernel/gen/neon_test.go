package main

import (
	"bytes"
	"testing"

	"github.com/mmcloughlin/avo/operand"
)

func TestKernelWithoutATranslationIsLeftOut(t *testing.T) {
	const signature = "(dst, x []float32)"
	kernels := []kernel{
		{Name: "double", Signature: signature, body: func(a *asm) {
			a.elementwise(func(x ...op) vec { return a.add(x[0], x[0]) }, "x")
		}},
		{Name: "integers", Signature: signature, body: func(a *asm) {
			a.elementwise(func(x ...op) vec { return a.binary(a.VPSUBD, x[0], a.constant(1)) }, "x")
		}},
		{Name: "staleFlags", Signature: signature, body: func(a *asm) {
			n, top := a.length("x"), a.label("top")
			a.place(top)
			a.ADDQ(operand.I8(-1), n) // sets flags on amd64 only
			a.JNZ(top)
		}},
	}
	file, err := compile(kernels, 16, 8)
	if err != nil {
		t.Fatal(err)
	}
	text := neonFile(file, kernels)
	for i, k := range kernels {
		if want := i == 0; k.NEON != want || bytes.Contains(text, []byte(k.Name+"NEON")) != want {
			t.Errorf("%s: translated is %v", k.Name, k.NEON)
		}
	}
}
