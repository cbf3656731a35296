package onnx

import (
	"math"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Products of quantized integers are taken in float64, which holds every sum exactly and has fast kernels.

func init() {
	converters["DynamicQuantizeLinear"] = dynamicQuantize
	define(map[string]func(*call) ops.Value{
		"MatMulInteger": func(c *call) ops.Value { return c.integerProduct(0, 2, 1, 3).Cast(tensor.Int32) },
		"ConvInteger":   func(c *call) ops.Value { return c.integerConvolution(0, 2, 1, 3).Cast(tensor.Int32) },
		"QLinearMatMul": func(c *call) ops.Value {
			return c.requantized(c.integerProduct(0, 2, 3, 5), perRow(c.in(1)).Mul(c.in(4)))
		},
		"QLinearConv": func(c *call) ops.Value {
			const biasInput = 8
			sums := c.integerConvolution(0, 2, 3, 5)
			if c.has(biasInput) {
				sums = sums.AddBias(c.in(biasInput).Cast(tensor.Float64))
			}
			return c.requantized(sums, c.in(1).Mul(laidAlong(c.in(4), 1, rank(sums))))
		},
	})
	ownElements["MatMulInteger"], ownElements["ConvInteger"] = exactElement, exactElement
	ownElements["QLinearMatMul"], ownElements["QLinearConv"] = requantizedElement, requantizedElement
	ownElements["DynamicQuantizeLinear"] = func(*call) proto.Element { return proto.Uint8 }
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
	x := c.in(input)
	if zero := c.optional(zeroInput); zero.Wired() && shape(zero).Size() == 1 {
		x = x.Sub(scalar(zero))
	} else if zero.Wired() {
		x = x.Sub(lay(zero))
	}
	return x.Cast(tensor.Float64)
}

func (c *call) integerProduct(a, aZero, b, bZero int) ops.Value {
	return c.centred(a, aZero, perRow).MatMul(c.centred(b, bZero, ops.Value.Identity))
}

func (c *call) integerConvolution(x, xZero, filters, filtersZero int) ops.Value {
	perFilter := func(v ops.Value) ops.Value { return laidAlong(v, 0, rank(c.image())) }
	return c.convolve(c.centred(x, xZero, scalar), c.centred(filters, filtersZero, perFilter))
}

const resultScaleInput, resultZeroInput = 6, 7

func requantizedElement(c *call) proto.Element { return c.elements[c.in(resultZeroInput)] }

// requantized takes sums whose unit is scale to the result's scale and zero point.
func (c *call) requantized(sums, scale ops.Value) ops.Value {
	y := as(sums, dtype(scale)).Mul(scale.Div(scalar(c.in(resultScaleInput)))).Round()
	return c.saturated(y.Add(as(scalar(c.in(resultZeroInput)), dtype(y))), requantizedElement(c))
}

func dynamicQuantize(c *call) values {
	x := c.in(0)
	least := x.MinElement().MinScalar(0)
	width := x.MaxElement().MaxScalar(0).Sub(least)
	// As in ONNX Runtime, zeros alone have the scale 1.
	scale := width.EqScalar(0).Where(x.Scalar(1), width.DivScalar(math.MaxUint8))
	zero := least.Neg().Div(scale).Round().Clip(0, math.MaxUint8)
	return values{c.saturated(x.Div(scale).Round().Add(zero), proto.Uint8), scale, zero.Cast(tensor.Int32)}
}
