//go:build !purego

package kernel

// neon is AVX2's level: its kernels are AVX2's, translated, and work on the same shapes. Every arm64 processor has it.
const neon = avx2

func detect() instructionSet { return neon }
