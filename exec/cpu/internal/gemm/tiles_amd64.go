//go:build !purego

package gemm

const (
	// A tile is the part of c that the kernel keeps in registers.
	tileRows = 6
	tileCols = panelCols

	// A packed block of b stays in the second-level cache while all of a passes.
	blockDepth = 256
	blockCols  = 256
	// A panel is the part of that block under one tile. One spare cache line
	// keeps panels, and the rows of a strip, out of each other's cache sets.
	panelSize = (blockDepth + 1) * tileCols
	blockSize = blockCols / tileCols * panelSize

	// A strip is the rows of a that stay in that cache with it.
	stripRows   = 96
	stripStride = blockDepth + 16

	// A block of b that spans no more elements than this is read where it lies.
	compactBlock = 8192

	// Wider than this, a b that is read only once is best read along its rows.
	streamedCols  = 64
	streamedDepth = 8
)

// packedTiles is the general method.
var packedTiles = method[float32]{
	apply:   applyPackedTiles,
	scratch: blockSize + stripRows*stripStride,
	rows:    extent{unit: tileRows, limit: 192 * tileRows},
	cols:    extent{unit: tileCols, limit: blockCols},
	depth:   blockDepth,
	span:    16 * blockDepth,
	grain:   1 << 18,
}

// streamedTiles serves a single row of tiles, where packing would not be repaid.
var streamedTiles = method[float32]{
	apply:   applyStreamedTiles,
	scratch: tileRows * stripStride,
	rows:    extent{unit: tileRows, limit: tileRows},
	cols:    extent{unit: tileCols, limit: 4096},
	depth:   blockDepth,
	span:    8 * blockDepth,
	grain:   1 << 18,
}

func applyPackedTiles(scratch []float32, c, a, b Matrix[float32], add bool) {
	if b.Transposed || b.Rows*b.Stride > compactBlock {
		b = pack(scratch[:blockSize], b)
	}
	for i := 0; i < c.Rows; i += stripRows {
		rows := min(stripRows, c.Rows-i)
		left := inRows(scratch[blockSize:], a.block(i, 0, rows, a.Cols), c.Cols)
		multiplyColumns(c.block(i, 0, rows, c.Cols), left, b, add, func(j int) prefetch {
			// Each tile fetches a row of the next strip, until there are no more.
			if row := i + rows + j/tileCols*(rows/tileRows); row < min(i+rows+stripRows, c.Rows) && !a.Transposed {
				return prefetch{&a.Data[row*a.Stride], 4, a.Stride}
			}
			return prefetch{from: &left.Data[0]}
		})
	}
}

// inRows returns a block of a as the kernels read it best, for a result of the given width.
func inRows(scratch []float32, a Matrix[float32], cols int) Matrix[float32] {
	// Rows that are a multiple of this apart would drive each other, and the panel, out of the first-level cache.
	const conflicting = 512
	if a.Transposed || a.Stride%conflicting == 0 && a.Rows >= tileRows && cols > 4*tileCols {
		return copied(scratch, stripStride, a)
	}
	return a
}

// prefetch is what columnAVX2 is to fetch as it works.
type prefetch struct {
	from         *float32
	step, stride int
}

// multiplyColumns keeps one panel of b in the first-level cache for all the rows of a. Neither is Transposed.
func multiplyColumns(c, a, b Matrix[float32], add bool, ahead func(col int) prefetch) {
	tiles, down := c.Rows/tileRows, b.index(1, 0)
	for j := 0; j < c.Cols; j += tileCols {
		panel, i := &b.Data[b.index(0, j)], 0
		if tiles > 0 && j+tileCols <= c.Cols {
			next := ahead(j)
			columnAVX2(&c.Data[j], c.Stride, &a.Data[0], a.Stride, panel, down, tiles, a.Cols, add, next.from, next.step, next.stride)
			i = tiles * tileRows
		}
		for ; i < c.Rows; i += tileRows {
			tileAVX2(&c.Data[i*c.Stride+j], c.Stride, &a.Data[i*a.Stride], a.Stride, panel, down,
				min(tileRows, c.Rows-i), min(tileCols, c.Cols-j), a.Cols, add)
		}
	}
}

func applyStreamedTiles(scratch []float32, c, a, b Matrix[float32], add bool) {
	a = withContiguousRows(scratch, stripStride, a)
	for k := 0; k < a.Cols; k += streamedDepth {
		left := a.block(0, k, a.Rows, min(streamedDepth, a.Cols-k))
		multiplyTiles(c, left, b.block(k, 0, left.Cols, b.Cols), add || k > 0)
	}
}

// multiplyTiles is for a single row of tiles. Neither a nor b is Transposed.
func multiplyTiles(c, a, b Matrix[float32], add bool) {
	down, across := b.index(1, 0), b.index(0, tileCols)
	j, panel := 0, 0
	for ; c.Rows == 1 && j+rowPanels*tileCols <= c.Cols; j, panel = j+rowPanels*tileCols, panel+rowPanels*across {
		rowAVX2(&c.Data[j], &a.Data[0], &b.Data[panel], down, across, a.Cols, add)
	}
	for ; j < c.Cols; j, panel = j+tileCols, panel+across {
		tileAVX2(&c.Data[j], c.Stride, &a.Data[0], a.Stride, &b.Data[panel], down, c.Rows, min(tileCols, c.Cols-j), a.Cols, add)
	}
}
