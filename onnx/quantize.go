package onnx

import (
	"cmp"
	"math"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// model.Checked.Quantization finds scales and zero points again by the form of the nodes that are built here and in quantize_product.go.

func init() {
	defineTyped(map[string]func(*call) ops.Value{"QuantizeLinear": quantize, "DequantizeLinear": dequantize})
	converters["DynamicQuantizeLinear"] = dynamicQuantize
}

// outputType returns the attribute output_dtype, or else the usual type.
func (c *call) outputType(usual tensor.DType) tensor.DType {
	return c.dtypeOf(cmp.Or(proto.Element(c.int("output_dtype", 0)), proto.ElementOf(usual)))
}

// scaling returns v in the type that quantisation with the scale of input 1 is computed in.
func (c *call) scaling(v ops.Value) ops.Value {
	if dtype(c.in(1)) == tensor.Float64 {
		return as(v, tensor.Float64)
	}
	return as(v, tensor.Float32)
}

// quantizer returns input i, a scale or a zero point, shaped to meet input 0. It gives the zero Value for one that is left out.
func (c *call) quantizer(i int) ops.Value {
	if !c.has(i) {
		return ops.Value{}
	}
	x, v := c.in(0), c.scaling(c.in(i))
	if shape(v).Size() == 1 {
		return scalar(v)
	}
	axis := c.axis(x, 1)
	if block := c.int("block_size", 0); block > 0 {
		return v.Gather(c.size(x, axis).Iota().DivScalar(float64(block)), axis)
	}
	return alongAxis(v, axis, rank(x))
}

func quantize(c *call) ops.Value {
	if c.guessed[c.optional(2)] {
		refuse("the type of its zero point is not known")
	}
	to := c.outputType(tensor.Uint8)
	if c.has(2) {
		to = dtype(c.in(2))
	}
	x, scale := c.scaling(c.in(0)), c.quantizer(1)
	if c.flag("precision") {
		precision := c.dtypeOf(proto.Element(c.int("precision", 0)))
		return c.quantized(c.scaling(as(x, precision).Div(as(scale, precision))), c.quantizer(2), to)
	}
	return c.quantized(x.Div(scale), c.quantizer(2), to)
}

// quantized takes numbers that have been divided by their scale to a quantised type. zero may be the zero Value.
func (c *call) quantized(y, zero ops.Value, to tensor.DType) ops.Value {
	if to.IsInteger() {
		y = y.Round()
	}
	if zero.Wired() {
		y = y.Add(as(zero, dtype(y)))
	}
	if to.IsInteger() {
		return y.Clip(to.Range()).Cast(to)
	}
	return c.cast(y, to)
}

func dequantize(c *call) ops.Value {
	y, to := c.scaling(c.in(0)), dtype(c.in(1))
	if c.has(2) {
		y = y.Sub(c.quantizer(2))
	}
	if !to.HasArithmetic() {
		to = to.Wide()
	}
	return as(y.Mul(c.quantizer(1)), c.outputType(to))
}

func dynamicQuantize(c *call) values {
	x := c.in(0)
	least := x.MinElement().MinScalar(0)
	width := x.MaxElement().MaxScalar(0).Sub(least)
	// As in ONNX Runtime, zeros alone have the scale 1.
	scale := width.EqScalar(0).Where(x.Scalar(1), width.DivScalar(math.MaxUint8))
	zero := c.quantized(least.Neg().Div(scale), ops.Value{}, tensor.Uint8)
	return values{c.quantized(x.Div(scale), zero, tensor.Uint8), scale, zero}
}
