package onnx

import (
	"cmp"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
)

func init() {
	define(map[string]func(*call) ops.Value{"QuantizeLinear": quantize, "DequantizeLinear": dequantize})
}

func quantizedElement(c *call) proto.Element {
	return cmp.Or(c.elements[c.optional(2)], proto.Element(c.int("output_dtype", 0)), proto.Uint8)
}

// quantizer returns input i, a scale or a zero point, in the scale's type and shaped to meet input 0.
func (c *call) quantizer(i int) ops.Value {
	x, v := c.in(0), as(c.in(i), dtype(c.in(1)))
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
	y := as(c.in(0), dtype(c.in(1))).Div(c.quantizer(1)).Round()
	if c.has(2) {
		y = y.Add(c.quantizer(2))
	}
	return c.saturated(y, quantizedElement(c))
}

// saturated holds whole floats to the range of a small integer type.
func (c *call) saturated(y ops.Value, element proto.Element) ops.Value {
	limits, supported := integerRanges[element]
	if !supported {
		refuse("only integers of 8 and 16 bits are supported")
	}
	return y.Clip(limits[0], limits[1]).Cast(c.dtypeOf(element))
}

func dequantize(c *call) ops.Value {
	y := as(c.in(0), dtype(c.in(1)))
	if c.has(2) {
		y = y.Sub(c.quantizer(2))
	}
	return y.Mul(c.quantizer(1))
}
