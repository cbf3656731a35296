package onnx

import (
	"cmp"
	"math"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
)

func init() {
	for operator, build := range map[string]func(*call) ops.Value{"RandomUniform": randomUniform, "RandomNormal": randomNormal} {
		define(map[string]func(*call) ops.Value{operator: build, operator + "Like": build})
		ownElements[operator], ownElements[operator+"Like"] = drawnElement, drawnElement
	}
}

func drawnElement(c *call) proto.Element {
	usual := proto.Float32
	if c.has(0) {
		usual = holding(c.in(0), c.elements[c.in(0)])
	}
	return cmp.Or(proto.Element(c.int("dtype", 0)), usual)
}

// draw takes its shape from the input of a Like form, and otherwise from the attribute.
func (c *call) draw(op string) ops.Value {
	attrs := ops.Attrs{"dtype": ops.DType(c.dtypeOf(drawnElement(c)))}
	if seed := c.float("seed", 0); seed == float64(int32(seed)) {
		attrs["seed"] = ops.Int(seed)
	} else {
		attrs["seed"] = ops.Int(math.Float32bits(float32(seed)))
	}
	if c.has(0) {
		return c.graph.Op(op, attrs, c.in(0).ShapeOf())
	}
	attrs["shape"] = ops.Sizes(c.ints("shape")...)
	return c.graph.Op(op, attrs)
}

func randomUniform(c *call) ops.Value {
	low := c.float("low", 0)
	return spread(c.draw("uniform"), c.float("high", 1)-low, low)
}

func randomNormal(c *call) ops.Value {
	return spread(c.draw("normal"), c.float("scale", 1), c.float("mean", 0))
}

func spread(draws ops.Value, scale, shift float64) ops.Value {
	if scale != 1 {
		draws = draws.MulScalar(scale)
	}
	if shift != 0 {
		draws = draws.AddScalar(shift)
	}
	return draws
}
