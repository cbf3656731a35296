package gemm

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

const (
	// gonumBlock is the side of a result that gonum computes without starting
	// goroutines of its own.
	gonumBlock    = 64
	portableDepth = 256
	// portableStride keeps copied rows aligned, and out of each other's cache sets.
	portableStride = portableDepth + 8

	// Up to these sizes, transposing b costs more than the dot products gain.
	fewRows  = 4
	fewTerms = 8
	// Rows shorter than this are not worth a call to gonum each.
	shortRow = 16
)

// portable holds the methods built on gonum.
type portable[T float] struct{ dots, scaledRows method[T] }

func newPortable[T float]() *portable[T] {
	return &portable[T]{
		dots: method[T]{
			apply:   applyGonumDots[T],
			scratch: 3 * gonumBlock * portableStride,
			rows:    extent{unit: 4, limit: 4 * gonumBlock},
			cols:    extent{unit: 4, limit: 2 * gonumBlock},
			depth:   portableDepth,
			span:    16 * portableDepth,
			grain:   1 << 16,
		},
		scaledRows: method[T]{
			apply: applyScaledRows[T],
			rows:  extent{unit: fewRows, limit: gonumBlock},
			cols:  extent{unit: 64, limit: 1024},
			depth: portableDepth,
			span:  portableDepth,
			grain: 1 << 17,
			piece: piece{depth: fewTerms},
		},
	}
}

func (p *portable[T]) choose(a, b Matrix[T]) *method[T] {
	if !b.Transposed && b.Cols >= shortRow && (a.Rows <= fewRows || a.Cols <= fewTerms) {
		return &p.scaledRows
	}
	return &p.dots
}

// applyGonumDots brings every layout to a times a transposed b, the only one in
// which gonum does not skip the zeros of a.
func applyGonumDots[T float](scratch []T, c, a, b Matrix[T], add bool) {
	if !add {
		c.clear()
	}
	right := gonumOperand(scratch[gonumBlock*portableStride:], b.transpose().untransposed())
	for i := 0; i < c.Rows; i += gonumBlock {
		rows := min(gonumBlock, c.Rows-i)
		left := gonumOperand(scratch, a.block(i, 0, rows, a.Cols))
		for j := 0; j < c.Cols; j += gonumBlock {
			cols := min(gonumBlock, c.Cols-j)
			addDots(c.block(i, j, rows, cols), left, right.block(j, 0, cols, right.Cols))
		}
	}
}

// gonumOperand returns m with contiguous rows, copied to scratch if need be.
// Gonum's float32 dot product sums in an order that follows the address of its
// operand, so those rows are always copied to aligned places.
func gonumOperand[T float](scratch []T, m Matrix[T]) Matrix[T] {
	if _, wide := any(T(0)).(float64); wide && !m.Transposed && m.Stride >= m.Cols {
		return m
	}
	copied := Matrix[T]{Data: scratch, Rows: m.Rows, Cols: m.Cols, Stride: portableStride}
	copied.copyFrom(m)
	return copied
}

// addDots adds the dot product of row i of a and row j of b to element (i, j) of c.
func addDots[T float](c, a, b Matrix[T]) {
	stride := max(c.Stride, c.Cols) // gonum checks it even for a single row
	switch out := any(c.Data).(type) {
	case []float32:
		gonum.Implementation{}.Sgemm(blas.NoTrans, blas.Trans, c.Rows, c.Cols, a.Cols,
			1, any(a.Data).([]float32), a.Stride, any(b.Data).([]float32), b.Stride, 1, out, stride)
	case []float64:
		gonum.Implementation{}.Dgemm(blas.NoTrans, blas.Trans, c.Rows, c.Cols, a.Cols,
			1, any(a.Data).([]float64), a.Stride, any(b.Data).([]float64), b.Stride, 1, out, stride)
	}
}

// applyScaledRows sums multiples of the rows of b, which is not Transposed.
func applyScaledRows[T float](_ []T, c, a, b Matrix[T], add bool) {
	if !add {
		c.clear()
	}
	for k := range a.Cols {
		for i := range c.Rows {
			addScaled(c.row(i), a.Data[a.index(i, k)], b.row(k))
		}
	}
}

func addScaled[T float](to []T, scale T, from []T) {
	if scale == 0 { // gonum would return at once and miss infinities and NaNs
		for j, v := range from {
			to[j] += scale * v
		}
		return
	}
	switch out := any(to).(type) {
	case []float32:
		gonum.Implementation{}.Saxpy(len(out), float32(scale), any(from).([]float32), 1, out, 1)
	case []float64:
		gonum.Implementation{}.Daxpy(len(out), float64(scale), any(from).([]float64), 1, out, 1)
	}
}
