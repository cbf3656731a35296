//go:build !amd64 || purego

package gemm

func chooseFloat32(a, b Matrix[float32]) *method[float32] {
	return portableFloat32.choose(a, b)
}

func copyFloat32(dst, src Matrix[float32]) { dst.copyFrom(src) }
