package ops

import (
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
)

// These evaluators follow shapes, and the small tables that exporters make of them.

// evalMoved gives the elements of an op that only moves those of its first input.
// from says where along which axis of the input a position along one of the result is.
func evalMoved(c *Call, from func(axis, position int) (inputAxis, inputPosition int)) []int {
	x, shape := c.Inputs[0], c.Outputs[0].Shape
	if x.Known == nil {
		return nil
	}
	out, strides := make([]int, shape.Size()), x.Shape.Strides()
	for i := range out {
		offset := 0
		for axis, position := range shape.Index(i) {
			axis, position = from(axis, position)
			offset += position * strides[axis]
		}
		out[i] = x.Known[offset]
	}
	return out
}

func evalSlice(c *Call) []int {
	ranges, _ := geom.Slice(c, c.Inputs[0].Shape)
	return evalMoved(c, func(axis, position int) (int, int) { return axis, ranges[axis].Start + position*ranges[axis].Step })
}

func evalTranspose(c *Call) []int {
	order, _ := geom.Order(c, c.Inputs[0].Rank())
	return evalMoved(c, func(axis, position int) (int, int) { return order[axis], position })
}

// evalPointwise applies op to the elements of the first count inputs, which are vectors or scalars.
func evalPointwise(c *Call, count int, op func(elements []int) int) []int {
	if c.Outputs[0].Rank() > 1 || slices.ContainsFunc(c.Inputs[:count], func(input Operand) bool { return input.Known == nil }) {
		return nil
	}
	out, elements := make([]int, c.Outputs[0].Shape.Size()), make([]int, count)
	for i := range out {
		for k, input := range c.Inputs[:count] {
			elements[k] = input.Known[i%len(input.Known)]
		}
		out[i] = op(elements)
	}
	return out
}

func evalBroadcast(c *Call) []int { return evalPointwise(c, 1, func(x []int) int { return x[0] }) }

func evalWhere(c *Call) []int {
	return evalPointwise(c, 3, func(x []int) int {
		if x[0] != 0 {
			return x[1]
		}
		return x[2]
	})
}

func evalConcat(c *Call) []int {
	out := []int{}
	for _, part := range c.Inputs {
		if part.Known == nil || part.Rank() != 1 {
			return nil
		}
		out = append(out, part.Known...)
	}
	return out
}

func evalGather(c *Call) []int {
	x, indices := c.Inputs[0].Known, c.Inputs[1].Known
	if x == nil || indices == nil || c.Inputs[0].Rank() != 1 {
		return nil
	}
	out := make([]int, len(indices))
	for i, index := range indices {
		if index < -len(x) || index >= len(x) {
			return nil // an error only if the node runs
		}
		out[i] = x[(index+len(x))%len(x)]
	}
	return out
}
