package onnx

import (
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Products of quantized integers are taken in float64, which holds every sum exactly and has fast kernels.

func init() {
	defineTyped(map[string]func(*call) ops.Value{
		"MatMulInteger": func(c *call) ops.Value { return c.integerProduct(0, 2, 1, 3).Cast(tensor.Int32) },
		"ConvInteger":   func(c *call) ops.Value { return c.integerConvolution(0, 2, 1, 3).Cast(tensor.Int32) },
		"QLinearMatMul": func(c *call) ops.Value {
			return c.requantized(c.integerProduct(0, 2, 3, 5), perRow(c.scaling(c.in(1))).Mul(c.scaling(c.in(4))))
		},
		"QLinearConv": func(c *call) ops.Value {
			const biasInput = 8
			sums := c.integerConvolution(0, 2, 3, 5)
			if c.has(biasInput) {
				sums = sums.AddBias(c.in(biasInput).Cast(tensor.Float64))
			}
			return c.requantized(sums, c.scaling(c.in(1)).Mul(laidAlong(c.scaling(c.in(4)), 1, rank(sums))))
		},
	})
}

// laidAlong shapes a scale or zero point that is a vector to lie along one of count axes.
func laidAlong(v ops.Value, axis, count int) ops.Value {
	if rank(v) != 1 {
		return v
	}
	return alongAxis(v, axis, count)
}

func perRow(v ops.Value) ops.Value { return laidAlong(v, 0, 2) }

// centred returns an input less its zero point, if that is given, which lay puts in place.
func (c *call) centred(input, zeroInput int, lay func(ops.Value) ops.Value) ops.Value {
	x := c.in(input).Cast(tensor.Float64)
	if zero := c.optional(zeroInput); zero.Wired() && shape(zero).Size() == 1 {
		x = x.Sub(scalar(zero.Cast(tensor.Float64)))
	} else if zero.Wired() {
		x = x.Sub(lay(zero.Cast(tensor.Float64)))
	}
	return x
}

func (c *call) integerProduct(a, aZero, b, bZero int) ops.Value {
	return c.centred(a, aZero, perRow).MatMul(c.centred(b, bZero, ops.Value.Identity))
}

func (c *call) integerConvolution(x, xZero, filters, filtersZero int) ops.Value {
	perFilter := func(v ops.Value) ops.Value { return laidAlong(v, 0, rank(c.image())) }
	return c.convolve(c.centred(x, xZero, scalar), c.centred(filters, filtersZero, perFilter))
}

const resultScaleInput, resultZeroInput = 6, 7

// requantized takes sums whose unit is scale to the result's scale and zero point.
func (c *call) requantized(sums, scale ops.Value) ops.Value {
	y, zero := c.scaling(sums).Mul(scale.Div(scalar(c.scaling(c.in(resultScaleInput))))), c.in(resultZeroInput)
	if c.guessed[zero] {
		refuse("the type of its zero point is not known")
	}
	return c.quantized(y, scalar(zero), dtype(zero))
}
