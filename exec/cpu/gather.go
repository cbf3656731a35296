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
	registerChecking("gather", gather)
	register("gatherGradient", byInput(scatter[float32], scatter[float64]))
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
