package onnx

import (
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// There are no ops on bits, so these operators divide and multiply by powers of two in uint64.

func init() {
	defineTyped(map[string]func(*call) ops.Value{
		"BitShift":   shiftBits,
		"BitwiseAnd": bitwise(func(_, _, both ops.Value) ops.Value { return both }),
		"BitwiseOr":  bitwise(func(a, b, both ops.Value) ops.Value { return a.Add(b).Sub(both) }),
		"BitwiseXor": bitwise(func(a, b, both ops.Value) ops.Value { return a.Sub(both).Add(b.Sub(both)) }),
		"BitwiseNot": func(c *call) ops.Value {
			return c.graph.Constant(tensor.Scalar[int64](-1).Cast(c.integerType())).Sub(c.in(0))
		},
	})
}

func (c *call) integerType() tensor.DType {
	for _, v := range c.from(0) {
		if !ops.Integers.Has(v.Type()) || dtype(v) != dtype(c.in(0)) {
			refuse("its inputs must be integers of one type")
		}
	}
	return dtype(c.in(0))
}

func (c *call) powersOfTwo(count int) ops.Value {
	powers := make([]uint64, count)
	for i := range powers {
		powers[i] = 1 << i
	}
	return c.graph.Constant(tensor.Vector(powers...))
}

func shiftBits(c *call) ops.Value {
	own := c.integerType()
	x, places := as(c.in(0), tensor.Uint64), as(c.in(1), tensor.Uint64)
	within := test("lt", places, places.Scalar(float64(own.Bits())))
	factor := c.powersOfTwo(own.Bits()).Gather(within.Where(places, places.Scalar(0)), 0)
	shifted := x.Op(choose(c, "direction", "", map[string]string{"LEFT": "mul", "RIGHT": "div"}), nil, factor)
	return as(within.Where(shifted, x.Scalar(0)), own)
}

// bitwise builds an operator from its inputs and the number whose bits are set in both.
func bitwise(combine func(a, b, both ops.Value) ops.Value) func(*call) ops.Value {
	return func(c *call) ops.Value {
		own := c.integerType()
		a, b, powers := as(c.in(0), tensor.Uint64), as(c.in(1), tensor.Uint64), c.powersOfTwo(own.Bits())
		bits := func(x ops.Value) ops.Value { return x.ExpandDims(-1).Div(powers).Mod(x.Scalar(2)) }
		return as(combine(a, b, bits(a).Mul(bits(b)).Mul(powers).Sum(-1)), own)
	}
}
