//go:build !purego

package gemm

import "github.com/gradwire/gradwire/exec/cpu/internal/isa"

//go:generate go run -C ../gen . -kernels gemm -out ../gemm/kernels_amd64.s -stubs ../gemm/kernels_amd64.go -pkg gemm

var accelerated = isa.AVX2

func chooseFloat32(a, b Matrix[float32]) *method[float32] {
	if !accelerated {
		return portableFloat32.choose(a, b)
	}
	deep := a.Cols >= minDotDepth
	switch {
	case b.packed && a.Rows == 1:
		return &prepackedRow
	case b.packed:
		return &prepackedTiles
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

// Copy fills dst, which is not Transposed, from a matrix of its shape. It moves bits, so it serves any type of that size.
func Copy(dst, src Matrix[float32]) {
	if !dst.fits() || !src.fits() {
		panic("gemm: a matrix reaches outside its data")
	}
	if accelerated {
		copyAVX2(dst, src)
	} else {
		dst.copyFrom(src)
	}
}
