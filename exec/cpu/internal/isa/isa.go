// Package isa says which of amd64's vector instructions the assembly kernels may use.
// GODEBUG=cpu.avx512f=off or cpu.avx2=off hides them.
package isa

import "golang.org/x/sys/cpu"

var (
	// AVX2 includes FMA.
	AVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	// AVX512 implies AVX2. Each kernel that uses it gives the same bits as the one that it stands in for.
	AVX512 = AVX2 && cpu.X86.HasAVX512F
)

// WithoutAVX512 lets a test call do as on a processor that lacks it. No kernel may be running meanwhile but do's own.
func WithoutAVX512(do func()) {
	defer func(was bool) { AVX512 = was }(AVX512)
	AVX512 = false
	do()
}
