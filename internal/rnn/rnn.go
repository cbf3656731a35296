// Package rnn builds the nodes of a recurrent layer. The layers make theirs with it, and ONNX export knows an unedited one by it.
package rnn

import "github.com/gradwire/gradwire/ops"

// cell is one step of a recurrent layer, with its gates in PyTorch's order.
type cell struct {
	gates, states int
	// step takes each gate's share from the input and from the last state, and returns the next states, of which the first is the result.
	step func(fromInput, fromState, states []ops.Value) []ops.Value
}

var cells = map[string]cell{
	"tanh": {1, 1, func(x, h, _ []ops.Value) []ops.Value { return []ops.Value{x[0].Add(h[0]).Tanh()} }},
	"gru": {3, 1, func(x, h, states []ops.Value) []ops.Value {
		reset, keep := x[0].Add(h[0]).Sigmoid(), x[1].Add(h[1]).Sigmoid()
		fresh := x[2].Add(reset.Mul(h[2])).Tanh()
		return []ops.Value{fresh.Add(keep.Mul(states[0].Sub(fresh)))}
	}},
	"lstm": {4, 2, func(x, h, states []ops.Value) []ops.Value {
		gate := func(i int) ops.Value { return x[i].Add(h[i]) }
		memory := gate(1).Sigmoid().Mul(states[1]).Add(gate(0).Sigmoid().Mul(gate(2).Tanh()))
		return []ops.Value{gate(3).Sigmoid().Mul(memory.Tanh()), memory}
	}},
}

// Gates returns how many gates a kind of cell has: "tanh", "gru" or "lstm".
func Gates(cell string) int { return cells[cell].gates }

// Layer describes a recurrent layer.
type Layer struct {
	Cell  string
	Units int
	// Sequence asks for every step's state, and not only the last.
	Sequence bool
	// These are [D,G], [G] and [Units,G], where G is Units for each gate.
	InputWeights, Bias, StateWeights ops.Value
}

// Build runs the layer over sequences [N,T,D]. It passes the parts that deserve a name through name.
func (l Layer) Build(x ops.Value, name func(part string, v ops.Value) ops.Value) ops.Value {
	c, units := cells[l.Cell], l.Units
	// The inputs of all steps go through their weights at once.
	driven := name("driven", x.MatMul(l.InputWeights).Add(l.Bias))
	gate := func(v ops.Value, i int) ops.Value {
		if c.gates == 1 {
			return v
		}
		return v.Op("slice", ops.Attrs{"axes": ops.Ints{-1}, "start": ops.Ints{i * units}, "stop": ops.Ints{(i + 1) * units}})
	}

	history := gate(driven, 0).ZerosLike()
	zeros, steps := name("start", history.Sum(1)), name("steps", x.ShapeOf().Slice([]int{1}, []int{2}, nil).Reshape())
	var start []ops.Value
	if l.Sequence {
		// The states so far, [0,N,units] at first. Checking must not take their count for fixed.
		none := zeros.ExpandDims(0).Op("slice", ops.Attrs{"axes": ops.Ints{0}, "stop": ops.Ints{0}}).ShapeOf().Conceal()
		start = append(start, zeros.Scalar(0).Op("broadcast", nil, none))
	}
	first := len(start)
	for range c.states {
		start = append(start, zeros)
	}
	result := x.Node().Graph().While(start, nil, func(step ops.Value, carries []ops.Value) (ops.Value, []ops.Value) {
		now, before := driven.Gather(step, 1), carries[first].MatMul(l.StateWeights)
		var fromInput, fromState []ops.Value
		for i := range c.gates {
			fromInput, fromState = append(fromInput, gate(now, i)), append(fromState, gate(before, i))
		}
		next := c.step(fromInput, fromState, carries[first:])
		if first > 0 {
			next = append([]ops.Value{carries[0].Op("appendRow", nil, next[0])}, next...)
		}
		return step.Lt(steps), next
	})[0]
	if first > 0 {
		return result.Transpose(1, 0, 2).ReshapeLike(history)
	}
	return result
}
