//go:build !purego

package gemm

import "github.com/gradwire/gradwire/exec/cpu/internal/isa"

func chooseFloat32(a, b Matrix[float32]) *method[float32] {
	if !isa.SIMD {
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
