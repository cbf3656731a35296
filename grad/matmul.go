package grad

import "github.com/gradwire/gradwire/ops"

func init() { register("matmul", backMatmul) }

func backMatmul(s step) values {
	a, b, dy := s.in[0], s.in[1], s.dy
	flipA, flipB := s.Bool("transposeA"), s.Bool("transposeB")
	// Vectors become matrices, and dy gets back the axes that they dropped.
	if b.Type().Rank() == 1 {
		b, dy, flipB = b.ExpandDims(-1), dy.ExpandDims(-1), false
	}
	if a.Type().Rank() == 1 {
		a, dy, flipA = a.ExpandDims(0), dy.ExpandDims(-2), false
	}
	var da, db ops.Value
	if flipA {
		da = product(b, flipB, dy, true)
	} else {
		da = product(dy, false, b, !flipB)
	}
	if flipB {
		db = product(dy, true, a, flipA)
	} else {
		db = product(a, !flipA, dy, false)
	}
	return values{unbatch(da, a, b, s.in[0]), unbatch(db, b, a, s.in[1])}
}

func product(a ops.Value, flipA bool, b ops.Value, flipB bool) ops.Value {
	attrs := ops.Attrs{}
	if flipA {
		attrs["transposeA"] = ops.Bool(true)
	}
	if flipB {
		attrs["transposeB"] = ops.Bool(true)
	}
	return a.Op("matmul", attrs, b)
}

// unbatch brings the gradient for matrix, which other may have broadcast, to the shape of the input behind it.
func unbatch(gradient, matrix, other, input ops.Value) ops.Value {
	if other.Type().Rank() > 2 {
		gradient = gradient.SumLike(matrix)
	}
	if matrix != input {
		gradient = gradient.ReshapeLike(input)
	}
	return gradient
}
