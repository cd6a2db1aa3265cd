//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func detect() instructionSet {
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI2:
		return portable
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512BW:
		return avx512
	}
	return avx2
}
