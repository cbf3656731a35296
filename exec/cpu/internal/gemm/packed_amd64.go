//go:build !purego

package gemm

// rowPanels is how many panels the kernel for a single row takes at once.
const rowPanels = 4

// These methods serve a b that was packed beforehand. They sum in the same order as packedTiles.
var (
	prepackedTiles = method[float32]{
		apply:   applyPrepackedTiles,
		scratch: prepackedRows * stripStride,
		rows:    extent{unit: tileRows, limit: prepackedRows},
		band:    8 * tileRows,
		cols:    extent{unit: tileCols, limit: 12 * tileCols},
		depth:   packedTiles.depth,
		span:    packedTiles.span,
		grain:   packedTiles.grain,
	}
	prepackedRow = method[float32]{
		apply:   applyPrepackedRow,
		scratch: stripStride,
		rows:    extent{unit: 1, limit: 1},
		cols:    extent{unit: rowPanels * tileCols, limit: 1024},
		depth:   packedTiles.depth,
		span:    packedTiles.span,
		grain:   1 << 14,
	}
)

// prepackedRows rows of a block of a stay in the second-level cache while the panels pass.
const prepackedRows = 32 * tileRows

func applyPrepackedTiles(scratch []float32, c, a, b Matrix[float32], add bool) {
	multiplyColumns(c, inRows(scratch, a, c.Cols), b, add, func(j int) prefetch {
		next := b.index(0, j+columnCols())
		if j+columnCols() >= c.Cols {
			next = b.index(b.Rows, 0) // the first panel of the next block
		}
		return prefetch{&b.Data[min(next, len(b.Data)-1)], tileCols, b.Rows * tileCols / 4, b.Stride}
	})
}

func applyPrepackedRow(scratch []float32, c, a, b Matrix[float32], add bool) {
	multiplyTiles(c, withContiguousRows(scratch, stripStride, a), b, add)
}
