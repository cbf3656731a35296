package cpu

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register("transpose", func(d *device, c *ops.Call) exec.Kernel {
		order, _ := geom.Order(c, c.Inputs[0].Rank())
		strides, permuted := c.Inputs[0].Shape.Strides(), make([]int, len(order))
		for axis, from := range order {
			permuted[axis] = strides[from]
		}
		return d.fill(c, c.Outputs[0].Shape, permuted)
	})
	for _, op := range []string{"broadcast", "broadcastLike"} {
		register(op, func(d *device, c *ops.Call) exec.Kernel {
			return d.fill(c, c.Outputs[0].Shape, stretched(c.Inputs[0].Shape, c.Outputs[0].Rank()))
		})
	}
	register("repeat", func(d *device, c *ops.Call) exec.Kernel {
		var strides []int
		for _, stride := range stretched(c.Inputs[0].Shape, c.Outputs[0].Rank()) {
			strides = append(strides, 0, stride)
		}
		return d.fill(c, tiled(c, c.Inputs[0].Shape), strides)
	})
	register("slice", func(d *device, c *ops.Call) exec.Kernel {
		part := c.Outputs[0].Shape
		return d.copy(c.Outputs[0].DType, part, whole(0, part), sliced(c, c.Inputs[0].Shape))
	})
	register("sliceGradient", func(d *device, c *ops.Call) exec.Kernel {
		part := c.Inputs[0].Shape
		return then(clearOutput, d.copy(c.Outputs[0].DType, part, sliced(c, c.Outputs[0].Shape), whole(0, part)))
	})
	register("pad", pad)
	register("concat", func(d *device, c *ops.Call) exec.Kernel {
		return eachPart(c, c.Outputs[0].Shape, c.Inputs, func(shape tensor.Shape, joined, part region) exec.Kernel {
			return d.copy(c.Outputs[0].DType, shape, joined, part)
		})
	})
	register("splitLike", func(d *device, c *ops.Call) exec.Kernel {
		return eachPart(c, c.Inputs[0].Shape, c.Outputs, func(shape tensor.Shape, joined, part region) exec.Kernel {
			return d.copy(c.Outputs[0].DType, shape, part, joined)
		})
	})
	registerChecking("gather", gather)
	register("gatherGradient", byInput(scatter[float32], scatter[float64]))
}

// region is a strided view of one of a launch's buffers.
type region struct {
	buffer, start int
	strides       []int
}

func whole(buffer int, shape tensor.Shape) region { return region{buffer, 0, shape.Strides()} }

func sliced(c *ops.Call, shape tensor.Shape) region {
	ranges, _ := geom.Slice(c, shape)
	r := whole(0, shape)
	for axis, part := range ranges {
		r.start += part.Start * r.strides[axis]
		r.strides[axis] *= part.Step
	}
	return r
}

// fill writes the whole output, seen as shape, from the input read with the given strides.
func (d *device) fill(c *ops.Call, shape tensor.Shape, strides []int) exec.Kernel {
	return d.copy(c.Outputs[0].DType, shape, whole(0, shape), region{strides: strides})
}

func pad(d *device, c *ops.Call) exec.Kernel {
	in, out := c.Inputs[0].Shape, c.Outputs[0].Shape
	to, from, shared := whole(0, out), whole(0, in), slices.Clone(in)
	for axis := range in {
		before := 0
		if amounts := c.Ints("before"); len(amounts) > 0 {
			before = min(max(amounts[axis], -in[axis]), out[axis])
		}
		to.start += max(before, 0) * to.strides[axis]
		from.start += max(-before, 0) * from.strides[axis]
		shared[axis] = min(in[axis]-max(-before, 0), out[axis]-max(before, 0))
	}
	return then(clearOutput, d.copy(c.Outputs[0].DType, shared, to, from))
}

// eachPart builds a copy for each of the parts that lie along "axis" of one joined tensor.
func eachPart(c *ops.Call, shape tensor.Shape, parts []ops.Operand, build func(shape tensor.Shape, joined, part region) exec.Kernel) exec.Kernel {
	axis, _ := geom.Axis(c.Int("axis"), len(shape))
	joined := whole(0, shape)
	var copies []exec.Kernel
	for i, part := range parts {
		copies = append(copies, build(part.Shape, joined, whole(i, part.Shape)))
		joined.start += part.Shape[axis] * joined.strides[axis]
	}
	return then(copies...)
}

// positions reads a launch's second input as positions along an axis.
type positions struct {
	operand            ops.Operand
	outer, size, inner int
}

func newPositions(c *ops.Call, source tensor.Shape) positions {
	axis, _ := geom.Axis(c.Int("axis"), len(source))
	outer, size, inner := geom.Around(source, axis)
	return positions{c.Inputs[1], outer, size, inner}
}

func (p positions) given(l *exec.Launch, i int) int64 {
	if p.operand.DType == tensor.Int32 {
		return int64(view[int32](l.In[1])[i])
	}
	return view[int64](l.In[1])[i]
}

func (p positions) at(l *exec.Launch, i int) int {
	position := int(p.given(l, i))
	if position < 0 {
		return position + p.size
	}
	return position
}

func (p positions) verify(l *exec.Launch) error {
	for i := range p.operand.Shape.Size() {
		if given := p.given(l, i); given < -int64(p.size) || given >= int64(p.size) {
			return fmt.Errorf("the index %d%s is out of range for an axis of size %d", given, place(p.operand, i), p.size)
		}
	}
	return nil
}

func gather(d *device, c *ops.Call) exec.Kernel {
	p := newPositions(c, c.Inputs[0].Shape)
	if c.Outputs[0].Shape.Size() == 0 {
		return p.verify
	}
	count, bytes := p.operand.Shape.Size(), p.inner*c.Inputs[0].DType.Size()
	return then(p.verify, d.over(p.outer*count, p.inner, func(l *exec.Launch, from, to int) {
		for i := from; i < to; i++ {
			copy(l.Out[0].Host[i*bytes:][:bytes], l.In[0].Host[(i/count*p.size+p.at(l, i%count))*bytes:])
		}
	}))
}

// scatter visits the entries sorted by position, so that each sum is made in
// float64 and in a fixed order, with no second copy of the result.
func scatter[T float](d *device, c *ops.Call) exec.Kernel {
	p := newPositions(c, c.Outputs[0].Shape)
	orders, rowSums := newScratch[int](d, 1, p.operand.Shape.Size()), newScratch[float64](d, 1, p.inner)
	return then(p.verify, clearOutput, func(l *exec.Launch) error {
		out, entries := view[T](l.Out[0]), view[T](l.In[0])
		order, sums := orders.of(0), rowSums.of(0)
		for i := range order {
			order[i] = i
		}
		slices.SortFunc(order, func(a, b int) int {
			if apart := p.at(l, a) - p.at(l, b); apart != 0 {
				return apart
			}
			return a - b
		})
		for outer := range p.outer {
			for k, i := range order {
				for j, v := range entries[(outer*len(order)+i)*p.inner:][:p.inner] {
					sums[j] += float64(v)
				}
				if position := p.at(l, i); k+1 == len(order) || p.at(l, order[k+1]) != position {
					convert(out[(outer*p.size+position)*p.inner:], sums)
					clear(sums)
				}
			}
		}
		return nil
	})
}
