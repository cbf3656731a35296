package onnx

import (
	"math"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// activation is a function of one input, which is an operator and may also be a gate of a recurrent layer.
type activation struct {
	// defaults has an entry for each of alpha and beta that it takes.
	defaults []float32
	apply    func(x ops.Value, alpha, beta float64) ops.Value
}

func plainly(f func(ops.Value) ops.Value) activation {
	return activation{nil, func(x ops.Value, _, _ float64) ops.Value { return f(x) }}
}

var activations = map[string]activation{
	"Relu": plainly(ops.Value.Relu), "Sigmoid": plainly(ops.Value.Sigmoid),
	"Tanh": plainly(ops.Value.Tanh), "Softplus": plainly(ops.Value.Softplus),
	"Softsign":    plainly(func(x ops.Value) ops.Value { return x.Div(x.Abs().AddScalar(1)) }),
	"Mish":        plainly(func(x ops.Value) ops.Value { return x.Mul(x.Softplus().Tanh()) }),
	"HardSwish":   plainly(func(x ops.Value) ops.Value { return x.Mul(hardSigmoid(x, 1.0/6, 0.5)) }),
	"HardSigmoid": {[]float32{0.2, 0.5}, hardSigmoid},
	"Elu":         {[]float32{1}, elu},
	"Affine":      {[]float32{1, 0}, func(x ops.Value, alpha, beta float64) ops.Value { return x.MulScalar(alpha).AddScalar(beta) }},
	"ScaledTanh":  {[]float32{1, 1}, func(x ops.Value, alpha, beta float64) ops.Value { return x.MulScalar(beta).Tanh().MulScalar(alpha) }},
	"LeakyRelu":   {[]float32{0.01}, func(x ops.Value, alpha, _ float64) ops.Value { return leaky(x, x.Scalar(alpha)) }},
	"Swish":       {[]float32{1}, func(x ops.Value, alpha, _ float64) ops.Value { return x.Mul(times(x, alpha).Sigmoid()) }},
	"Celu": {[]float32{1}, func(x ops.Value, alpha, _ float64) ops.Value {
		return x.GtScalar(0).Where(x, negativePart(x).DivScalar(alpha).Expm1().MulScalar(alpha))
	}},
	"ThresholdedRelu": {[]float32{1}, func(x ops.Value, alpha, _ float64) ops.Value { return x.GtScalar(alpha).Where(x, x.Scalar(0)) }},
}

func init() {
	for operator, a := range activations {
		converters[operator] = func(c *call) values {
			var defaults [2]float32
			copy(defaults[:], a.defaults)
			return values{a.apply(c.in(0), c.float("alpha", defaults[0]), c.float("beta", defaults[1]))}
		}
	}
	define(map[string]func(*call) ops.Value{
		"Selu": func(c *call) ops.Value {
			return elu(c.in(0), c.float("alpha", 1.6732632), 0).MulScalar(c.float("gamma", 1.050701))
		},
		"PRelu": func(c *call) ops.Value {
			x, slope := c.in(0), c.in(1)
			if !c.since(7) && rank(slope) == 1 && rank(x) > 1 {
				slope = alongAxis(slope, 1, rank(x))
			}
			return leaky(x, slope)
		},
		"Gelu": func(c *call) ops.Value {
			return choose(c, "approximate", "none", map[string]func(ops.Value) ops.Value{"none": ops.Value.Gelu, "tanh": tanhGelu})(c.in(0))
		},
		"Shrink":     shrink,
		"Hardmax":    func(c *call) ops.Value { return c.alongRows(c.hardmax) },
		"Softmax":    func(c *call) ops.Value { return softmax(c, "softmax") },
		"LogSoftmax": func(c *call) ops.Value { return softmax(c, "logSoftmax") },
	})
}

// shrink takes integers as floats, since its attributes may be fractions.
func shrink(c *call) ops.Value {
	x, limit, bias := c.in(0), c.float("lambd", 0.5), c.float("bias", 0)
	if !dtype(x).IsFloat() {
		x = x.Cast(tensor.Float64)
	}
	y := x.LtScalar(-limit).Where(x.AddScalar(bias), x.GtScalar(limit).Where(x.SubScalar(bias), x.Scalar(0)))
	if dtype(y) == dtype(c.in(0)) {
		return y
	}
	return c.cast(y, dtype(c.in(0)))
}

// times leaves out a product by 1.
func times(x ops.Value, factor float64) ops.Value {
	if factor == 1 {
		return x
	}
	return x.MulScalar(factor)
}

func hardSigmoid(x ops.Value, alpha, beta float64) ops.Value {
	return x.MulScalar(alpha).AddScalar(beta).Clip(0, 1)
}

func leaky(x, slope ops.Value) ops.Value { return x.GtScalar(0).Where(x, x.Mul(slope)) }

// negativePart keeps an exponential that is not chosen finite, and so its gradient too.
func negativePart(x ops.Value) ops.Value { return x.Op("clip", ops.Attrs{"max": ops.Float(0)}) }

func elu(x ops.Value, alpha, _ float64) ops.Value {
	return x.GtScalar(0).Where(x, times(negativePart(x).Expm1(), alpha))
}

func tanhGelu(x ops.Value) ops.Value {
	const cubic = 0.044715
	inner := x.Add(x.Mul(x).Mul(x).MulScalar(cubic)).MulScalar(math.Sqrt(2 / math.Pi))
	return x.MulScalar(0.5).Mul(inner.Tanh().AddScalar(1))
}

func softmax(c *call, op string) ops.Value {
	return c.alongRows(func(x ops.Value, axis int) ops.Value {
		if !c.since(13) {
			return x.Op(op, nil)
		}
		return x.Op(op, ops.Attrs{"axis": ops.Int(axis)})
	})
}

func (c *call) hardmax(x ops.Value, axis int) ops.Value {
	axis = axisIn(axis, rank(x))
	first := x.Op("argmax", ops.Attrs{"axis": ops.Int(axis)}).Cast(tensor.Int64)
	return as(test("eq", c.along(x, axis), first), dtype(x))
}

// alongRows applies f over one axis since opset 13, and before that over it and all that follow.
func (c *call) alongRows(f func(x ops.Value, axis int) ops.Value) ops.Value {
	x := c.in(0)
	if c.since(13) {
		return f(x, c.int("axis", -1))
	}
	axis := c.axis(x, min(1, rank(x)-1))
	if axis == rank(x)-1 {
		return f(x, -1)
	}
	return f(c.matrix(x, axis), -1).ReshapeLike(x)
}
