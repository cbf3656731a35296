package ops

import (
	"slices"

	"github.com/gradwire/gradwire/tensor"
)

// Expand builds the node's op, which must have a Def.Expand, from other ops in a
// graph of its own. The returned inputs stand for the node's inputs.
func (n *Node) Expand() (inputs, outputs []Value) {
	_, inputs = n.standIns()
	return inputs, n.call.Def.Expand(&n.call, inputs)
}

func (n *Node) standIns() (*Graph, []Value) {
	g := NewGraph()
	g.forward = n
	inputs := make([]Value, len(n.inputs))
	for i, input := range n.call.Inputs {
		if input.Wired {
			inputs[i] = g.Input("", input.DType, input.Shape...)
		}
		for range input.Stack {
			inputs[i] = inputs[i].EmptyStack()
		}
	}
	return g, inputs
}

// IsNarrow reports whether any tensor that the call takes or gives has a type that is computed in a wider one.
func (c *Call) IsNarrow() bool {
	narrow := func(o Operand) bool { return o.Wired && o.Stack == 0 && o.DType.Wide() != o.DType }
	return slices.ContainsFunc(c.Inputs, narrow) || slices.ContainsFunc(c.Outputs, narrow)
}

// ComputesNarrow reports whether the call reads a narrow type at a port that does not accept AnyElements, such as that of its indices.
func (c *Call) ComputesNarrow() bool {
	for i, input := range c.Inputs {
		if port, _ := c.Def.Port(i); input.DType != input.DType.Wide() && port.Accepts != AnyElements && !port.TypeOnly {
			return true
		}
	}
	return false
}

// Widen is Expand for a node whose call IsNarrow. It builds the same op in the wider types, and rounds or wraps each result once.
// An op that Moves has only its other inputs widened if any of those is narrow, so that a few indices cost no copy of a whole table.
func (n *Node) Widen() (inputs, outputs []Value) {
	g, inputs := n.standIns()
	spec := Spec{Op: n.Op(), Attrs: n.Attrs(), Inputs: slices.Clone(inputs), FromDocument: true}
	spareMoved := n.Is(Moves) && n.call.ComputesNarrow()
	for i, input := range inputs {
		if port, _ := n.call.Def.Port(i); input.Wired() && input.Type().Stack == 0 && (!spareMoved || port.Accepts != AnyElements) {
			spec.Inputs[i] = input.As(input.Type().DType.Wide())
		}
	}
	for name, value := range spec.Attrs {
		if dtype, isType := value.(DType); isType {
			spec.Attrs[name] = DType(tensor.DType(dtype).Wide())
		}
	}
	wide := g.Add(spec)
	for i, output := range n.call.Outputs {
		v := wide.Output(i)
		if n.Op() == "uniform" {
			// It keeps only the bits that the type holds, so that nothing rounds up to 1.
			steps := 2 / output.DType.Epsilon()
			v = v.MulScalar(steps).Floor().DivScalar(steps)
		}
		outputs = append(outputs, v.As(output.DType))
	}
	return inputs, outputs
}

// As casts v unless it is missing or already has the type.
func (v Value) As(dtype tensor.DType) Value {
	if v.Err() != nil || v.Type().DType == dtype {
		return v
	}
	return v.Cast(dtype)
}
