package geom

import "github.com/gradwire/gradwire/tensor"

// Product is a matmul seen as batches of matrices. A vector is one row on the
// left and one column on the right, and is never transposed.
type Product struct {
	BatchA, BatchB                tensor.Shape
	Rows, InnerA, InnerB, Columns int
	TransposeA, TransposeB        bool
}

// NewProduct resolves "transposeA" and "transposeB" for operands with at least one axis.
func NewProduct(attrs Attrs, a, b tensor.Shape) Product {
	p := Product{Rows: 1, InnerA: a[0], InnerB: b[0], Columns: 1}
	if last := len(a) - 1; last > 0 {
		p.BatchA, p.Rows, p.InnerA, p.TransposeA = a[:last-1], a[last-1], a[last], attrs.Bool("transposeA")
	}
	if last := len(b) - 1; last > 0 {
		p.BatchB, p.InnerB, p.Columns, p.TransposeB = b[:last-1], b[last-1], b[last], attrs.Bool("transposeB")
	}
	if p.TransposeA {
		p.Rows, p.InnerA = p.InnerA, p.Rows
	}
	if p.TransposeB {
		p.InnerB, p.Columns = p.Columns, p.InnerB
	}
	return p
}
