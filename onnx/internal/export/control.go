package export

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	ofLoop := func(c *call) []*value { return c.refuse("it is outside its loop") } // while binds the others
	registerMany(map[string]rule{
		"while": while, "case": choice, "carry": ofLoop, "iteration": ofLoop,
		"predicate": func(c *call) []*value { return c.refuse("its predicate is Go code") },
	})
}

// while tests its condition at the start of a pass, and a Loop at the end. So the Loop's body computes the
// condition, and then an If does the rest of the pass or hands the carries on unchanged.
func while(c *call) []*value {
	body := c.node.Bodies()[0]
	return c.loop(nil, c.in, func(iteration *value, carries []*value) (*value, []*value) {
		for _, n := range body.Nodes() {
			switch n.Op() {
			case "carry":
				c.bind(n.Output(0), carries[n.Call().Int("index")])
			case "iteration":
				c.bind(n.Output(0), iteration)
			}
		}
		c.translate(c.order([]ops.Value{body.Condition()}, body))
		goOn := c.lone(c.cast(c.values[body.Condition()], tensor.Bool))
		// One pass too many reads beyond a vector of one, which fails the run as it does here.
		tooMany := c.op("And", goOn, c.op("GreaterOrEqual", iteration, c.lone(ints(c.Int("maxIterations")))))
		goOn = c.op("Gather", c.unsqueeze(goOn, 0), c.cast(tooMany, tensor.Int64))
		return goOn, c.choose(goOn, func() []*value { return c.results(body) }, func() []*value { return carries })
	})
}

// results adds what a body's outputs need.
func (x *exporter) results(body *ops.Body) []*value {
	x.translate(x.order(body.Outputs(), body))
	return x.lookUp(body.Outputs())
}

// choice finds the branch by halving, since readers limit how deeply graphs nest.
func choice(c *call) []*value {
	branches, fallbacks := c.node.Bodies(), c.in[1:]
	run := func(branch int) func() []*value { return func() []*value { return c.results(branches[branch]) } }
	fallBack := func() []*value { return slices.Clone(fallbacks) }
	switch {
	case slices.ContainsFunc(branches, func(b *ops.Body) bool { return len(b.Outputs()) == 0 }):
		return c.refuse("one of its branches does not fit these sizes: export it with sizes that fit them all")
	case len(branches) == 0:
		return fallbacks
	}
	index := c.lone(c.widened(c.in[0]))
	if index.fixed && !c.Bool("lazy") {
		index = c.unfoldable(index)
	}
	switch isBool := index.DType == tensor.Bool; {
	case isBool && len(branches) == 2:
		return c.choose(index, run(1), run(0))
	case isBool && len(branches) == 1 && len(fallbacks) > 0:
		return c.choose(index, fallBack, run(0))
	}
	index, count := c.saturate(index, tensor.Int64), scalar(tensor.Int64, float64(len(branches)))
	var among func(first, end int) func() []*value
	among = func(first, end int) func() []*value {
		if end-first == 1 {
			return run(first)
		}
		middle := (first + end) / 2
		return func() []*value {
			return c.choose(c.op("Less", index, index.scalar(float64(middle))), among(first, middle), among(middle, end))
		}
	}
	if len(fallbacks) > 0 {
		inRange := c.op("And", c.op("GreaterOrEqual", index, index.scalar(0)), c.op("Less", index, count))
		return c.choose(inRange, among(0, len(branches)), fallBack)
	}
	index = c.below(index, count)
	return among(0, len(branches))()
}

// unfoldable passes v through a sequence, which ONNX Runtime never computes ahead. Version 1.24 replaces an If
// whose condition it knows by the chosen branch, and where graphs nest it can then lose a value or crash.
func (x *exporter) unfoldable(v *value) *value {
	held := x.emit("SequenceConstruct", []*value{v}, ops.Type{DType: v.DType, Stack: 1})[0]
	out := x.op("SequenceAt", held, scalar(tensor.Int64, 0))
	out.fixed = false
	return out
}
