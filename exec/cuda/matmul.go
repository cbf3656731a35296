package cuda

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/exec/cuda/internal/driver"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register("matmul", func(p *program, c *ops.Call) {
		p.multiply(productOf(c, geom.Dense(c.Inputs[0].Shape), geom.Dense(c.Inputs[1].Shape)))
	})
}

// matrix is in memory, with strides in elements from row to row and from column to column.
type matrix struct {
	at          place
	row, column int
}

// product is out = left × right for each of a batch. The elements in a row of out are neighbours.
type product struct {
	dtype                tensor.DType
	rows, columns, inner int
	out, left, right     matrix
	// batch has the operands out, left and right.
	batch walk
	// accumulate adds the product to what is there.
	accumulate bool
}

// productOf describes a matmul whose inputs lie as the views say.
func productOf(c *ops.Call, a, b geom.View) product {
	shapes, dtype := geom.NewProduct(c, a.Shape, b.Shape), c.Outputs[0].DType
	m := product{
		dtype: dtype, rows: shapes.Rows, columns: shapes.Columns, inner: shapes.InnerA, out: matrix{output(0), shapes.Columns, 1},
	}
	batch, _ := geom.Broadcast(shapes.BatchA, shapes.BatchB)
	operand := func(i int, v geom.View, transposed bool) (matrix, []int) {
		at, outer := input(i).plus(v.Start*dtype.Size()), max(len(v.Shape)-2, 0)
		strides := geom.View{Shape: v.Shape[:outer], Strides: v.Strides[:outer]}.Stretched(batch).Strides
		switch own := v.Strides[outer:]; {
		case len(own) == 1:
			return matrix{at, own[0], own[0]}, strides // one of the two is never used
		case transposed:
			return matrix{at, own[1], own[0]}, strides
		default:
			return matrix{at, own[0], own[1]}, strides
		}
	}
	var lefts, rights []int
	m.left, lefts = operand(0, a, shapes.TransposeA)
	m.right, rights = operand(1, b, shapes.TransposeB)
	outs := slices.Concat(batch, tensor.Shape{m.rows * m.columns}).Strides()
	m.batch = newWalk(batch, outs, lefts, rights)

	// Matrices that follow each other and share their right side are the rows of one tall one.
	if first := m.batch.axis(0); first.size > 1 && first.strides[2] == 0 && (m.rows == 1 || first.strides[1] == m.rows*m.left.row) {
		m.left.row = first.strides[1] / max(m.rows, 1)
		m.rows, m.batch.count, m.batch.axes = m.rows*first.size, m.batch.count/first.size, m.batch.axes[1:]
	}
	return m
}

// asColumnMajor describes the transpose of a matrix of the given size, if cuBLAS can read it.
// What is row-major to us is, in the same memory, its own transpose to cuBLAS.
func (m matrix) asColumnMajor(rows, columns, batchStride int) (d driver.Matrix, ok bool) {
	switch {
	case (m.column == 1 || columns == 1) && rows == 1:
		d.Leading = columns
	case (m.column == 1 || columns == 1) && m.row >= columns:
		d.Leading = m.row
	case (m.row == 1 || rows == 1) && m.column >= rows:
		d.Leading, d.Transposed = m.column, true
	default:
		return d, false
	}
	d.Stride = batchStride
	return d, d.Leading <= math.MaxInt32 && batchStride >= 0
}

// forBLAS describes the innermost axis of the batch to cuBLAS, as outᵀ = rightᵀ × leftᵀ. The addresses are left out.
func (m product) forBLAS() (*driver.Product, bool) {
	first := m.batch.axis(0)
	a, okA := m.right.asColumnMajor(m.inner, m.columns, first.strides[2])
	b, okB := m.left.asColumnMajor(m.rows, m.inner, first.strides[1])
	c, okC := m.out.asColumnMajor(m.rows, m.columns, first.strides[0])
	return &driver.Product{
		M: m.columns, N: m.rows, K: m.inner, Batch: first.size, A: a, B: b, C: c, Double: m.dtype == tensor.Float64,
		Accumulate: m.accumulate,
	}, okA && okB && okC && m.dtype.IsFloat() && m.inner > 0 && max(m.rows, m.columns, m.inner, first.size) <= math.MaxInt32
}

func (p *program) multiply(m product) {
	// A batch that no one stride describes takes a call for each of its outer entries. Past mostCalls, one launch of our own is quicker.
	const mostCalls = 64
	call, ok := m.forBLAS()
	if !ok || !p.d.context.HasBLAS() || m.batch.count/call.Batch > mostCalls {
		p.multiplyByTiles(m)
		return
	}
	for first := 0; first < m.batch.count; first += call.Batch {
		at := func(operand int, of matrix) place { return of.at.plus(m.batch.at(first, operand) * m.dtype.Size()) }
		out, left, right := at(0, m.out), at(1, m.left), at(2, m.right)
		p.then(func() error {
			call.A.Address, call.B.Address, call.C.Address = p.address(right), p.address(left), p.address(out)
			return p.d.context.Multiply(call)
		})
	}
}

func (p *program) multiplyByTiles(m product) {
	const side, threads, leastRank = 64, 256, 2
	rowTiles, columnTiles, rank := partsOf(m.rows, side), partsOf(m.columns, side), m.batch.rank(leastRank)
	a := args(m.out.at, m.left.at).ints(m.left.row, m.left.column).places(m.right.at).ints(m.right.column, m.right.row)
	a.ints(m.rows, m.columns, m.inner, m.out.row).flag(m.accumulate).divisors(rowTiles, columnTiles).walk(m.batch, rank)
	p.launch(matmulSource.with(alias("T", m.dtype), constant("R", rank)), m.batch.count*rowTiles*columnTiles, threads, a)
}
