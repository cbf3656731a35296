package onnx

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
)

// The rank of a value is loose if it is settled only when the document is checked against data: after an If whose branches
// differ in rank, a Squeeze that names no axes, or a value whose shape the model does not record. Operators whose converters
// never look at a rank do not mind. Any other is built for the rank expected here, so its input is
// pinned to that, and data that chooses another is a problem and not a wrong result.

var anyRank = []string{
	"Identity", "Neg", "Not", "Reciprocal", "Where", "Cast", "Pow", "Clip", "Relu", "LeakyRelu", "Sigmoid", "Tanh", "Softplus", "Gelu",
	"MatMul", "Gather", "GatherElements", "Concat", "Transpose", "Expand", "Tile",
}

func (c *call) takesAnyRank() bool {
	operator := c.node.Type
	constant := func(i int) bool { return !c.has(i) || known(c.in(i)) != nil }
	switch {
	case operator == "Softmax", operator == "LogSoftmax":
		return c.since(13)
	case operator == "Unsqueeze", reductions[operator] != nil:
		return constant(1)
	case operator == "Slice":
		return constant(3) && (!c.has(4) || allAtLeast(c.in(4), 0))
	case operator == "Shape":
		// Sizes that are known here would be built into the operators that follow.
		return !shape(c.in(0)).Known()
	case operator == "Reshape":
		return c.flag("allowzero") || !mayHoldZero(c.list("shape", 1))
	}
	listed := unaryOps[operator]+binaryOps[operator]+variadicOps[operator]+comparisons[operator] != ""
	return c.since(7) && (listed || slices.Contains(anyRank, operator))
}

// settleRanks pins the operator's loose inputs, or passes the looseness on to its results.
func (c *call) settleRanks() {
	operator := c.node.Type
	c.givesLoose = false
	for i, v := range c.inputs {
		isShape := c.looseShapes[v] != nil
		switch {
		case operator == "Conv": // its op takes only one rank
		case isShape && operator == "Gather" && i == 0:
		case isShape && (operator == "ConstantOfShape" || i == 1 && (operator == "Reshape" || operator == "Expand")):
			c.givesLoose = true
		case c.loose[v] && c.takesAnyRank():
			c.givesLoose = c.givesLoose || operator != "Shape" && operator != "Reshape"
		default:
			c.inputs[i] = c.pinned(v)
		}
	}
}

// pinned returns v through a node that checks only at the rank expected here, if v's rank is loose or v is the shape of such a value.
func (im *importer) pinned(v ops.Value) ops.Value {
	var same ops.Value
	switch source := im.looseShapes[v]; {
	case source != nil:
		same = source.shapeOf(im.pinned(source.in(0)))
	case im.loose[v]:
		same = v.Op("checkRank", ops.Attrs{"rank": ops.Int(rank(v))})
	default:
		return v
	}
	im.guessed[same] = im.guessed[v]
	return same
}

// foreseeable reports whether checking can tell a condition from shapes, constants and fed integers.
func foreseeable(condition ops.Value) bool {
	steps := ops.SortWithin(values{condition}, func(n *ops.Node) bool { return n.Op() != "shapeOf" })
	return !slices.ContainsFunc(steps, func(n *ops.Node) bool { return n.Call().Def.Eval == nil || dtype(n.Output(0)).IsFloat() })
}
