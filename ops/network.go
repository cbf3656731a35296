package ops

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

var epsilonAttr = AttrDef{Name: "epsilon", Kind: FloatKind, Default: Float(1e-5), Help: "added to the variance"}

func floatPorts(names ...string) []Port {
	ports := make([]Port, len(names))
	for i, name := range names {
		ports[i] = Port{Name: name, Accepts: Floats, Matched: true}
	}
	return ports
}

func init() {
	batchNormExample := example(nil, dims{3, 2, 2}, dims{2}, dims{2}, dims{2}, dims{2})
	register(familyNetwork,
		unary("relu", Numbers, "max(x, 0).").keepingFinite(),
		unary("sigmoid", Floats, "1 / (1 + exp(−x)).", "logistic", "expit"),
		unary("gelu", Floats, "x times the Gaussian distribution function of x, exactly."),
		unary("softplus", Floats, "log(1 + exp(x)), without overflow."),
		softmaxDef("softmax", "exp(x) over its sum along an axis: scores become probabilities."),
		softmaxDef("logSoftmax", "The logarithm of softmax, exact where softmax would underflow."),
		Def{
			Name: "crossEntropy", Traits: Loss, Help: "The mean loss of logits [N,C] against class numbers [N] or probabilities [N,C].",
			Aliases: []string{"loss", "cross_entropy", "SoftmaxCrossEntropyLoss"},
			Inputs:  []Port{{Name: "logits", Accepts: Floats}, {Name: "labels", Accepts: Numbers}},
			Verify:  verifyCrossEntropy, Judge: judgeScalar, Cost: costPerInput, Expand: expandCrossEntropy,
			Example: func(g *Graph, _ string) Value {
				return g.sample(2, 3).CrossEntropy(g.Constant(tensor.Vector[int32](2, 0)))
			},
		},
		Def{
			Name: "squaredError", Traits: Loss, Help: "The squared differences, added up and divided by the size of axis 0.",
			Aliases: []string{"loss", "mse"},
			Inputs:  floatPorts("prediction", "target"),
			Verify: func(c *Call) error {
				if err := c.verifyRank(0, 1); err != nil {
					return err
				}
				return c.verifyShape(1, c.Inputs[0].Shape)
			},
			Judge: judgeScalar, Cost: costPerInput,
			Expand: func(_ *Call, in []Value) []Value {
				difference := in[0].Sub(in[1])
				return []Value{difference.Mul(difference).Sum().Div(in[0].SizeOf(0))}
			},
			Example: example(nil, dims{2, 3}, dims{2, 3}),
		},
		Def{
			Name: "addBias", Help: "Adds a vector along axis 1, the channels.",
			Inputs: []Port{{Name: "x", Accepts: Numbers, Matched: true}, {Name: "bias", Accepts: Numbers, Matched: true}},
			Verify: verifyPerChannel, Judge: judgeSame, Cost: costPerInput,
			Expand:  func(_ *Call, in []Value) []Value { return []Value{in[0].Add(perChannel(in[1], in[0]))} },
			Example: example(nil, dims{2, 3, 2}, dims{3}),
		},
		Def{
			Name: "dropout", Help: "Zeroes elements at random, and scales up the rest to keep the mean.", Random: true,
			Inputs: floatPorts("x"),
			Attrs: []AttrDef{
				{Name: "rate", Kind: FloatKind, Default: Float(0.5), Help: "the chance that an element is zeroed"},
				{Name: "training", Kind: BoolKind, Default: Bool(true), Help: "if false, x passes unchanged"},
			},
			Verify: func(c *Call) error {
				if rate := c.Float("rate"); rate >= 0 && rate <= 1 {
					return nil
				}
				return fmt.Errorf("rate must be from 0 to 1, not %v", c.Float("rate"))
			},
			Judge: judgeSame, Cost: costPerInput, Expand: expandDropout,
			Example: example(nil, dims{3, 4}),
		},
		Def{
			Name: "layerNorm", Help: "Standardises x over its last axis, then scales and shifts it.",
			Aliases: []string{"LayerNormalization"},
			Inputs:  floatPorts("x", "scale", "bias"), Attrs: []AttrDef{epsilonAttr},
			Verify: func(c *Call) error { return c.verifyVectors(c.Inputs[0].Rank()-1, 1) },
			Judge:  judgeSame, Cost: costPerInput,
			Expand: func(c *Call, in []Value) []Value {
				return []Value{in[0].Standardize(c.Float("epsilon"), -1).Mul(in[1]).Add(in[2])}
			},
			Example: example(nil, dims{2, 4}, dims{4}, dims{4}),
		},
		Def{
			Name: "batchNormInference", Help: "Standardises each channel by the given statistics, then scales and shifts it.",
			Aliases: []string{"BatchNormalization"},
			Inputs:  floatPorts("x", "scale", "bias", "mean", "variance"), Attrs: []AttrDef{epsilonAttr},
			Verify: verifyPerChannel, Judge: judgeSame, Cost: costPerInput,
			Expand: func(c *Call, in []Value) []Value {
				x, gain := in[0], in[1].Div(in[4].AddScalar(c.Float("epsilon")).Sqrt())
				return []Value{x.Sub(perChannel(in[3], x)).Mul(perChannel(gain, x)).Add(perChannel(in[2], x))}
			},
			Example: batchNormExample,
		},
		Def{
			Name: "batchNormTrain", Help: "Standardises each channel by the batch's own statistics, and updates the running ones.",
			Inputs: floatPorts("x", "scale", "bias", "mean", "variance"), Outputs: []string{"y", "mean", "variance"},
			Attrs: []AttrDef{
				epsilonAttr, {Name: "momentum", Kind: FloatKind, Default: Float(0.9), Help: "the old statistics' share"},
				{
					Name: "unbiased", Kind: BoolKind, Default: Bool(false),
					Help: "the running variance divides by n − 1, as in PyTorch, and not by n, as in ONNX",
				},
			},
			Verify: verifyPerChannel,
			Judge: func(c *Call) ([]Type, error) {
				return []Type{c.Inputs[0].Type, c.Inputs[3].Type, c.Inputs[4].Type}, nil
			},
			Cost: costPerInput, Expand: expandBatchNormTrain, Example: batchNormExample,
		},
		Def{
			Name: "standardize", Help: "(x − mean) / sqrt(variance + epsilon) over axes, with that mean and (biased) variance.",
			Aliases: []string{"normalize"},
			Inputs:  floatPorts("x"), Outputs: []string{"y", "mean", "variance"}, Attrs: []AttrDef{axesAttr, epsilonAttr},
			Judge: func(c *Call) ([]Type, error) {
				x := c.Inputs[0].Type
				axes, err := reducedAxes(c)
				statistic := Type{DType: x.DType, Shape: geom.Reduced(x.Shape, axes, true)}
				return []Type{x, statistic, statistic}, err
			},
			Cost:    costPerInput,
			Example: example(Attrs{"axes": Ints{0, 2}}, dims{2, 3, 2}),
		},
		Def{
			Name: "oneHot", Help: "A row for each class number, with 1 at that class. The result has the type of like, [N,C].",
			Inputs: []Port{{Name: "labels", Accepts: Numbers}, {Name: "like", Accepts: Floats, TypeOnly: true}},
			Verify: func(c *Call) error {
				if like := c.Inputs[1]; like.Rank() != 2 {
					return c.blamef(1, "like must have shape [N,C], not %v", like.Shape)
				}
				return c.verifyShape(0, c.Inputs[1].Shape[:1])
			},
			Judge: func(c *Call) ([]Type, error) { return []Type{c.Inputs[1].Type}, nil },
			Example: func(g *Graph, _ string) Value {
				return g.Constant(tensor.Vector[int32](2, 0)).OneHot(g.sample(2, 3))
			},
		},
	)
	registerWindowOps()
}

