package onnx

import (
	"cmp"
	"math"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	for operator, build := range map[string]func(*call) ops.Value{"RandomUniform": randomUniform, "RandomNormal": randomNormal} {
		defineTyped(map[string]func(*call) ops.Value{operator: build, operator + "Like": build})
	}
}

// draw takes its shape from the input of a Like form, and otherwise from the attribute.
func (c *call) draw(op string, dtype tensor.DType) ops.Value {
	attrs := ops.Attrs{"dtype": ops.DType(dtype)}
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
	return c.drawn("uniform", c.float("high", 1)-low, low)
}

func randomNormal(c *call) ops.Value {
	return c.drawn("normal", c.float("scale", 1), c.float("mean", 0))
}

// drawn returns an op's random numbers, scaled and shifted.
func (c *call) drawn(op string, scale, shift float64) ops.Value {
	to := c.dtypeOf(cmp.Or(proto.Element(c.int("dtype", 0)), proto.ElementOf(c.optional(0).Type().DType)))
	if scale == 1 && shift == 0 {
		return c.draw(op, to)
	}
	draws := times(c.draw(op, to.Wide()), scale)
	if shift != 0 {
		draws = draws.AddScalar(shift)
	}
	return as(draws, to)
}
