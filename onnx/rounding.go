package onnx

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// An operator rounds or wraps once, at its outputs, however many nodes it becomes. Converters need not mind that:
// one whose nodes would round on the way is run again on inputs that are cast to the wider type.

// ownTypes has the operators that choose for themselves what they compute in, or whose bodies do.
var ownTypes = map[string]bool{"If": true, "Loop": true, "Scan": true}

// defineTyped is define for operators that belong in ownTypes.
func defineTyped(table map[string]func(c *call) ops.Value) {
	define(table)
	for operator := range table {
		ownTypes[operator] = true
	}
}

func isNarrow(v ops.Value) bool {
	t := v.Type().DType
	return t.HasArithmetic() && t.Wide() != t
}

func widened(v ops.Value) ops.Value { return as(v, dtype(v).Wide()) }

func (c *call) roundingOnce(convert converter) values {
	if ownTypes[c.node.Type] || !slices.ContainsFunc(c.inputs, isNarrow) {
		return convert(c)
	}
	undo := c.checkpoint()
	direct, err := c.attempt(convert)
	if err == nil && !c.roundsOnTheWay(direct) {
		return direct
	}
	undo()
	wide := *c
	wide.inputs, wide.narrow = slices.Clone(c.inputs), c.inputs
	for i, v := range c.inputs {
		if isNarrow(v) {
			wide.inputs[i] = widened(v)
		}
	}
	// An attribute may be too large for the narrow type alone. But inputs whose types disagree must not come to agree.
	if err != nil && typeCount(wide.inputs) < typeCount(c.inputs) {
		panic(refusal{err})
	}
	outputs := slices.Clone(convert(&wide))
	for i, name := range c.node.Outputs[:min(len(outputs), len(c.node.Outputs))] {
		switch {
		case name == "":
		case err == nil:
			outputs[i] = as(outputs[i], dtype(direct[i]))
		case dtype(outputs[i]) == dtype(wide.in(0)):
			outputs[i] = as(outputs[i], dtype(c.in(0)))
		}
	}
	c.givesLoose = wide.givesLoose
	return outputs
}

func typeCount(list values) int {
	types := map[tensor.DType]bool{}
	for _, v := range list {
		if v.Wired() {
			types[dtype(v)] = true
		}
	}
	return len(types)
}

// roundsOnTheWay reports whether a node of the operator computes with a narrow value that another of its nodes has rounded or wrapped.
func (c *call) roundsOnTheWay(outputs values) bool {
	var used values
	for i, name := range c.node.Outputs {
		if name != "" {
			used = append(used, outputs[i])
		}
	}
	rounded := map[*ops.Node]bool{}
	for _, n := range ops.SortWithin(used, func(n *ops.Node) bool {
		return c.labels[n] == nil && !slices.Contains(c.inputs, n.Output(0))
	}) {
		reads := slices.ContainsFunc(n.Operands(), func(v ops.Value) bool { return rounded[v.Node()] && isNarrow(v) })
		switch {
		case n.Is(ops.Moves | ops.Reshape | ops.Identity):
			rounded[n] = reads
		case reads:
			return true
		default:
			// An integer constant that does not fit its type is an error, and so is never wrapped.
			rounded[n] = !n.Is(ops.Source) || dtype(n.Output(0)).IsFloat()
		}
	}
	return false
}

// lookUp gathers rows of input i before they are widened, so that a large table is never cast whole.
func (c *call) lookUp(i int, rows ops.Value) ops.Value {
	table := c.in(i)
	if c.narrow != nil {
		table = c.narrow[i]
	}
	return as(table.Gather(rows, 0), dtype(c.in(i)))
}