func softmaxDef(name, help string) Def {
	return Def{
		Name: name, Help: help, Inputs: floatPorts("x"), Attrs: []AttrDef{axisAttr(-1)},
		Verify: verifyAxis, Judge: judgeSame, Cost: costPerInput,
		Example: example(nil, dims{2, 3}),
	}
}

func judgeScalar(c *Call) ([]Type, error) { return c.Inputs[0].shaped(nil), nil }

func (c *Call) verifyRank(i, least int) error {
	if input := c.Inputs[i]; input.Rank() < least {
		return c.blamef(i, "%s has shape %v, and needs at least %d axes", c.portName(i), input.Shape, least)
	}
	return nil
}

// verifyVectors checks that every input after the first is a vector as long as one axis of the first.
func (c *Call) verifyVectors(axis, leastRank int) error {
	err := c.verifyRank(0, leastRank)
	for i := 1; i < len(c.Def.Inputs) && err == nil; i++ {
		err = c.verifyShape(i, c.Inputs[0].Shape[axis:axis+1])
	}
	return err
}

func verifyPerChannel(c *Call) error { return c.verifyVectors(1, 2) }

// perChannel shapes a vector to broadcast along axis 1 of x.
func perChannel(vector, x Value) Value {
	return vector.ExpandDims(geom.Count(x.Type().Rank() - 1)[1:]...)
}

