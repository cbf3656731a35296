package onnx

import "github.com/gradwire/gradwire/ops"

func init() {
	converters["NegativeLogLikelihoodLoss"] = func(c *call) values { return values{likelihoodLoss(c, c.in(0))} }
	converters["SoftmaxCrossEntropyLoss"] = func(c *call) values {
		logs := c.in(0).Op("logSoftmax", ops.Attrs{"axis": ops.Int(1)})
		return values{likelihoodLoss(c, logs), logs}
	}
}

var lossReductions = map[string]func(losses, weights ops.Value) ops.Value{
	"none": func(losses, _ ops.Value) ops.Value { return losses },
	"sum":  func(losses, _ ops.Value) ops.Value { return losses.Sum() },
	"mean": func(losses, weights ops.Value) ops.Value { return losses.Sum().Div(weights.Sum()) },
}

func likelihoodLoss(c *call, logs ops.Value) ops.Value {
	labels := c.in(1)
	counted := func(v ops.Value) ops.Value { return v }
	if c.given("ignore_index") {
		mask := test("neq", labels, labels.Scalar(float64(c.int("ignore_index", 0))))
		counted = func(v ops.Value) ops.Value { return mask.Where(v, v.Scalar(0)) }
	}
	labels = counted(labels)
	losses := logs.GatherElements(labels.ExpandDims(1), 1).ReshapeLike(labels).Neg()
	weights := logs.Scalar(1).BroadcastLike(labels)
	if c.has(2) {
		weights = c.lookUp(2, labels)
		losses = losses.Mul(weights)
	}
	return choose(c, "reduction", "mean", lossReductions)(counted(losses), counted(weights))
}
