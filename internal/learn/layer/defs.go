package layer

import (
	"fmt"
	"math"

	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

var (
	activation  = setting.Choice("activation", "applied to the result", "none", "relu", "tanh", "sigmoid", "gelu")
	initializer = setting.Choice("init", "how the weights are drawn", "glorot", "he", "gaussian", "uniform", "constant")
	initScale   = setting.Float("initScale", 1, 0, "the constant, the deviation, half the width, or a gain on glorot and he")
	seed        = setting.Int("seed", 0, 0, "combined with the layer's name for its draws")
	hasBias     = setting.Bool("bias", true, "adds a trained number to each output")
)

func channelAxis(_ setting.Values, axis, _ int) bool { return axis == 1 }
func lastAxis(_ setting.Values, axis, rank int) bool { return axis == rank-1 }

var defs = []*Def{
	{
		Name: "dense", Help: "Connects every feature of each row to every unit.", Aliases: []string{"linear", "fully connected"},
		Settings: setting.Defs{
			setting.Int("units", 32, 1, "outputs for each row"), activation, hasBias,
			setting.Bool("flatten", true, "takes all axes after the first as features; if false, only the last"),
			initializer, initScale, seed,
		},
		rank: 2, build: dense,
		reads: func(s setting.Values, axis, rank int) bool {
			return s.Bool("flatten") && axis > 0 || !s.Bool("flatten") && axis == rank-1
		},
	},
	{
		Name: "conv2D", Help: "Slides trained filters over images [N,C,H,W].", Aliases: []string{"convolution", "Conv2d"},
		Settings: setting.Defs{
			setting.Int("filters", 16, 1, "channels of the result"), setting.Int("size", 3, 1, "height and width of a filter"),
			setting.Int("stride", 1, 1, "pixels between windows"), setting.Int("padding", 0, 0, "zeros on each side"),
			activation, hasBias, initializer, initScale, seed,
		},
		rank: 4, reads: channelAxis, build: conv2D,
	},
	{
		Name: "maxPool", Help: "Keeps the greatest pixel in each window of images [N,C,H,W].", Aliases: []string{"MaxPool2d"},
		Settings: setting.Defs{
			setting.Int("size", 2, 1, "height and width of a window"),
			setting.Int("stride", 0, 0, "pixels between windows; 0 for the size"),
			setting.Int("padding", 0, 0, "pixels on each side that are never chosen"),
		},
		rank: 4, build: maxPool,
	},
	{
		Name: "batchNorm", Help: "Standardises each channel: by the batch in training, and by running statistics in inference.",
		Aliases: []string{"BatchNormalization"},
		Settings: setting.Defs{
			setting.Float("momentum", 0.9, 1, "the old statistics' share"), setting.Float("epsilon", 1e-5, 0, "added to the variance"),
			setting.Bool("unbiased", false, "the running variance divides by n − 1, as in PyTorch"),
		},
		initial: ops.Attrs{"unbiased": ops.Bool(true)}, rank: 2, reads: channelAxis, build: batchNorm,
	},
	{
		Name: "dropout", Help: "Zeroes elements at random in training, and passes them all in inference.",
		Settings: setting.Defs{setting.Float("rate", 0.5, 1, "the chance that an element is zeroed"), seed},
		rank:     2, build: dropout,
	},
	{
		Name: "embedding", Help: "Gives each token number a trained vector, along a new last axis.", Aliases: []string{"lookup"},
		Settings: setting.Defs{
			setting.Int("tokens", 100, 1, "how many different tokens there are"), setting.Int("units", 16, 1, "length of a vector"),
			initializer, initScale, seed,
		},
		rank: 2, build: embedding,
	},
	{
		Name: "attention", Help: "Lets each step of sequences [N,T,D] read the others, through several heads.",
		Aliases: []string{"MultiheadAttention", "transformer"},
		Settings: setting.Defs{
			setting.Int("heads", 1, 1, "each has D ÷ heads features, rounded up"),
			setting.Bool("causal", false, "hides the later steps from each"),
			initializer, initScale, seed,
		},
		rank: 3, reads: lastAxis, build: attention,
	},
	{
		Name: "recurrent", Help: "Carries a state along sequences [N,T,D] in a while loop.", Aliases: []string{"rnn", "gru", "lstm"},
		Settings: setting.Defs{
			setting.Int("units", 32, 1, "size of the state"), setting.Choice("cell", "what one step computes", "tanh", "gru", "lstm"),
			setting.Bool("sequence", false, "gives every step's state, [N,T,units], and not only the last"), initializer, initScale, seed,
		},
		rank: 3, reads: lastAxis, build: recurrent,
	},
}

func dense(p *parts, x ops.Value) ops.Value {
	shape, units := p.input.Shape, p.Int("units")
	if len(shape) == 0 {
		return p.needs("rows [N,...]")
	}
	features := shape[len(shape)-1]
	if p.Bool("flatten") && len(shape) != 2 {
		features = shape[1:].Size()
		x = p.call("flat", x.Reshape(-1, features))
	}
	y := x.MatMul(p.weights("weights", features, units, features, units))
	if p.Bool("bias") {
		y = y.Add(p.filled("bias", 0, units))
	}
	return p.activate(y)
}

func conv2D(p *parts, x ops.Value) ops.Value {
	if p.input.Rank() != 4 {
		return p.needs("images [N,C,H,W]")
	}
	channels, filters, size := p.input.Shape[1], p.Int("filters"), p.Int("size")
	weights := p.weights("weights", channels*size*size, filters*size*size, filters, channels, size, size)
	y := x.Convolution(weights, ops.Attrs{"stride": p.pair("stride"), "padding": p.pair("padding")})
	if p.Bool("bias") {
		y = y.AddBias(p.filled("bias", 0, filters))
	}
	return p.activate(y)
}

func maxPool(p *parts, x ops.Value) ops.Value {
	attrs := ops.Attrs{"dims": p.pair("size"), "padding": p.pair("padding")}
	if p.Int("stride") > 0 {
		attrs["stride"] = p.pair("stride")
	}
	return x.Op("maxpool", attrs)
}

// batchNorm passes the statistics as the case's fallbacks, which makes them inputs that an update can name.
func batchNorm(p *parts, x ops.Value) ops.Value {
	if p.input.Rank() < 2 {
		return p.needs("channels [N,C,...]")
	}
	channels, epsilon := p.input.Shape[1], ops.Float(p.Float("epsilon"))
	scale, bias := p.filled("scale", 1, channels), p.filled("bias", 0, channels)
	mean, variance := p.state("mean", 0, channels), p.state("variance", 1, channels)
	p.updates = []model.Update{{Output: 1, Input: 2}, {Output: 2, Input: 3}}
	return p.graph.Case(p.Mode(), []ops.Value{x, mean, variance},
		func() []ops.Value {
			y := x.Op("batchNormInference", ops.Attrs{"epsilon": epsilon}, scale, bias, mean, variance)
			return []ops.Value{y, mean, variance}
		},
		func() []ops.Value {
			attrs := ops.Attrs{"epsilon": epsilon, "momentum": ops.Float(p.Float("momentum"))}
			if p.Bool("unbiased") {
				attrs["unbiased"] = ops.Bool(true)
			}
			return x.Op("batchNormTrain", attrs, scale, bias, mean, variance).Node().Outputs()
		},
	)[0]
}

// dropout names its stream, so that the mask does not depend on where the node stands or who built it.
func dropout(p *parts, x ops.Value) ops.Value {
	attrs := ops.Attrs{"rate": ops.Float(p.Float("rate")), "seed": ops.Int(p.Int("seed")), "stream": ops.Text(p.name)}
	return p.graph.Case(p.Mode(), nil,
		func() []ops.Value { return []ops.Value{x} },
		func() []ops.Value { return []ops.Value{x.Op("dropout", attrs)} },
	)[0]
}

func embedding(p *parts, x ops.Value) ops.Value {
	if !ops.Integers.Has(p.input) {
		x = x.Cast(tensor.Int64)
	}
	// One token reaches each output, however many there are.
	return p.weights("vectors", 1, p.Int("units"), p.Int("tokens"), p.Int("units")).Gather(x, 0)
}

// attention keeps the heads on an axis of the weights, so that no reshape needs the batch's size or the length.
func attention(p *parts, x ops.Value) ops.Value {
	if p.input.Rank() != 3 {
		return p.needs("sequences [N,T,D]")
	}
	width, heads := p.input.Shape[2], p.Int("heads")
	each := (width + heads - 1) / heads
	shared := x.ExpandDims(1)
	project := func(name string) ops.Value {
		return p.call(name, shared.MatMul(p.weights(name+"Weights", width, heads*each, heads, width, each)))
	}
	query, key, value := project("query"), project("key"), project("value")
	scores := query.Op("matmul", ops.Attrs{"transposeB": ops.Bool(true)}, key).DivScalar(math.Sqrt(float64(each)))
	if p.Bool("causal") {
		steps := positions(x)
		scores = steps.ExpandDims(1).Gte(steps).Where(scores, scores.Scalar(math.Inf(-1)))
	}
	read := p.call("shares", p.call("scores", scores).Softmax(-1)).MatMul(value)
	return read.MatMul(p.weights("outputWeights", heads*each, width, heads, each, width)).Sum(1).Add(p.filled("bias", 0, width))
}

// positions numbers the steps of sequences [N,T,...].
func positions(x ops.Value) ops.Value { return x.ShapeOf().Slice([]int{1}, []int{2}, nil).Iota() }

func (p *parts) needs(what string) ops.Value {
	return ops.Failed(fmt.Errorf("it needs %s, but its input has %d axes", what, p.input.Rank()))
}

func (p *parts) pair(name string) ops.Ints { return ops.Ints{p.Int(name), p.Int(name)} }

func (p *parts) activate(y ops.Value) ops.Value {
	if op := p.Text("activation"); op != "none" {
		return y.Op(op, nil)
	}
	return y
}
