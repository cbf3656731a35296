//go:build !purego

package gemm

import "github.com/gradwire/gradwire/exec/cpu/internal/isa"

const (
	// A tile is the part of c that the kernel keeps in registers.
	tileRows = 6
	tileCols = panelCols
	// In AVX-512 it spans two panels, or else one and this many rows.
	singlePanelRows = 8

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

	piece:      piece{rows: stripRows},
	packHalves: packHalves,
}

// streamedTiles serves a single row of tiles, where packing would cost more than it saves.
var streamedTiles = method[float32]{
	apply:   applyStreamedTiles,
	scratch: tileRows * stripStride,
	rows:    extent{unit: tileRows, limit: tileRows},
	cols:    extent{unit: tileCols, limit: 4096},
	depth:   blockDepth,
	span:    8 * blockDepth,
	grain:   1 << 18,
	piece:   piece{depth: streamedDepth, cols: 512},

	applyHalves: applyRowToHalves,
}

func applyPackedTiles(scratch []float32, c, a, b Matrix[float32], add bool) {
	if !b.packed && (b.Transposed || b.Rows*b.Stride > compactBlock) {
		b = pack(scratch[:blockSize], b)
	}
	for i := 0; i < c.Rows; i += stripRows {
		rows := min(stripRows, c.Rows-i)
		left := inRows(scratch[blockSize:], a.block(i, 0, rows, a.Cols), c.Cols)
		multiplyColumns(c.block(i, 0, rows, c.Cols), left, b, add, func(j int) prefetch {
			// Each tile fetches a row of the next strip, until there are no more.
			if row := i + rows + j/columnCols()*(rows/tileRows); row < min(i+rows+stripRows, c.Rows) && !a.Transposed {
				return prefetch{from: &a.Data[row*a.Stride], step: 4, stride: a.Stride}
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

// prefetch is what a column of tiles is to fetch as it works.
type prefetch struct {
	from         *float32
	step, stride int
	also         int // the distance to a second place, which only a column of two panels fetches
}

// columnCols returns the width of the columns in which multiplyColumns works.
func columnCols() int {
	if isa.Wide {
		return 2 * tileCols
	}
	return tileCols
}

// multiplyColumns keeps a panel or two of b in the first-level cache for all the rows of a. Neither is Transposed.
func multiplyColumns(c, a, b Matrix[float32], add bool, ahead func(col int) prefetch) {
	for j, width := 0, columnCols(); j < c.Cols; j += width {
		cols := min(width, c.Cols-j)
		if part, panels := c.block(0, j, c.Rows, cols), b.block(0, j, b.Rows, cols); isa.Wide && cols > lanes {
			columnInAVX512(part, a, panels, add, ahead(j))
		} else {
			columnInAVX2(part, a, panels, add, ahead(j))
		}
	}
}

func columnInAVX2(c, a, b Matrix[float32], add bool, ahead prefetch) {
	down, i := b.index(1, 0), 0
	if tiles := c.Rows / tileRows; tiles > 0 && c.Cols == tileCols {
		columnAVX2(&c.Data[0], c.Stride, &a.Data[0], a.Stride, &b.Data[0], down, tiles, a.Cols, add, ahead.from, ahead.step, ahead.stride)
		i = tiles * tileRows
	}
	for ; i < c.Rows; i += tileRows {
		rows := min(tileRows, c.Rows-i)
		tileAVX2(&c.Data[i*c.Stride], c.Stride, &a.Data[i*a.Stride], a.Stride, &b.Data[0], down, rows, c.Cols, a.Cols, add)
	}
}

func columnInAVX512(c, a, b Matrix[float32], add bool, ahead prefetch) {
	height, down, across := tileRows, b.index(1, 0), b.index(0, tileCols)
	if c.Cols <= tileCols {
		height = singlePanelRows
	}
	for i, fetched := 0, 0; i < c.Rows; fetched += ahead.stride {
		rows := min(height, c.Rows-i)
		if left := c.Rows - i; left > height && left < 2*height {
			rows = ceilDiv(left, 2) // a low tile would wait on its own sums
		}
		tileAVX512(&c.Data[i*c.Stride], c.Stride, &a.Data[i*a.Stride], a.Stride, &b.Data[0], down, across,
			rows, c.Cols, a.Cols, add, ahead.from, fetched, ahead.step, ahead.also)
		i += rows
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
