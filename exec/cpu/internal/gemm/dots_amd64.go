//go:build !purego

package gemm

const (
	// A product with at most this many rows or columns would leave most of a
	// tile idle, so it is done as dot products, vectorised along the depth.
	maxDotVectors = 3
	minDotDepth   = 16

	dotRows  = 4 // dot products in one call of the kernel
	dotDepth = 2048
	dotStrip = maxDotVectors * dotDepth
)

var (
	dotsWithColumns = method[float32]{
		apply: func(scratch []float32, c, a, b Matrix[float32], add bool) {
			applyDots(scratch, c, a, b.transpose(), add)
		},
		scratch: 2 * dotStrip,
		rows:    extent{unit: dotRows, limit: 256},
		cols:    extent{unit: maxDotVectors, limit: maxDotVectors},
		depth:   dotDepth,
		span:    8 * dotDepth,
		grain:   1 << 17,
		piece:   piece{rows: dotRows},
	}
	dotsWithRows = method[float32]{
		apply: func(scratch []float32, c, a, b Matrix[float32], add bool) {
			applyDots(scratch, c.transpose(), b.transpose(), a, add)
		},
		scratch: dotsWithColumns.scratch,
		rows:    dotsWithColumns.cols,
		cols:    dotsWithColumns.rows,
		depth:   dotsWithColumns.depth,
		span:    dotsWithColumns.span,
		grain:   dotsWithColumns.grain,
		piece:   piece{cols: dotRows},

		applyHalves: applyDotsToHalves,
	}
)

// applyDots computes element (i, j) of c from row i of m and row j of vectors.
// Only an operand of at most maxDotVectors rows may be Transposed.
func applyDots(scratch []float32, c, m, vectors Matrix[float32], add bool) {
	m = withContiguousRows(scratch[:dotStrip], dotDepth, m.untransposed())
	vectors = withContiguousRows(scratch[dotStrip:], dotDepth, vectors.untransposed())
	step := c.index(1, 0)
	for i := 0; i < m.Rows; i += dotRows {
		for j := range vectors.Rows {
			dotsAVX2(&c.Data[c.index(i, j)], step, &m.Data[i*m.Stride], m.Stride,
				&vectors.Data[j*vectors.Stride], min(dotRows, m.Rows-i), m.Cols, add)
		}
	}
}
