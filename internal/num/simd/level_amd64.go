//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// detect honours GODEBUG=cpu.avx512f=off and cpu.avx2=off, through package cpu.
func detect() instructionSet {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return portable
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasBMI2:
		return avx512
	}
	return narrow
}
