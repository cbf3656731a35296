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

// PackedSize returns how many elements Pack needs for a matrix, or 0 if packing it would gain nothing.
func PackedSize(rows, cols int) int {
	if !accelerated || cols < lanes {
		return 0
	}
	return rows * ceilDiv(cols, tileCols) * tileCols
}

// Pack copies b into data, in the order that products with b on the right read it. Packed then gives that matrix.
func Pack(data []float32, b Matrix[float32]) {
	packed := Packed(data, b.Rows, b.Cols)
	for j := 0; j < b.Cols; j += tileCols {
		panel := Matrix[float32]{Data: data[packed.index(0, j):][:packed.Stride], Rows: b.Rows, Cols: min(tileCols, b.Cols-j), Stride: tileCols}
		if panel.Cols < tileCols {
			clear(panel.Data)
		}
		Copy(panel, b.block(0, j, panel.Rows, panel.Cols))
	}
}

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
