package export

import (
	"math"

	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register(map[string]func(*call) *value{
		"add": logical("Add", "Or"), "mul": logical("Mul", "And"), "max": logical("Max", "Or"), "min": logical("Min", "And"),
		"sub": direct("Sub"), "div": direct("Div"), "pow": power, "neg": direct("Neg"), "abs": direct("Abs"),
		"exp": direct("Exp"), "log": direct("Log"), "sqrt": direct("Sqrt"), "erf": erf,
		"sin": direct("Sin"), "asin": direct("Asin"), "acos": direct("Acos"), "atan": direct("Atan"),
		"sinh": direct("Sinh"), "cosh": direct("Cosh"), "tanh": direct("Tanh"),
		"asinh": direct("Asinh"), "acosh": direct("Acosh"), "atanh": direct("Atanh"), "sigmoid": direct("Sigmoid"),
		"floor": rounding("Floor"), "ceil": rounding("Ceil"), "round": rounding("Round"),
		"lt": comparison("Less"), "lte": comparison("LessOrEqual"), "eq": comparison("Equal"),
		"gt": comparison("Greater"), "gte": comparison("GreaterOrEqual"),
		"cos": orFormula("Cos", cosine), "gelu": gelu, "softplus": orFormula("Softplus", softplus),
		"tan":  orFormula("Tan", func(c *call) *value { return c.op("Div", c.op("Sin", c.in[0]), cosine(c)) }),
		"relu": orFormula("Relu", func(c *call) *value { return c.op("Max", c.in[0], c.in[0].scalar(0)) }),
		"neq": func(c *call) *value {
			return c.cast(c.op("Not", c.op("Equal", c.in...)), c.Outputs[0].DType)
		},
		"log1p": func(c *call) *value { return c.log1p(c.in[0]) },
		"expm1": expm1, "sgn": sign, "atan2": atan2, "mod": mod, "fmod": fmod, "cast": convert, "where": where, "clip": clip,
	})
}

// logical writes an op that is another operator for bools.
func logical(operator, forBools string) func(*call) *value {
	return func(c *call) *value {
		if c.in[0].DType == tensor.Bool {
			return c.op(forBools, c.in...)
		}
		return c.op(operator, c.in...)
	}
}

func rounding(operator string) func(*call) *value {
	return func(c *call) *value {
		if c.in[0].DType.IsInteger() {
			return c.in[0]
		}
		return c.op(operator, c.in[0])
	}
}

func comparison(operator string) func(*call) *value {
	return func(c *call) *value { return c.cast(c.op(operator, each(c.in, c.numeric)...), c.Outputs[0].DType) }
}

// orFormula writes an operator for float32 and float16, and for the types that ONNX Runtime lacks a formula that is as exact.
func orFormula(operator string, formula func(*call) *value) func(*call) *value {
	return func(c *call) *value {
		if c.in[0].DType.Wide() == tensor.Float32 {
			return c.op(operator, c.in[0])
		}
		return formula(c)
	}
}

// cosine is 1 − 2 sin²(x/2).
func cosine(c *call) *value {
	x := c.in[0]
	sine := c.op("Sin", c.op("Mul", x, x.scalar(0.5)))
	return c.op("Sub", x.scalar(1), c.op("Mul", c.op("Add", sine, sine), sine))
}

// erf keeps NaN, for which ONNX Runtime gives 1.
func erf(c *call) *value {
	x := c.in[0]
	if c.imported() {
		return c.op("Erf", x)
	}
	return c.op("Where", c.op("IsNaN", x), x, c.op("Erf", x))
}

// power raises integers by squaring, once for each bit of the exponent. Pow would go by way of floats.
func power(c *call) *value {
	a, b := c.in[0], c.in[1]
	if a.DType.IsFloat() || c.imported() && a.DType != tensor.Uint64 {
		return c.op("Pow", a, b)
	}
	zero, one, two := a.scalar(0), a.scalar(1), a.scalar(2)
	// A negative power is a fraction, and so 0, but for 1 and -1.
	whole := c.op("Or", c.op("GreaterOrEqual", b, zero), c.op("Equal", c.op("Abs", a), one))
	bits := scalar(tensor.Int64, float64(8*a.DType.Size()))
	return c.loop(bits, []*value{c.cast(whole, a.DType), a, b}, func(_ *value, carries []*value) (*value, []*value) {
		product, square, exponent := carries[0], carries[1], carries[2]
		even := c.op("Equal", c.op("Mod", exponent, two), zero)
		return scalar(tensor.Bool, 1), []*value{
			c.op("Where", even, product, c.op("Mul", product, square)), c.op("Mul", square, square), c.op("Div", exponent, two),
		}
	})[0]
}

