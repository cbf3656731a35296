package cuda

import (
	"slices"

	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// origin says how to get a value's elements from earlier values, its bases, without making it.
type origin struct {
	// There is one base, or two that the pointwise op joins.
	bases []*flow.Value
	op    string
	// axes has the factors of each of the value's axes, innermost first. An axis has
	// several where a reshape joined some that are apart in a base, and none if its size is 1.
	axes   [][]axis
	starts []int
	// saves says that some step between the bases and the value writes memory.
	saves bool
	// spared lists the steps between that nothing else needs.
	spared []*flow.Step
}

// originIn starts from bases that broadcast to shape.
func originIn(shape tensor.Shape, bases ...*flow.Value) origin {
	o := origin{bases: bases, axes: make([][]axis, len(shape)), starts: make([]int, len(bases))}
	for i, size := range shape {
		if size == 1 {
			continue
		}
		only := axis{size: size}
		for _, base := range bases {
			only.strides = append(only.strides, geom.Dense(base.Shape).Stretched(shape).Strides[i])
		}
		o.axes[i] = []axis{only}
	}
	return o
}

// views sees each base under a shape with an axis for each factor.
func (o origin) views() []geom.View {
	views := make([]geom.View, len(o.bases))
	for i := range views {
		v := &views[i]
		v.Start = o.starts[i]
		for _, factors := range o.axes {
			w := walk{operands: len(o.bases), axes: factors}
			for k := w.rank(1) - 1; k >= 0; k-- {
				v.Shape, v.Strides = append(v.Shape, w.axis(k).size), append(v.Strides, w.axis(k).strides[i])
			}
		}
	}
	return views
}

// whole reports whether the views have the value's own shape.
func (o origin) whole() bool {
	return !slices.ContainsFunc(o.axes, func(factors []axis) bool { return len(factors) > 1 })
}

func (o origin) walk() walk {
	views := o.views()
	strides := make([][]int, len(views))
	for i, v := range views {
		strides[i] = v.Strides
	}
	return newWalk(views[0].Shape, strides...)
}

// coalesced reports whether neighbouring threads would read neighbouring elements, or the same.
func (o origin) coalesced() bool {
	return !slices.ContainsFunc(o.walk().axis(0).strides, func(stride int) bool { return stride != 0 && stride != 1 })
}

// reshaped fails where an axis would end partway through a factor.
func (o origin) reshaped(shape tensor.Shape) (origin, bool) {
	runs := o.walk().axes
	o.axes = make([][]axis, len(shape))
	for i, left := range slices.Backward(shape) {
		for left > 1 {
			run := runs[0]
			taken := min(left, run.size)
			if left%taken != 0 || run.size%taken != 0 {
				return o, false
			}
			o.axes[i], left = append(o.axes[i], axis{taken, run.strides}), left/taken
			if runs[0] = run.stepped(run.size/taken, taken); runs[0].size == 1 {
				runs = runs[1:]
			}
		}
	}
	return o, true
}

// stepped takes size elements of the axis, step apart.
func (a axis) stepped(size, step int) axis {
	out := axis{size: size}
	for _, stride := range a.strides {
		out.strides = append(out.strides, stride*step)
	}
	return out
}

func (o origin) permuted(order []int) origin {
	axes := o.axes
	o.axes = make([][]axis, len(order))
	for i, from := range order {
		o.axes[i] = axes[from]
	}
	return o
}

// advanced moves the start to a position along one axis.
func (o origin) advanced(along, position int) origin {
	o.starts = slices.Clone(o.starts)
	for i := range o.starts {
		o.starts[i] += walk{axes: o.axes[along]}.at(position, i)
	}
	return o
}

// sliced fails if it would cut an axis of several factors.
func (o origin) sliced(c *ops.Call) (origin, bool) {
	ranges, _ := geom.Slice(c, c.Inputs[0].Shape)
	o.axes = slices.Clone(o.axes)
	for i, part := range ranges {
		switch o = o.advanced(i, part.Start); {
		case part.Count == 1:
			o.axes[i] = nil
		case len(o.axes[i]) == 1:
			o.axes[i] = []axis{o.axes[i][0].stepped(part.Count, part.Step)}
		case part.Count != c.Inputs[0].Shape[i] || part.Step != 1:
			return o, false
		}
	}
	return o, true
}

// through returns the origin of the result of a step that only rearranges, given that of its input.
func (o origin) through(s *flow.Step) (_ origin, ok bool) {
	const mostSpared = 16 // keeps the work on a long run of such steps linear
	o.spared, o.saves = append(slices.Clip(o.spared), s), o.saves || !s.View
	switch rank := len(o.axes); {
	case len(o.spared) > mostSpared:
		return o, false
	case s.View:
		return o.reshaped(s.Out[0].Shape)
	case s.Op() == "transpose":
		order, _ := geom.Order(s.Call, rank)
		return o.permuted(order), true
	case s.Op() == "slice":
		return o.sliced(s.Call)
	default:
		along, _ := geom.Axis(s.Call.Int("axis"), rank)
		size := s.In[0].Shape[along]
		return o.advanced(along, (s.In[1].Known[0]+size)%size).permuted(slices.Delete(geom.Count(rank), along, along+1)), true
	}
}

// rearranges reports whether a step is one that an origin can be followed through.
func rearranges(s *flow.Step) bool {
	if s.Op() != "gather" {
		return s.View || s.Op() == "transpose" || s.Op() == "slice"
	}
	// A gather at a constant scalar is how exporters write x[i].
	index := s.In[1]
	if !index.Fixed || index.Rank() > 0 || index.Known == nil || s.In[0].Rank() == 0 {
		return false
	}
	_, size, _ := aroundAxis(s.Call, s.In[0].Shape)
	return index.Known[0] >= -size && index.Known[0] < size
}
