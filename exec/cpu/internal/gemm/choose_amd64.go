//go:build !purego

package gemm

import "golang.org/x/sys/cpu"

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg gemm

var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasFMA

func chooseFloat32(a, b Matrix[float32]) *method[float32] {
	if !accelerated {
		return portableFloat32.choose(a, b)
	}
	deep := a.Cols >= minDotDepth
	switch {
	case deep && b.Cols <= maxDotVectors && (!a.Transposed || a.Rows <= maxDotVectors):
		return &dotsWithColumns
	case deep && a.Rows <= maxDotVectors && b.Transposed:
		return &dotsWithRows
	case a.Rows <= tileRows && !b.Transposed && b.Cols > streamedCols:
		return &streamedTiles
	default:
		return &packedTiles
	}
}