func gelu(c *call) *value {
	x := c.in[0]
	if x.DType != tensor.Float64 && c.opset >= 20 {
		return c.op("Gelu", x)
	}
	x = c.widened(x)
	twiceShare := c.op("Add", c.op("Erf", c.op("Div", x, x.scalar(math.Sqrt2))), x.scalar(1))
	return c.cast(c.op("Mul", c.op("Mul", x, x.scalar(0.5)), twiceShare), c.in[0].DType)
}

func softplus(c *call) *value {
	x := c.in[0]
	return c.op("Add", c.op("Max", x, x.scalar(0)), c.log1p(c.op("Exp", c.op("Neg", c.op("Abs", x)))))
}

// expm1 is tanh(x/2) (exp(x) + 1), in which nothing cancels.
func expm1(c *call) *value {
	x := c.in[0]
	return c.op("Mul", c.op("Tanh", c.op("Mul", x, x.scalar(0.5))), c.op("Add", c.op("Exp", x), x.scalar(1)))
}

// log1p scales the logarithm by how much of v was lost in adding 1.
func (x *exporter) log1p(v *value) *value {
	sum := x.op("Add", v, v.scalar(1))
	kept, logarithm := x.op("Sub", sum, v.scalar(1)), x.op("Log", sum)
	scaled := x.op("Where", x.op("Equal", kept, v), logarithm, x.op("Mul", logarithm, x.op("Div", v, kept)))
	return x.op("Where", x.op("Equal", sum, v.scalar(1)), v, scaled)
}

// sign gives 0 for NaN, where Sign gives NaN.
func sign(c *call) *value {
	x := c.in[0]
	is := func(operator string) *value { return c.cast(c.op(operator, x, x.scalar(0)), x.DType) }
	return c.op("Sub", is("Greater"), is("Less"))
}

// atan2 finds the angle in the first quadrant, and mirrors it.
func atan2(c *call) *value {
	a, b := c.in[0], c.in[1]
	negative := func(v *value) *value { // -0 included
		return c.op("Less", c.op("Add", v, c.op("Reciprocal", v)), v.scalar(0))
	}
	rise, run := c.op("Abs", a), c.op("Abs", b)
	// Two zeros or two infinities have no ratio.
	diagonal := c.op("Where", c.op("Equal", rise, a.scalar(0)), a.scalar(0), a.scalar(math.Pi/4))
	angle := c.op("Where", c.op("Equal", rise, run), diagonal, c.op("Atan", c.op("Div", rise, run)))
	angle = c.op("Where", negative(b), c.op("Sub", a.scalar(math.Pi), angle), angle)
	return c.op("Where", negative(a), c.op("Neg", angle), angle)
}

func fmod(c *call) *value {
	a, b := c.in[0], c.in[1]
	if a.DType.IsFloat() {
		return c.op("Mod", a, b).with(intAttr("fmod", 1))
	}
	// ONNX Runtime's would round a large int64 to a float.
	return c.op("Sub", a, c.op("Mul", c.op("Div", a, b), b))
}

func mod(c *call) *value {
	b := c.in[1]
	if b.DType.IsInteger() {
		return c.op("Mod", c.in...)
	}
	left := fmod(c)
	wrongSign := c.op("Less", c.op("Mul", left, c.op("Sign", b)), b.scalar(0))
	return c.op("Where", wrongSign, c.op("Add", left, b), left)
}

func where(c *call) *value {
	chosen := c.op("Where", c.cast(c.in[0], tensor.Bool), c.numeric(c.in[1]), c.numeric(c.in[2]))
	return c.cast(chosen, c.in[1].DType)
}

// clip gives both bounds, since Clip takes a missing one to be the largest finite number.
func clip(c *call) *value {
	x := c.in[0]
	if !x.DType.IsFloat() {
		return nil
	}
	bound := func(name string, sign int) *value {
		if c.Has(name) {
			return x.scalar(c.Float(name))
		}
		return x.scalar(math.Inf(sign))
	}
	return c.op("Clip", x, bound("min", -1), bound("max", 1))
}
