package onnx

import (
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
)

// An If whose branches differ in rank gives a value whose rank is loose: it is
// settled only when the document is checked against data. Pointwise operators
// do not mind. Any other is built for the rank expected here, so its input is
// pinned to that, and data that chooses another is a problem and not a wrong result.

var otherPointwise = []string{"Identity", "Neg", "Not", "Reciprocal", "Where", "Cast", "Pow", "Clip", "Relu", "LeakyRelu", "Sigmoid", "Tanh", "Softplus", "Gelu"}

func (c *call) takesAnyRank() bool {
	operator := c.node.Type
	listed := unaryOps[operator]+binaryOps[operator]+variadicOps[operator]+comparisons[operator] != ""
	return c.since(7) && (listed || slices.Contains(otherPointwise, operator))
}

// settleRanks pins the operator's loose inputs, or passes the looseness on to its results.
func (c *call) settleRanks() {
	for i, v := range c.inputs {
		if c.loose[v] && c.takesAnyRank() {
			c.givesLoose = true
		} else {
			c.inputs[i] = c.pinned(v)
		}
	}
}

// pinned returns v through a node that checks only at the rank that v has here, if that is loose.
func (im *importer) pinned(v ops.Value) ops.Value {
	if !im.loose[v] {
		return v
	}
	same := v.Transpose(geom.Count(rank(v))...)
	if rank(v) == 0 {
		same = v.BroadcastLike(v.Scalar(0))
	}
	im.elements[same] = im.elements[v]
	return same
}

// foreseeable reports whether checking can tell a condition from shapes, constants and fed integers.
func foreseeable(condition ops.Value) bool {
	steps := ops.SortWithin(values{condition}, func(n *ops.Node) bool { return n.Op() != "shapeOf" })
	return !slices.ContainsFunc(steps, func(n *ops.Node) bool { return n.Call().Def.Eval == nil || dtype(n.Output(0)).IsFloat() })
}
