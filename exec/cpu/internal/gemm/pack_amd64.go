//go:build !purego

package gemm

import "github.com/gradwire/gradwire/exec/cpu/internal/isa"

const (
	lanes = 8 // elements in a vector register

	// The rows of a block are too short and far apart for the hardware to
	// prefetch, so packing asks for them this early.
	rowsAhead = 4
)

// pack copies a block of b into panels that the kernel reads in sequence. The
// last may be left partly unwritten, as the kernel masks those columns.
func pack(packed []float32, b Matrix[float32]) Matrix[float32] {
	done := 0
	if whole := b.Cols / tileCols; whole > 0 && !b.Transposed {
		for k := range b.Rows {
			scatterAVX2(&packed[k*tileCols], panelSize, &b.Data[k*b.Stride], whole, rowsAhead*b.Stride)
		}
		done = whole * tileCols
	}
	for j := done; j < b.Cols; j += tileCols {
		cols := min(tileCols, b.Cols-j)
		panel := Matrix[float32]{Data: packed[j/tileCols*panelSize:], Rows: b.Rows, Cols: cols, Stride: tileCols}
		copyFloat32(panel, b.block(0, j, b.Rows, cols))
	}
	return Matrix[float32]{Data: packed, Rows: b.Rows, Cols: b.Cols, Stride: panelSize, packed: true}
}

// packHalves is pack for a b of halves. Its panels go where applyPackedTiles would put them.
func packHalves(w *workspace[float32], b Operand[float32]) Matrix[float32] {
	packed := w.scratch[:blockSize]
	if b.Transposed {
		for j := 0; j < b.Cols; j += tileCols {
			cols := min(tileCols, b.Cols-j)
			panel := Matrix[float32]{Data: packed[j/tileCols*panelSize:], Rows: b.Rows, Cols: cols, Stride: tileCols}
			copyFloat32(panel, b.block(0, j, b.Rows, cols).widened(&w.right))
		}
	} else {
		for k := range b.Rows {
			b.format.Scatter(packed[k*tileCols:], panelSize, b.bits[k*b.Stride:][:b.Cols], linesAhead*b.Stride)
		}
	}
	return Matrix[float32]{Data: packed, Rows: b.Rows, Cols: b.Cols, Stride: panelSize, packed: true}
}

// withContiguousRows returns m, or if it is Transposed a copy that is not.
func withContiguousRows(scratch []float32, stride int, m Matrix[float32]) Matrix[float32] {
	if !m.Transposed {
		return m
	}
	return copied(scratch, stride, m)
}

func copied(scratch []float32, stride int, m Matrix[float32]) Matrix[float32] {
	same := Matrix[float32]{Data: scratch[:m.Rows*stride], Rows: m.Rows, Cols: m.Cols, Stride: stride}
	copyFloat32(same, m)
	return same
}

// copyFloat32 is copyFrom, with whole squares transposed in registers.
func copyFloat32(dst, src Matrix[float32]) {
	if !isa.SIMD || !src.Transposed || dst.Rows < lanes || dst.Cols < lanes {
		dst.copyFrom(src)
		return
	}
	for j := 0; j < dst.Cols; j += lanes {
		j := min(j, dst.Cols-lanes) // the last squares overlap their neighbours
		transposeAVX2(&dst.Data[j], dst.Stride, &src.Data[j*src.Stride], src.Stride, dst.Rows/lanes)
		if dst.Rows%lanes != 0 {
			i := dst.Rows - lanes
			transposeAVX2(&dst.Data[dst.index(i, j)], dst.Stride, &src.Data[src.index(i, j)], src.Stride, 1)
		}
	}
}
