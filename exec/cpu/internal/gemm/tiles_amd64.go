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

	// A strip is the part of a Transposed a that is turned into rows at once.
	stripRows   = 48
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

// panels locates b for the kernel: the terms for the tile at column j start at
// data[j/tileCols*step], and lie stride apart.
type panels struct {
	data         []float32
	step, stride int
}

func applyPackedTiles(scratch []float32, c, a, b Matrix[float32], add bool) {
	right := panels{b.Data, tileCols, b.Stride}
	if b.Transposed || b.Rows*b.Stride > compactBlock {
		right = pack(scratch[:blockSize], b)
	}
	for i := 0; i < c.Rows; i += stripRows {
		rows := min(stripRows, c.Rows-i)
		left := withContiguousRows(scratch[blockSize:], stripStride, a.block(i, 0, rows, a.Cols))
		multiplyTiles(c.block(i, 0, rows, c.Cols), left, right, add)
	}
}

func applyStreamedTiles(scratch []float32, c, a, b Matrix[float32], add bool) {
	a = withContiguousRows(scratch, stripStride, a)
	for k := 0; k < a.Cols; k += streamedDepth {
		left := a.block(0, k, a.Rows, min(streamedDepth, a.Cols-k))
		multiplyTiles(c, left, panels{b.Data[k*b.Stride:], tileCols, b.Stride}, add || k > 0)
	}
}

// multiplyTiles goes along the rows of c, so that the few rows of a in use stay
// in the first-level cache and need no packing.
func multiplyTiles(c, a Matrix[float32], b panels, add bool) {
	for i := 0; i < c.Rows; i += tileRows {
		rows := min(tileRows, c.Rows-i)
		out, left := c.row(i), &a.Data[i*a.Stride]
		for j, panel := 0, 0; j < len(out); j, panel = j+tileCols, panel+b.step {
			tileAVX2(&out[j], c.Stride, left, a.Stride, &b.data[panel], b.stride,
				rows, min(tileCols, len(out)-j), a.Cols, add)
		}
	}
}
