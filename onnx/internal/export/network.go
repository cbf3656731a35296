package export

import (
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register(map[string]func(*call) *value{
		"matmul": matmul, "oneHot": oneHot,
		"softmax": softmax("Softmax"), "logSoftmax": softmax("LogSoftmax"),
		"layerNorm": normalization("LayerNormalization"), "batchNormInference": normalization("BatchNormalization"),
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
	return c.op("MatMul", operand(c.in[0], c.Bool("transposeA")), operand(c.in[1], c.Bool("transposeB")))
}

func softmax(operator string) func(*call) *value {
	return func(c *call) *value {
		return c.alongAxis(func(x *value, axis int) *value { return c.op(operator, x).with(intAttr("axis", axis)) })
	}
}

// normalization leaves float64 to the expansion, since an attribute is a float32.
func normalization(operator string) func(*call) *value {
	return func(c *call) *value {
		if c.in[0].DType == tensor.Float64 {
			return nil
		}
		return c.op(operator, c.in...).with(floatAttr("epsilon", c.Float("epsilon")))
	}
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
