package grad

import (
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// reduction is a step that reduces "axes" or "axis" of x.
type reduction struct {
	step
	axes []int
}

func newReduction(s step) reduction {
	listed := s.Ints("axes")
	if s.Has("axis") {
		listed = []int{s.Int("axis")}
	}
	axes, _ := geom.Axes(listed, s.x.Type().Rank())
	return reduction{s, axes}
}

// lift gives a value with the result's shape its reduced axes back, so that it broadcasts against x.
func (r reduction) lift(v ops.Value) ops.Value {
	if r.Bool("keepDims") || v.Type().Rank() == 0 {
		return v
	}
	return v.ExpandDims(r.axes...)
}

// over reduces v as x was, and keeps the axes.
func (r reduction) over(op string, v ops.Value) ops.Value {
	return v.Op(op, ops.Attrs{"axes": ops.Ints(r.axes), "keepDims": ops.Bool(true)})
}

func reducing(op string, rule func(reduction) ops.Value) {
	registerFirst(op, func(s step) ops.Value { return rule(newReduction(s)) })
}

func init() {
	registerFlat("argmax", "argmin")
	reducing("sum", func(r reduction) ops.Value { return r.lift(r.dy).BroadcastLike(r.x) })
	reducing("mean", func(r reduction) ops.Value { return r.lift(r.dy).Div(r.x.SizeOf(r.axes...)).BroadcastLike(r.x) })
	reducing("maxElement", backExtreme)
	reducing("minElement", backExtreme)
	reducing("prod", backProd)
	reducing("logSumExp", func(r reduction) ops.Value {
		// Dividing by the sum mends what rounding y lost, which for large x is all of its fraction.
		weights := r.x.Sub(r.lift(r.y).StopGradient()).Exp()
		total := r.over("sum", weights)
		// The NaN weight of an infinite element must not spread to the others.
		return r.lift(r.dy).Mul(weights.Div(total.GtScalar(0).Where(total, total.Scalar(1))))
	})
	registerFirst("cumsum", func(s step) ops.Value {
		attrs := s.node.Attrs()
		attrs["reverse"] = ops.Bool(!s.Bool("reverse"))
		return s.dy.Op("cumsum", attrs)
	})
}

func backExtreme(r reduction) ops.Value {
	winners := r.x.Eq(r.lift(r.y))
	return r.lift(r.dy).Div(r.over("sum", winners)).Mul(winners)
}

// backProd gives each element the product of the others, without dividing by a
// zero. It works in float64, since the whole product may be out of float32's range.
func backProd(r reduction) ops.Value {
	x := r.x.As(tensor.Float64)
	zero := x.EqScalar(0)
	nonzero := zero.Where(x.Scalar(1), x)
	otherZeros := r.over("sum", zero).Sub(zero)
	// With one other zero the factor is that element itself, which keeps second derivatives right.
	zeros := zero.Where(x, x.Scalar(0))
	factor := otherZeros.Where(r.over("sum", zeros).Sub(zeros).Mul(otherZeros.EqScalar(1)), x.Scalar(1))
	return r.lift(r.dy).Mul(r.over("prod", nonzero).Div(nonzero).Mul(factor).As(r.x.Type().DType))
}
