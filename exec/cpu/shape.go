package cpu

import (
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// viewOps only rearrange their input. Each finds the view of its result, given that of the input.
var viewOps = map[string]func(c *ops.Call, x geom.View) geom.View{
	"transpose": func(c *ops.Call, x geom.View) geom.View {
		order, _ := geom.Order(c, len(x.Shape))
		return x.Permuted(order...)
	},
	"broadcast":     stretchedToResult,
	"broadcastLike": stretchedToResult,
	"repeat":        func(c *ops.Call, x geom.View) geom.View { return x.Tiled(c) },
	"slice":         func(c *ops.Call, x geom.View) geom.View { return x.Sliced(c) },
}

func init() {
	for op, viewOf := range viewOps {
		register(op, func(d *device, c *ops.Call) exec.Kernel {
			return d.fill(c.Outputs[0].DType, viewOf(c, geom.Dense(c.Inputs[0].Shape)))
		})
	}
	register("sliceGradient", func(d *device, c *ops.Call) exec.Kernel {
		to, from := geom.Dense(c.Outputs[0].Shape).Sliced(c), geom.Dense(c.Inputs[0].Shape)
		return sequence(clearOutput, d.copy(c.Outputs[0].DType, region{View: to}, region{View: from}))
	})
	register("pad", func(d *device, c *ops.Call) exec.Kernel {
		to, from := geom.Overlap(c, c.Outputs[0].Shape, c.Inputs[0].Shape)
		return sequence(clearOutput, d.copy(c.Outputs[0].DType, region{View: to}, region{View: from}))
	})
	register("concat", func(d *device, c *ops.Call) exec.Kernel {
		return eachPart(c, c.Outputs[0].Shape, c.Inputs, d.copy)
	})
	register("splitLike", func(d *device, c *ops.Call) exec.Kernel {
		return eachPart(c, c.Inputs[0].Shape, c.Outputs, func(dtype tensor.DType, joined, part region) exec.Kernel {
			return d.copy(dtype, part, joined)
		})
	})
}

func stretchedToResult(c *ops.Call, x geom.View) geom.View { return x.Stretched(c.Outputs[0].Shape) }

// eachPart builds a copy for each of the parts that lie along "axis" of one joined tensor. build gets that one first.
func eachPart(c *ops.Call, shape tensor.Shape, parts []ops.Operand, build func(tensor.DType, region, region) exec.Kernel) exec.Kernel {
	axis, _ := geom.Axis(c.Int("axis"), len(shape))
	joined := geom.Dense(shape)
	var copies []exec.Kernel
	for i, part := range parts {
		joined.Shape = part.Shape
		copies = append(copies, build(c.Outputs[0].DType, region{View: joined}, region{geom.Dense(part.Shape), i}))
		joined.Start += part.Shape[axis] * joined.Strides[axis]
	}
	return sequence(copies...)
}
