//go:build !amd64 || purego

package gemm

const accelerated = false

func chooseFloat32(a, b Matrix[float32]) *method[float32] {
	return portableFloat32.choose(a, b)
}
