package gemm

import "github.com/gradwire/gradwire/exec/cpu/internal/vector"

// Operand is one side of a product: a Matrix, or else floats of 16 bits that lie as its elements would.
type Operand[T float32 | float64] struct {
	Matrix[T]
	// bits takes the place of Data if format is set, which it is only for float32.
	bits   []uint16
	format *vector.Half
}

// Halves returns the operand whose elements are in bits, under the shape and layout of m. T must be float32.
func Halves[T float32 | float64](m Matrix[T], bits []uint16, format *vector.Half) Operand[T] {
	m.Data = nil
	return Operand[T]{m, bits, format}
}

func (o Operand[T]) fits() bool { return o.within(len(o.Data) + len(o.bits)) }

func (o Operand[T]) block(i, j, rows, cols int) Operand[T] {
	if o.format == nil {
		o.Data = o.Data[o.index(i, j):]
	} else {
		o.bits = o.bits[o.index(i, j):]
	}
	o.Rows, o.Cols = rows, cols
	return o
}

func (o Operand[T]) transpose() Operand[T] {
	o.Matrix = o.Matrix.transpose()
	return o
}

// linesAhead is how early the rows of a block are prefetched, since they are too short and far apart for the hardware to do it.
const linesAhead = 8

// widened returns the operand in T, with the same layout. Halves are converted into space, which grows to fit.
func (o Operand[T]) widened(space *[]T) Matrix[T] {
	if o.format == nil {
		return o.Matrix
	}
	lines, length := o.Rows, o.Cols
	if o.Transposed {
		lines, length = length, lines
	}
	m, ahead := o.Matrix, min(lines, linesAhead)*o.Stride
	m.Stride = length
	if length == o.Stride {
		lines, length = 1, lines*length
	}
	*space = resized(*space, lines*length)
	m.Data = *space
	wide := *any(space).(*[]float32)
	for i := range lines {
		o.format.Scatter(wide[i*length:], vector.Run, o.bits[i*o.Stride:][:length], ahead)
	}
	return m
}

// applyToHalves is method.apply for operands of which some are halves. It widens a piece at a time, which then stays in the cache.
func (m *method[T]) applyToHalves(w *workspace[T], c Matrix[T], a, b Operand[T], add bool) {
	if b.format != nil && m.applyHalves != nil {
		a = Operand[T]{Matrix: a.widened(&w.left)}
		done := m.applyHalves(c, a.Matrix, b, add)
		if done == c.Cols {
			return
		}
		c, b = c.block(0, done, c.Rows, c.Cols-done), b.block(0, done, b.Rows, b.Cols-done)
	}
	rows, depth, cols := c.Rows, a.Cols, c.Cols
	if a.format != nil && m.piece.rows > 0 {
		rows = m.piece.rows
	}
	if b.format != nil && m.piece.cols > 0 {
		cols = m.piece.cols
	}
	if m.piece.depth > 0 {
		depth = m.piece.depth
	}
	for k := 0; k < a.Cols; k += depth {
		terms := min(depth, a.Cols-k)
		var right Matrix[T]
		for i := 0; i < c.Rows; i += rows {
			left := a.block(i, k, min(rows, c.Rows-i), terms).widened(&w.left)
			for j := 0; j < c.Cols; j += cols {
				switch piece := b.block(k, j, terms, min(cols, c.Cols-j)); {
				case i > 0 && cols >= c.Cols: // the only piece is still there
				case b.format != nil && m.packHalves != nil:
					right = m.packHalves(w, piece)
				default:
					right = piece.widened(&w.right)
				}
				m.apply(w.scratch, c.block(i, j, left.Rows, right.Cols), left, right, add || k > 0)
			}
		}
	}
}
