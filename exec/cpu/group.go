package cpu

import (
	"iter"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/internal/reduction"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// groups splits a tensor into the sets of elements that differ only along some axes.
type groups struct {
	// starts finds each group's first element, and members the rest from there.
	starts, members *walk
}

func newGroups(shape tensor.Shape, axes []int) groups {
	var sizes [2]tensor.Shape
	var strides [2][]int
	for axis, stride := range shape.Strides() {
		side := fromBool[int32](slices.Contains(axes, axis))
		sizes[side], strides[side] = append(sizes[side], shape[axis]), append(strides[side], stride)
	}
	return groups{newWalk(sizes[0], strides[0]), newWalk(sizes[1], strides[1])}
}

// groupsOf groups the first input as the op and its attributes say.
func groupsOf(c *ops.Call) groups { return newGroups(reduction.Axes(c)) }

// from yields the offsets of the group that begins at start, in row-major order.
func (g groups) from(start int) iter.Seq[int] {
	return func(yield func(int) bool) {
		w := g.members
		for at := 0; at < w.count; at += w.length {
			offset := start + w.at(at)
			for range w.length {
				if !yield(offset) {
					return
				}
				offset += w.step[0]
			}
		}
	}
}

// each returns a kernel that calls body for every group.
func (g groups) each(d *device, body func(l *exec.Launch, group, start int)) exec.Kernel {
	return d.parallelFor(g.starts.count, g.members.count, func(l *exec.Launch, from, to int) {
		for group := from; group < to; group++ {
			body(l, group, g.starts.at(group))
		}
	})
}

// reduceKernel builds a kernel that gives one element for each group.
func reduceKernel[From, To element](reduce func(x []From, g groups, start int) To) builder {
	return func(d *device, c *ops.Call) exec.Kernel {
		g := groupsOf(c)
		return g.each(d, func(l *exec.Launch, group, start int) {
			view[To](l.Out[0])[group] = reduce(view[From](l.In[0]), g, start)
		})
	}
}
