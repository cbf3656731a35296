package export

import (
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register(map[string]func(*call) *value{
		"matmul": matmul, "oneHot": oneHot,
		"logSoftmax": logSoftmax, "layerNorm": layerNorm,
		"softmax": func(c *call) *value {
			if !c.in[0].shaped {
				return c.op("Softmax", c.in[0]).with(c.writtenAxis())
			}
			return c.alongAxis(func(x *value, axis int) *value { return c.op("Softmax", x).with(intAttr("axis", axis)) })
		},
		"batchNormInference": func(c *call) *value {
			if c.in[0].DType == tensor.Float64 {
				return nil // an attribute is a float32
			}
			return c.op("BatchNormalization", c.in...).with(floatAttr("epsilon", c.Float("epsilon")))
		},
	})
	registerMany(map[string]rule{"standardize": standardize})
}

func matmul(c *call) *value {
	operand := func(v *value, transposed bool) *value {
		order := geom.Count(v.Rank())
		if last := len(order) - 1; transposed && last > 0 {
			order[last-1], order[last] = last, last-1
		}
		return c.transpose(v, order...)
	}
	a, b := operand(c.in[0], c.Bool("transposeA")), operand(c.in[1], c.Bool("transposeB"))
	if c.in[0].Rank() > 1 && c.in[1].Rank() == 1 {
		// ONNX Runtime 1.24 loses a transposition that it fuses into a product with a vector.
		return c.op("Squeeze", c.op("MatMul", a, c.unsqueeze(b, 1)), ints(-1))
	}
	return c.op("MatMul", a, b)
}

// logSoftmax spells out float64, in which ONNX Runtime loses NaN.
func logSoftmax(c *call) *value {
	return c.alongAxis(func(x *value, axis int) *value {
		if x.DType != tensor.Float64 {
			return c.op("LogSoftmax", x).with(intAttr("axis", axis))
		}
		shifted := c.op("Sub", x, c.reduce("ReduceMax", x, []int{axis}, true))
		return c.op("Sub", shifted, c.op("Log", c.reduce("ReduceSum", c.op("Exp", shifted), []int{axis}, true)))
	})
}

// layerNorm takes the mean off first, since ONNX Runtime's variance cancels beside a large one.
func layerNorm(c *call) *value {
	x := c.in[0]
	if x.DType == tensor.Float64 || c.opset < 17 {
		return nil // LayerNormalization came in opset 17, and works in float32
	}
	if !c.imported() && x.DType != tensor.Float32 {
		return nil // the difference would be rounded
	}
	if !c.imported() {
		x = c.op("Sub", x, c.mean(x, x, []int{x.Rank() - 1}, true))
	}
	return c.op("LayerNormalization", x, c.in[1], c.in[2]).with(floatAttr("epsilon", c.Float("epsilon")))
}

func standardize(c *call) []*value {
	x, axes := c.in[0], c.axes()
	mean := c.mean(x, x, axes, true)
	centred := c.op("Sub", x, mean)
	variance := c.mean(c.op("Mul", centred, centred), x, axes, true)
	deviation := c.op("Sqrt", c.op("Add", variance, x.scalar(c.Float("epsilon"))))
	return []*value{c.op("Div", centred, deviation), mean, variance}
}

func oneHot(c *call) *value {
	classes := c.lone(c.size(c.in[1], 1))
	labels := c.below(c.cast(c.in[0], tensor.Int64), classes)
	return c.cast(c.op("Equal", c.unsqueeze(labels, 1), c.upTo(classes)), c.in[1].DType)
}
