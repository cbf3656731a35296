package gemm

import "github.com/gradwire/gradwire/exec/cpu/internal/isa"

type float interface{ float32 | float64 }

// Matrix is a view of Data with the logical shape Rows by Cols. Element (i, j)
// is Data[i*Stride+j], or Data[j*Stride+i] when Transposed.
type Matrix[T float32 | float64] struct {
	Data               []T
	Rows, Cols, Stride int
	Transposed         bool
	// packed matrices lie in panels of panelCols columns, Stride apart. Blocks of them start at a panel's edge.
	packed bool
}

const panelCols = 16

// PackedSize returns how many elements Pack needs for a matrix, or 0 if packing it would gain nothing. Only the assembly gains.
func PackedSize(rows, cols int) int {
	if !isa.SIMD || cols < panelCols/2 {
		return 0
	}
	return rows * ceilDiv(cols, panelCols) * panelCols
}

// Pack copies b into data, in the order that products with b on the right read it. Packed then gives that matrix.
func Pack(data []float32, b Matrix[float32]) {
	for j := 0; j < b.Cols; j += panelCols {
		panel := dense(data[j*b.Rows:], b.Rows, panelCols)
		if panel.Cols = min(panelCols, b.Cols-j); panel.Cols < panelCols {
			clear(panel.Data)
		}
		Copy(panel, b.block(0, j, panel.Rows, panel.Cols))
	}
}

// Packed returns the matrix that Pack left in data. It can only be the right side of a product.
func Packed[T float32 | float64](data []T, rows, cols int) Matrix[T] {
	return Matrix[T]{Data: data, Rows: rows, Cols: cols, Stride: rows * panelCols, packed: true}
}

// dense views the start of data as a matrix without gaps.
func dense[T float](data []T, rows, cols int) Matrix[T] {
	return Matrix[T]{Data: data[:rows*cols], Rows: rows, Cols: cols, Stride: cols}
}

func (m Matrix[T]) index(i, j int) int {
	if m.Transposed {
		return j*m.Stride + i
	}
	if m.packed {
		return j/panelCols*m.Stride + i*panelCols + j%panelCols
	}
	return i*m.Stride + j
}

// fits reports whether every element lies within Data.
func (m Matrix[T]) fits() bool { return m.within(len(m.Data)) }

func (m Matrix[T]) within(length int) bool {
	if m.Rows == 0 || m.Cols == 0 {
		return true
	}
	return m.Rows > 0 && m.Cols > 0 && m.Stride >= 0 && m.index(m.Rows-1, m.Cols-1) < length
}

// block returns the view of rows by cols elements that starts at (i, j).
func (m Matrix[T]) block(i, j, rows, cols int) Matrix[T] {
	return Matrix[T]{m.Data[m.index(i, j):], rows, cols, m.Stride, m.Transposed, m.packed}
}

func (m Matrix[T]) transpose() Matrix[T] {
	return Matrix[T]{Data: m.Data, Rows: m.Cols, Cols: m.Rows, Stride: m.Stride, Transposed: !m.Transposed}
}

// row returns row i of a matrix that is not Transposed.
func (m Matrix[T]) row(i int) []T {
	return m.Data[i*m.Stride:][:m.Cols]
}

// untransposed returns m with Transposed cleared if that takes no copy, as for
// a contiguous row vector, and otherwise m itself.
func (m Matrix[T]) untransposed() Matrix[T] {
	if m.Transposed && m.Rows == 1 && m.Stride == 1 {
		m.Transposed, m.Stride = false, m.Cols
	}
	return m
}

// clear zeroes a matrix that is not Transposed.
func (m Matrix[T]) clear() {
	for i := range m.Rows {
		clear(m.row(i))
	}
}

// Copy fills dst, which is not Transposed, from a matrix of its shape. It moves bits, so it serves any type of that size.
func Copy(dst, src Matrix[float32]) {
	if !dst.fits() || !src.fits() {
		panic("gemm: a matrix reaches outside its data")
	}
	copyFloat32(dst, src)
}

// copyFrom fills a matrix that is not Transposed from one of the same shape.
func (m Matrix[T]) copyFrom(src Matrix[T]) {
	if !src.Transposed {
		for i := range m.Rows {
			copy(m.row(i), src.row(i))
		}
		return
	}
	// Few enough lines of src at a time to stay in cache whatever its stride.
	const band = 8
	for j := 0; j < m.Cols; j += band {
		width := min(band, m.Cols-j)
		for i := range m.Rows {
			from := j*src.Stride + i
			to := m.Data[i*m.Stride+j:][:width]
			for x := range to {
				to[x] = src.Data[from]
				from += src.Stride
			}
		}
	}
}
