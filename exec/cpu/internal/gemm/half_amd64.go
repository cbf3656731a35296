//go:build !purego

package gemm

// These serve a few rows times a matrix of halves, as when a language model makes one token.
// Each sums in the order of the method that it belongs to.

func applyDotsToHalves(c, a Matrix[float32], b Operand[float32], add bool) (done int) {
	if a = a.untransposed(); a.Transposed || a.Cols%(2*lanes) != 0 {
		return 0
	}
	dots := dotsFloat16AVX2
	if b.format.Brain {
		dots = dotsBfloat16AVX2
	}
	for ; done+dotRows <= c.Cols; done += dotRows {
		for i := range c.Rows {
			dots(&c.Data[c.index(i, done)], 1, &b.bits[done*b.Stride], b.Stride, &a.Data[i*a.Stride], a.Cols, add)
		}
	}
	return done
}

func applyRowToHalves(c, a Matrix[float32], b Operand[float32], add bool) (done int) {
	const width = rowPanels * tileCols
	if a.Transposed || a.Rows > maxDotVectors || c.Cols < width {
		return 0
	}
	row := rowFloat16AVX2
	if b.format.Brain {
		row = rowBfloat16AVX2
	}
	for k := 0; k < a.Cols; k += streamedDepth {
		for i := range c.Rows {
			row(&c.Data[i*c.Stride], &a.Data[i*a.Stride+k], &b.bits[k*b.Stride], b.Stride,
				min(streamedDepth, a.Cols-k), c.Cols/width, add || k > 0)
		}
	}
	return c.Cols / width * width
}
