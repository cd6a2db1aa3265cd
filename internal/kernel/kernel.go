// Package kernel is float32 vector and matrix arithmetic behind plain Go signatures.
//
// Each kernel runs as AVX-512, AVX2, NEON or portable Go, whichever the processor allows. The function named
// fooGo is the portable form of kernel foo, and defines what the assembly computes. The build tag purego leaves
// the assembly out; GODEBUG=cpu.avx512f=off selects AVX2.
//
// The first argument is the destination. It may be the same slice as an input, but may not overlap one otherwise.
// Inputs are resliced to the length of the destination, so no kernel reaches past an array.
package kernel

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

//go:generate go run ./gen

type instructionSet int

const (
	portable instructionSet = iota
	avx2
	avx512
)

var level = detect()

// InstructionSet names the kernels in use.
func InstructionSet() string {
	if runtime.GOARCH == "arm64" && level != portable {
		return "NEON"
	}
	return [...]string{portable: "portable", avx2: "AVX2", avx512: "AVX-512"}[level]
}

// HasBFloat16 reports whether products at precision [BFloat16] are faster than at [Float32].
func HasBFloat16() bool { return level == avx512 && cpu.X86.HasAVX512BF16 }
