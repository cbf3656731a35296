package onnx

import (
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	define(map[string]func(*call) ops.Value{
		"MatMul": func(c *call) ops.Value { return c.in(0).MatMul(c.in(1)) },
		"InstanceNormalization": func(c *call) ops.Value {
			x := c.image()
			return perChannel(x.Standardize(c.epsilon(), span(2, rank(x))...), c.in(1), c.in(2))
		},
		"Gemm": gemm, "GroupNormalization": groupNorm, "RMSNormalization": rmsNorm, "LRN": localResponseNorm,
		"LpNormalization": lpNorm, "MeanVarianceNormalization": meanVarianceNorm,
	})
	converters["BatchNormalization"], converters["LayerNormalization"], converters["Dropout"] = batchNorm, layerNorm, dropout
}

func (c *call) epsilon() float64 { return c.float("epsilon", 1e-5) }

// product multiplies matrices, either of which may be transposed first.
func product(a, b ops.Value, transposeA, transposeB bool) ops.Value {
	attrs := ops.Attrs{}
	for name, set := range map[string]bool{"transposeA": transposeA, "transposeB": transposeB} {
		if set {
			attrs[name] = ops.Bool(true)
		}
	}
	return a.Op("matmul", attrs, b)
}

func gemm(c *call) ops.Value {
	y := times(product(c.in(0), c.in(1), c.flag("transA"), c.flag("transB")), c.float("alpha", 1))
	if beta := c.float("beta", 1); c.has(2) && beta != 0 {
		return y.Add(times(c.in(2), beta))
	}
	return y
}

func perChannel(x, scale, bias ops.Value) ops.Value {
	return x.Mul(alongAxis(scale, 1, rank(x))).Op("addBias", nil, bias)
}

func batchNorm(c *call) values {
	x, attrs := c.in(0), ops.Attrs{"epsilon": ops.Float(c.epsilon())}
	var operands values
	for _, v := range c.from(1) {
		operands = append(operands, as(v, dtype(x)))
	}
	switch {
	case c.flag("training_mode") || !c.since(14) && c.wants(1):
		attrs["momentum"] = ops.Float(c.float("momentum", 0.9))
		return checked(x.Op("batchNormTrain", attrs, operands...)).Node().Outputs()
	case c.int("spatial", 1) == 0 && rank(c.in(1)) > 1:
		scale, bias, mean, variance := operands[0], operands[1], operands[2], operands[3]
		return values{x.Sub(mean).Div(variance.AddScalar(c.epsilon()).Sqrt()).Mul(scale).Add(bias)}
	}
	return values{x.Op("batchNormInference", attrs, operands...)}
}

func layerNorm(c *call) values {
	x, scale, bias := c.in(0), c.in(1), c.optional(2)
	axes := span(c.axis(x, -1), rank(x))
	isVector := func(v ops.Value) bool { return rank(v) == 1 && shape(v)[0] > 1 }
	if len(axes) == 1 && !c.wants(1) && isVector(scale) && bias.Wired() && isVector(bias) {
		return values{x.Op("layerNorm", ops.Attrs{"epsilon": ops.Float(c.epsilon())}, scale, bias)}
	}
	standard := checked(x.Standardize(c.epsilon(), axes...))
	y := standard.Mul(scale)
	if bias.Wired() {
		y = y.Add(bias)
	}
	mean, variance := standard.Node().Output(1), standard.Node().Output(2)
	return values{y, as(mean, tensor.Float32), as(x.Scalar(1).Div(variance.AddScalar(c.epsilon()).Sqrt()), tensor.Float32)}
}

func rmsNorm(c *call) ops.Value {
	x := c.in(0)
	meanSquare := reduced("mean", x.Mul(x), span(c.axis(x, -1), rank(x)), true)
	return as(x.Div(meanSquare.AddScalar(c.epsilon()).Sqrt()), dtype(c.in(1))).Mul(c.in(1))
}

// norm returns the p-norm of the elements of x that total adds up.
func norm(x ops.Value, p int, total func(ops.Value) ops.Value) ops.Value {
	switch p {
	case 1:
		return total(x.Abs())
	case 2:
		return total(x.Mul(x)).Sqrt()
	}
	return total(x.Abs().PowScalar(float64(p))).PowScalar(1 / float64(p))
}

// lpNorm leaves a row of zeros as it is, as ONNX Runtime does.
func lpNorm(c *call) ops.Value {
	x := c.in(0)
	return x.Div(norm(x, c.int("p", 2), func(terms ops.Value) ops.Value {
		total := reduced("sum", terms, []int{c.axis(x, -1)}, true)
		return total.EqScalar(0).Where(total.Scalar(1), total)
	}))
}

func meanVarianceNorm(c *call) ops.Value {
	const epsilon = 1e-9
	x, axes := c.in(0), []int{0, 2, 3}
	if c.given("axes") {
		axes = c.ints("axes")
	}
	centred := x.Sub(reduced("mean", x, axes, true))
	return centred.Div(reduced("mean", centred.Mul(centred), axes, true).Sqrt().AddScalar(epsilon))
}

// groupNorm has a scale and bias for each channel since opset 21, and before that for each group.
func groupNorm(c *call) ops.Value {
	x, groups := c.in(0), c.vector(c.int("num_groups", 1))
	y := c.reshape(x, c.size(x, 0), groups, c.extent(x, 1, rank(x)).Div(groups)).Standardize(c.epsilon(), 2)
	if !c.since(21) && shape(c.in(1)).Size() == c.int("num_groups", 1) {
		return perChannel(y, c.in(1), c.in(2)).ReshapeLike(x)
	}
	return perChannel(y.ReshapeLike(x), c.in(1), c.in(2))
}

// localResponseNorm pools the squares along the channels, which it makes a spatial axis.
func localResponseNorm(c *call) ops.Value {
	x, size := c.in(0), c.int("size", 0)
	squares := c.reshape(x.Mul(x), c.size(x, 0), c.vector(1), c.size(x, 1), c.extent(x, 2, rank(x)))
	squares = squares.Pad([]int{0, 0, (size - 1) / 2, 0}, []int{0, 0, size / 2, 0})
	means := squares.Op("avgpool", ops.Attrs{"dims": ops.Ints{size, 1}, "stride": ops.Ints{1, 1}}).ReshapeLike(x)
	return x.Div(means.MulScalar(c.float("alpha", 1e-4)).AddScalar(c.float("bias", 1)).PowScalar(c.float("beta", 0.75)))
}

func dropout(c *call) values {
	x, training := c.in(0), c.optional(2)
	rate := c.number("ratio", 1, 0.5, x)
	if !training.Wired() || fixed(training) != nil && fixed(training).Int(0) == 0 {
		attrs, mask := ops.Attrs{"training": ops.Bool(false)}, x.Scalar(1)
		if data := fixed(rate); data != nil {
			attrs["rate"] = ops.Float(shortest(float32(data.Float(0))))
		}
		if c.since(10) {
			mask = c.graph.Scalar(tensor.Bool, 1)
		}
		return values{x.Op("dropout", attrs), mask.BroadcastLike(x)}
	}
	rate = scalar(training).Where(rate, x.Scalar(0))
	draws := c.graph.Op("uniform", ops.Attrs{"dtype": ops.DType(dtype(x)), "seed": ops.Int(c.int("seed", 0))}, x.ShapeOf())
	mask := test("gte", draws, rate)
	return values{mask.Where(x.Div(x.Scalar(1).Sub(rate)), x.Scalar(0)), mask}
}
