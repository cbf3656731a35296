package ops

import "github.com/gradwire/gradwire/tensor"

// isHalf reports whether t is a tensor of float16 or bfloat16.
func isHalf(t Type) bool { return t.Stack == 0 && t.DType.IsHalf() }

// Single returns v cast to float32 if it is a tensor of float16 or bfloat16, and otherwise v itself.
func (v Value) Single() Value {
	if v.Err() != nil || !isHalf(v.Type()) {
		return v
	}
	return v.Cast(tensor.Float32)
}

// Single adds a copy of the node that takes and gives float32 where this one has float16 or bfloat16, and so does not round its results.
// It returns the node itself if that has neither type, has bodies, or refuses float32.
func (n *Node) Single() *Node {
	if !n.call.IsNarrow() || len(n.bodies) > 0 {
		return n
	}
	spec, changed := n.Spec(), false
	for i, input := range n.inputs {
		if input.Wired() && isHalf(input.Type()) {
			spec.Inputs[i], changed = input.Single(), true
		}
	}
	for name, value := range spec.Attrs {
		if dtype, isType := value.(DType); isType && tensor.DType(dtype).IsHalf() {
			spec.Attrs[name], changed = DType(tensor.Float32), true
		}
	}
	if !changed {
		return n
	}
	if copied := n.graph.Add(spec); copied.err == nil {
		return copied
	}
	return n
}
