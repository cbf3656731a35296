//go:build !purego

package isa

import "golang.org/x/sys/cpu"

// GODEBUG=cpu.avx512f=off or cpu.avx2=off hides an instruction set. F16C is older than AVX2 and FMA, and comes with them.
func init() {
	if SIMD = cpu.X86.HasAVX2 && cpu.X86.HasFMA; SIMD {
		Name = "AVX2"
	}
	if Wide = SIMD && cpu.X86.HasAVX512F; Wide {
		Name = "AVX-512"
	}
}
