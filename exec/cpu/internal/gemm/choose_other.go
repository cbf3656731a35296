//go:build !amd64 || purego

package gemm

const accelerated = false

func chooseFloat32(a, b Matrix[float32]) *method[float32] {
	return portableFloat32.choose(a, b)
}

// Copy fills dst, which is not Transposed, from a matrix of its shape. It moves bits, so it serves any type of that size.
func Copy(dst, src Matrix[float32]) { dst.copyFrom(src) }

// PackedSize returns 0: only the assembly kernels gain from packing.
func PackedSize(_, _ int) int { return 0 }

// Pack has nothing to do, since PackedSize is 0.
func Pack([]float32, Matrix[float32]) {}
