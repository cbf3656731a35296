package cpu

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register("gatherElements", byOutputSize(gatherElements[uint8], gatherElements[uint16], gatherElements[int32], gatherElements[int64]))
	reducing := byInput(arithmetic(scatterElements[float32], scatterElements[float64], scatterElements[int32],
		scatterElements[int64], scatterElements[uint64], scatterElements[uint8]))
	moving := byOutputSize(scatterElements[uint8], scatterElements[uint16], scatterElements[int32], scatterElements[int64])
	registerChecking("scatterElements", func(d *device, c *ops.Call) exec.Kernel {
		if exec.OnlyMoves(c) {
			return moving(d, c)
		}
		return reducing(d, c)
	})
	register("argsort", byInput(arithmetic(argsort[float32], argsort[float64], argsort[int32], argsort[int64],
		argsort[uint64], argsort[uint8])))
	register("conceal", func(*device, *ops.Call) exec.Kernel { return copyInput })
	register("iota", func(d *device, c *ops.Call) exec.Kernel {
		return d.parallelFor(c.Outputs[0].Shape.Size(), 1, func(l *exec.Launch, from, to int) {
			out := view[int64](l.Out[0])
			for i := from; i < to; i++ {
				out[i] = int64(i)
			}
		})
	})
}

func copyInput(l *exec.Launch) error {
	if unsafe.SliceData(l.Out[0].Host) != unsafe.SliceData(l.In[0].Host) {
		copy(l.Out[0].Host, l.In[0].Host)
	}
	return nil
}

// ScattersInPlace lets the machine give scatterElements and indexAdd one buffer as their first input and their output.
func (*device) ScattersInPlace() {}

// elementOffsets finds the element of the first input that each entry of the second stands for.
type elementOffsets struct {
	positions
	// across moves through the first input along every axis but the indexed one.
	across *walk
}

func newElementOffsets(c *ops.Call) elementOffsets {
	x := c.Inputs[0].Shape
	axis, _ := geom.Axis(c.Int("axis"), len(x))
	strides := x.Strides()
	strides[axis] = 0
	return elementOffsets{newPositions(c, x), newWalk(c.Inputs[1].Shape, strides)}
}

func (p elementOffsets) each(l *exec.Launch, from, to int, visit func(entry, offset int)) {
	for from < to {
		where, n := p.across.run(from, to)
		for i := range n {
			visit(from+i, where[0]+i*p.across.step[0]+p.at(l, from+i)*p.inner)
		}
		from += n
	}
}

// gatherElements moves elements as bits of their size.
func gatherElements[Bits element](d *device, c *ops.Call) exec.Kernel {
	p := newElementOffsets(c)
	return sequence(p.verify, d.parallelFor(p.across.count, 4, func(l *exec.Launch, from, to int) {
		out, x := view[Bits](l.Out[0]), view[Bits](l.In[0])
		p.each(l, from, to, func(entry, offset int) { out[entry] = x[offset] })
	}))
}

// scatterElements uses one thread, so that updates to one place meet in a fixed order.
func scatterElements[T element](_ *device, c *ops.Call) exec.Kernel {
	reduction := c.Text("reduction")
	if reduction == "add" && c.Inputs[0].DType == tensor.Bool {
		reduction = "max"
	}
	combine := map[string]func(old, update T) T{
		"none": func(_, update T) T { return update },
		"add":  func(old, update T) T { return old + update },
		"mul":  func(old, update T) T { return old * update },
		"max":  func(old, update T) T { return max(old, update) },
		"min":  func(old, update T) T { return min(old, update) },
	}[reduction]
	p := newElementOffsets(c)
	return sequence(p.verify, copyInput, func(l *exec.Launch) error {
		out, updates := view[T](l.Out[0]), view[T](l.In[2])
		p.each(l, 0, p.across.count, func(entry, offset int) { out[offset] = combine(out[offset], updates[entry]) })
		return nil
	})
}

func argsort[T element](d *device, c *ops.Call) exec.Kernel {
	axis, _ := geom.Axis(c.Int("axis"), c.Inputs[0].Rank())
	outer, size, inner := geom.Around(c.Inputs[0].Shape, axis)
	direction := 1
	if c.Bool("descending") {
		direction = -1
	}
	orders := newScratch[int](d, outer*inner, size)
	return d.tasks(outer*inner, func(l *exec.Launch, worker, line int) {
		first := line/inner*size*inner + line%inner
		x, out, order := view[T](l.In[0])[first:], view[int64](l.Out[0])[first:], orders.of(worker)
		for i := range order {
			order[i] = i
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Or(direction*compareNaNLast(x[a*inner], x[b*inner]), a-b) })
		for i, position := range order {
			out[i*inner] = int64(position)
		}
	})
}

func compareNaNLast[T element](a, b T) int {
	if a < b || a > b {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(b, a) // equal, or cmp.Compare puts a NaN first
}
