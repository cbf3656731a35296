package cpu

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	registerChecking("gather", gather)
	register("gatherGradient", byInput(floats(scatter[float32](0, clearOutput), scatter[float64](0, clearOutput))))
	register("indexAdd", byInput(floats(scatter[float32](2, copyInput), scatter[float64](2, copyInput))))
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
	if p.operand.DType == tensor.Uint64 {
		return int64(min(view[uint64](l.In[1])[i], math.MaxInt64))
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
			return fmt.Errorf("the index %d%s is out of range for an axis of size %d", given, atIndex(p.operand, i), p.size)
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
	return sequence(p.verify, d.parallelFor(p.outer*count, p.inner, func(l *exec.Launch, from, to int) {
		for i := from; i < to; i++ {
			copy(l.Out[0].Host[i*bytes:][:bytes], l.In[0].Host[(i/count*p.size+p.at(l, i%count))*bytes:])
		}
	}))
}

// scatter adds the entries of the given input to what start leaves in the output. It visits them sorted
// by position, so that each sum is made in float64 and in a fixed order, with no second copy of the result.
func scatter[T float](input int, start exec.Kernel) builder {
	return func(d *device, c *ops.Call) exec.Kernel {
		p := newPositions(c, c.Outputs[0].Shape)
		orders, rowSums := newScratch[int](d, 1, p.operand.Shape.Size()), newScratch[float64](d, 1, p.inner)
		return sequence(p.verify, start, func(l *exec.Launch) error {
			out, entries := view[T](l.Out[0]), view[T](l.In[input])
			order, sums := orders.of(0), rowSums.of(0)
			for i := range order {
				order[i] = i
			}
			slices.SortFunc(order, func(a, b int) int { return cmp.Or(p.at(l, a)-p.at(l, b), a-b) })
			for outer := range p.outer {
				for k, i := range order {
					vector.Accumulate(sums, entries[(outer*len(order)+i)*p.inner:][:p.inner])
					if position := p.at(l, i); k+1 == len(order) || p.at(l, order[k+1]) != position {
						row := out[(outer*p.size+position)*p.inner:][:p.inner]
						vector.Accumulate(sums, row)
						convert(row, sums)
						clear(sums)
					}
				}
			}
			return nil
		})
	}
}
