package onnx

import (
	"math"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

var (
	unaryOps = map[string]string{
		"Abs": "abs", "Acos": "acos", "Acosh": "acosh", "Asin": "asin", "Asinh": "asinh", "Atan": "atan", "Atanh": "atanh",
		"Ceil": "ceil", "Cos": "cos", "Cosh": "cosh", "Erf": "erf", "Exp": "exp", "Floor": "floor",
		"Log": "log", "Round": "round", "Sign": "sgn", "Sin": "sin", "Sinh": "sinh", "Sqrt": "sqrt", "Tan": "tan",
	}
	binaryOps   = map[string]string{"Add": "add", "Sub": "sub", "Mul": "mul", "Div": "div", "And": "mul", "Or": "add"}
	variadicOps = map[string]string{"Sum": "add", "Max": "max", "Min": "min"}
	comparisons = map[string]string{
		"Equal": "eq", "Greater": "gt", "GreaterOrEqual": "gte", "Less": "lt", "LessOrEqual": "lte", "Xor": "neq",
	}
)

func init() {
	for operator, op := range unaryOps {
		converters[operator] = func(c *call) values { return values{c.in(0).Op(op, nil)} }
	}
	for operator, op := range binaryOps {
		converters[operator] = func(c *call) values { return values{c.in(0).Op(op, nil, c.secondOperand())} }
	}
	for operator, op := range variadicOps {
		converters[operator] = func(c *call) values { return values{c.combined(op)} }
	}
	for operator, op := range comparisons {
		converters[operator] = func(c *call) values { return values{test(op, c.in(0), c.secondOperand())} }
	}
	define(map[string]func(*call) ops.Value{
		"Mean":       func(c *call) ops.Value { return c.combined("add").DivScalar(float64(len(c.inputs))) },
		"Reciprocal": func(c *call) ops.Value { return c.in(0).Scalar(1).Div(c.in(0)) },
		"Not":        func(c *call) ops.Value { return not(c.in(0)) },
		"IsNaN":      func(c *call) ops.Value { return test("neq", c.in(0), c.in(0)) },
		"Where":      func(c *call) ops.Value { return c.in(0).Where(c.in(1), c.in(2)) },
		"Mod": func(c *call) ops.Value {
			if c.flag("fmod") {
				return c.in(0).Fmod(c.in(1))
			}
			return c.in(0).Mod(c.in(1))
		},
		"Neg": negate, "IsInf": isInf, "Pow": pow, "Clip": clip,
	})
}

// secondOperand lines input 1 up with the axis that opsets before 7 could name.
func (c *call) secondOperand() ops.Value {
	a, b := c.in(0), c.in(1)
	if c.since(7) || !c.flag("broadcast") || !c.given("axis") {
		return b
	}
	return b.ExpandDims(span(rank(b), max(rank(a)-c.axis(a, 0), rank(b)))...)
}

func (c *call) combined(op string) ops.Value {
	total := c.in(0)
	for _, x := range c.from(1) {
		total = total.Op(op, nil, x)
	}
	return total
}

// negate subtracts integers from zero, which checking follows where they are sizes.
func negate(c *call) ops.Value {
	if x := c.in(0); dtype(x).IsInteger() {
		return x.Scalar(0).Sub(x)
	}
	return c.in(0).Neg()
}

func isInf(c *call) ops.Value {
	x, sign := widened(c.in(0)), 1
	switch positive, negative := c.int("detect_positive", 1) != 0, c.int("detect_negative", 1) != 0; {
	case positive && negative:
		x = x.Abs()
	case negative:
		sign = -1
	case !positive:
		return test("lt", x, x)
	}
	return test("eq", x, x.Scalar(math.Inf(sign)))
}

func pow(c *call) ops.Value {
	base, exponent := c.in(0), c.secondOperand()
	if !dtype(base).IsFloat() && dtype(exponent).IsFloat() {
		return base.Cast(tensor.Float64).Pow(as(exponent, tensor.Float64)).Cast(dtype(base))
	}
	return base.Pow(as(exponent, dtype(base)))
}

func clip(c *call) ops.Value {
	x, attrs := c.in(0), ops.Attrs{}
	for i, name := range []string{"min", "max"} {
		switch {
		case c.given(name):
			attrs[name] = ops.Float(c.float(name, 0))
		case !c.has(1 + i):
		case !dtype(x).IsFloat() || fixed(c.in(1+i)) == nil:
			return clipByInputs(c)
		default:
			attrs[name] = ops.Float(fixed(c.in(1 + i)).Float(0))
		}
	}
	return x.Op("clip", attrs)
}

func clipByInputs(c *call) ops.Value {
	x := c.in(0)
	for i, op := range []string{"max", "min"} {
		if c.has(1 + i) {
			x = x.Op(op, nil, scalar(c.in(1+i)))
		}
	}
	return x
}
