package ops

import "github.com/gradwire/gradwire/internal/geom"

// These evaluators follow vectors only, which is all that a shape is.

func evalSlice(c *Call) []int {
	x := c.Inputs[0]
	if x.Known == nil || x.Rank() != 1 {
		return nil
	}
	ranges, _ := geom.Slice(c, x.Shape)
	out := make([]int, ranges[0].Count)
	for i := range out {
		out[i] = x.Known[ranges[0].Start+i*ranges[0].Step]
	}
	return out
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
