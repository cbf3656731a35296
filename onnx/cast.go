package onnx

import (
	"math"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	defineTyped(map[string]func(*call) ops.Value{
		"Cast":     func(c *call) ops.Value { return c.cast(c.in(0), c.dtypeOf(proto.Element(c.int("to", 0)))) },
		"CastLike": func(c *call) ops.Value { return c.cast(c.in(0), dtype(c.in(1))) },
	})
}

// cast converts x as the operator's attributes saturate and round_mode say.
func (c *call) cast(x ops.Value, to tensor.DType) ops.Value {
	switch from := dtype(x); {
	case from == tensor.String || to == tensor.String:
	case to == tensor.Float8E8M0:
		x = c.powerOfTwo(x)
	case to.IsFloat() && to.Bits() == 8 && c.saturates():
		if x = widened(x); !from.IsFloat() {
			x = x.Cast(tensor.Float32)
		}
		x = x.Clip(to.Range())
	case from.IsFloat() && to.IsInteger():
		// The standard leaves a float beyond the range undefined. In PyTorch and ONNX Runtime a narrow integer wraps.
		if to.Wide() != to {
			x = x.Cast(to.Wide())
		}
	}
	return x.Cast(to)
}

func (c *call) saturates() bool { return c.int("saturate", 1) != 0 }

// powerOfTwo returns a number whose nearest float8e8m0 is the one that round_mode chooses for x.
func (c *call) powerOfTwo(x ops.Value) ops.Value {
	size := as(x, tensor.Float64).Abs()
	held := size.Clip(tensor.Float8E8M0.Range())
	if !c.saturates() {
		held = test("eq", held, size).Where(held, held.Scalar(math.NaN()))
	}
	nearest := held.Cast(tensor.Float8E8M0).Cast(tensor.Float64)
	return choose(c, "round_mode", "up", map[string]ops.Value{
		"nearest": held,
		"up":      test("lt", nearest, held).Where(nearest.MulScalar(2), nearest),
		"down":    test("gt", nearest, held).Where(nearest.DivScalar(2), nearest),
	})
}