func verifyCrossEntropy(c *Call) error {
	logits, labels := c.Inputs[0], c.Inputs[1]
	switch {
	case logits.Rank() != 2:
		return c.blamef(0, "logits must have shape [N,C], not %v", logits.Shape)
	case shapesAgree(labels.Shape, logits.Shape[:1]):
		return nil
	case !shapesAgree(labels.Shape, logits.Shape):
		return c.blamef(1, "labels must be class numbers of shape %v or probabilities of shape %v, not %v", logits.Shape[:1],
			logits.Shape, labels.Shape)
	case labels.DType != logits.DType:
		return c.blamef(1, "logits is %v but labels is %v: cast one of them", logits.DType, labels.DType)
	}
	return nil
}

func expandCrossEntropy(_ *Call, in []Value) []Value {
	logits, labels := in[0], in[1]
	terms := logits.LogSoftmax(1)
	if labels.Type().Rank() == 1 {
		// Choosing, not multiplying: a masked class has a term of -Inf.
		terms = labels.OneHot(logits).Where(terms, terms.Scalar(0))
	} else {
		terms = terms.Mul(labels)
	}
	return []Value{terms.Sum().Div(logits.SizeOf(0)).Neg()}
}

func expandDropout(c *Call, in []Value) []Value {
	x, rate := in[0], c.Float("rate")
	if !c.Bool("training") || rate == 0 {
		return []Value{x.Identity()}
	}
	gain := 0.0
	if rate < 1 {
		gain = 1 / (1 - rate)
	}
	attrs := Attrs{"dtype": DType(x.Type().DType), "seed": Int(c.Int("seed")), "stream": Text(c.Text("stream"))}
	kept := x.ShapeOf().Op("uniform", attrs, in[1]).GteScalar(rate)
	return []Value{x.Mul(kept.MulScalar(gain))}
}

func expandBatchNormTrain(c *Call, in []Value) []Value {
	x, share := in[0], c.Float("momentum")
	axes := slices.Delete(geom.Count(x.Type().Rank()), 1, 2)
	y := x.Standardize(c.Float("epsilon"), axes...)
	mean, variance := y.node.Output(1).ReshapeLike(in[3]), y.node.Output(2).ReshapeLike(in[4])
	if c.Bool("unbiased") {
		// One value a channel, as in a last batch of one row, says nothing of the variance.
		n := x.SizeOf(axes...)
		variance = n.GtScalar(1).Where(variance.Mul(n.Div(n.SubScalar(1).MaxScalar(1))), in[4])
	}
	updated := func(old, batch Value) Value { return old.MulScalar(share).Add(batch.MulScalar(1 - share)) }
	return []Value{y.Mul(perChannel(in[1], x)).Add(perChannel(in[2], x)), updated(in[3], mean), updated(in[4], variance)}
}
