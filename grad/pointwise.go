package grad

import (
	"math"

	"github.com/gradwire/gradwire/internal/base/registry"
	"github.com/gradwire/gradwire/ops"
)

func pointwise(op string, rule func(step) values) {
	registry.Must(Register(op, Rule{Backward: backward(rule), Pointwise: true}))
}

func unary(op string, rule func(x, y, dy ops.Value) ops.Value) {
	pointwise(op, func(s step) values { return values{rule(s.x, s.y, s.dy)} })
}

func binary(op string, rule func(a, b, y, dy ops.Value) (da, db ops.Value)) {
	pointwise(op, func(s step) values {
		da, db := rule(s.in[0], s.in[1], s.y, s.dy)
		return values{da, db}
	})
}

func square(x ops.Value) ops.Value { return x.Mul(x) }

func oneMinus(x ops.Value) ops.Value { return x.Scalar(1).Sub(x) }

// unless gives 0 where condition holds. Unlike a product, it also hides a NaN or Inf.
func unless(condition, x ops.Value) ops.Value { return condition.Where(x.Scalar(0), x) }

func init() {
	registerFlat("variable", "constant", "uniform", "normal", "sgn", "floor", "ceil", "lt", "lte", "gt", "gte", "eq", "neq")

	type v = ops.Value
	binary("add", func(_, _, _, dy v) (v, v) { return dy, dy })
	binary("sub", func(_, _, _, dy v) (v, v) { return dy, dy.Neg() })
	binary("mul", func(a, b, _, dy v) (v, v) { return dy.Mul(b), dy.Mul(a) })
	binary("div", func(_, b, y, dy v) (v, v) { return dy.Div(b), dy.Mul(y.Div(b)).Neg() })
	binary("max", func(a, b, _, dy v) (v, v) { return shareTies(a, b, a.Lt(b), b.Lt(a), dy) })
	binary("min", func(a, b, _, dy v) (v, v) { return shareTies(a, b, a.Gt(b), b.Gt(a), dy) })
	binary("pow", backPow)
	binary("atan2", backAtan2)
	pointwise("where", func(s step) values {
		return values{{}, s.x.Where(s.dy, s.dy.Scalar(0)), unless(s.x, s.dy)}
	})

	unary("cast", func(x, _, dy v) v { return dy.Cast(x.Type().DType) })
	unary("neg", func(_, _, dy v) v { return dy.Neg() })
	unary("abs", func(x, _, dy v) v { return dy.Mul(x.Sgn()) })
	unary("exp", func(_, y, dy v) v { return dy.Mul(y) })
	unary("expm1", func(x, _, dy v) v { return dy.Mul(x.Exp()) })
	unary("log", func(x, _, dy v) v { return dy.Div(x) })
	unary("log1p", func(x, _, dy v) v { return dy.Div(x.AddScalar(1)) })
	unary("sqrt", func(_, y, dy v) v { return dy.Div(y.Add(y)) })
	unary("sin", func(x, _, dy v) v { return dy.Mul(x.Cos()) })
	unary("cos", func(x, _, dy v) v { return dy.Mul(x.Sin()).Neg() })
	unary("tan", func(_, y, dy v) v { return dy.Mul(square(y).AddScalar(1)) })
	unary("asin", func(x, _, dy v) v { return dy.Div(oneMinusSquare(x).Sqrt()) })
	unary("acos", func(x, _, dy v) v { return dy.Div(oneMinusSquare(x).Sqrt()).Neg() })
	unary("atan", func(x, _, dy v) v { return dy.Div(square(x).AddScalar(1)) })
	unary("sinh", func(x, _, dy v) v { return dy.Mul(x.Cosh()) })
	unary("cosh", func(x, _, dy v) v { return dy.Mul(x.Sinh()) })
	unary("tanh", func(_, y, dy v) v { return dy.Mul(oneMinus(square(y))) })
	unary("asinh", func(x, _, dy v) v { return dy.Div(square(x).AddScalar(1).Sqrt()) })
	unary("acosh", func(x, _, dy v) v { return dy.Div(x.Scalar(0).Sub(oneMinusSquare(x)).Sqrt()) }) // Neg would give -0 at ±1
	unary("atanh", func(x, _, dy v) v { return dy.Div(oneMinusSquare(x)) })
	unary("erf", func(x, _, dy v) v { return dy.Mul(square(x).Neg().Exp().MulScalar(2 / math.SqrtPi)) })
	unary("relu", func(_, y, dy v) v { return unless(y.LteScalar(0), dy) })
	unary("sigmoid", func(_, y, dy v) v { return dy.Mul(y.Mul(oneMinus(y))) })
	unary("softplus", func(x, _, dy v) v { return dy.Mul(x.Sigmoid()) })
	unary("gelu", func(x, _, dy v) v {
		distribution := x.MulScalar(1 / math.Sqrt2).Erf().AddScalar(1).MulScalar(0.5)
		density := square(x).MulScalar(-0.5).Exp().MulScalar(1 / (math.Sqrt2 * math.SqrtPi))
		return dy.Mul(distribution.Add(x.Mul(density)))
	})
	pointwise("clip", func(s step) values {
		dx := s.dy
		if low := s.Float("min"); s.Has("min") {
			dx = s.x.GteScalar(low).Where(dx, dx.Scalar(0))
		}
		if high := s.Float("max"); s.Has("max") {
			dx = s.x.LteScalar(high).Where(dx, dx.Scalar(0))
		}
		return values{dx}
	})
}

// oneMinusSquare keeps its digits when x is near ±1, where 1 − x² would lose them.
func oneMinusSquare(x ops.Value) ops.Value { return oneMinus(x).Mul(x.AddScalar(1)) }

func shareTies(a, b, aLoses, bLoses, dy ops.Value) (da, db ops.Value) {
	shared := a.Eq(b).Where(dy.MulScalar(0.5), dy)
	return unless(aLoses, shared), unless(bLoses, shared)
}

// backAtan2 scales the point to about 1, where its squares can neither overflow nor vanish. The origin gets zeros.
func backAtan2(a, b, _, dy ops.Value) (da, db ops.Value) {
	const largeScale = 1e30 // finite, so that an infinite coordinate stays one
	size, one := a.Abs().Max(b.Abs()).StopGradient(), a.Scalar(1)
	scale := size.Where(size.MinScalar(largeScale), one)
	a, b = a.Div(scale), b.Div(scale)
	scaled := dy.Div(size.Where(square(a).Add(square(b)), one))
	return scaled.Mul(b).Div(scale), scaled.Mul(a).Div(scale).Neg()
}

// backPow follows PyTorch at 0. The sides that are not chosen are kept finite,
// so that the gradient can be differentiated again.
func backPow(a, b, y, dy ops.Value) (da, db ops.Value) {
	one := a.Scalar(1)
	constant := b.EqScalar(0)
	da = unless(constant, dy.Mul(b.Mul(a.Pow(constant.Mul(a.EqScalar(0)).Where(one, b.Sub(one))))))
	vanishing := a.EqScalar(0).Mul(b.GteScalar(0))
	return da, dy.Mul(y.Mul(vanishing.Where(one, a).Log()))
}
