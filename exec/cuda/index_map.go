package cuda

import (
	"slices"

	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// indexMap says how to get a value's elements from earlier values, its bases, without making it.
type indexMap struct {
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

// indexMapOf starts from bases that broadcast to shape.
func indexMapOf(shape tensor.Shape, bases ...*flow.Value) indexMap {
	m := indexMap{bases: bases, axes: make([][]axis, len(shape)), starts: make([]int, len(bases))}
	for i, size := range shape {
		if size == 1 {
			continue
		}
		only := axis{size: size}
		for _, base := range bases {
			only.strides = append(only.strides, geom.Dense(base.Shape).Stretched(shape).Strides[i])
		}
		m.axes[i] = []axis{only}
	}
	return m
}

// views sees each base under a shape with an axis for each factor.
func (m indexMap) views() []geom.View {
	views := make([]geom.View, len(m.bases))
	for i := range views {
		v := &views[i]
		v.Start = m.starts[i]
		for _, factors := range m.axes {
			w := walk{operands: len(m.bases), axes: factors}
			for k := w.rank(1) - 1; k >= 0; k-- {
				v.Shape, v.Strides = append(v.Shape, w.axis(k).size), append(v.Strides, w.axis(k).strides[i])
			}
		}
	}
	return views
}

// whole reports whether the views have the value's own shape.
func (m indexMap) whole() bool {
	return !slices.ContainsFunc(m.axes, func(factors []axis) bool { return len(factors) > 1 })
}

func (m indexMap) walk() walk {
	views := m.views()
	strides := make([][]int, len(views))
	for i, v := range views {
		strides[i] = v.Strides
	}
	return newWalk(views[0].Shape, strides...)
}

// coalesced reports whether neighbouring threads would read neighbouring elements, or the same.
func (m indexMap) coalesced() bool {
	return !slices.ContainsFunc(m.walk().axis(0).strides, func(stride int) bool { return stride != 0 && stride != 1 })
}

// reshaped fails where an axis would end partway through a factor.
func (m indexMap) reshaped(shape tensor.Shape) (indexMap, bool) {
	runs := m.walk().axes
	m.axes = make([][]axis, len(shape))
	for i, left := range slices.Backward(shape) {
		for left > 1 {
			run := runs[0]
			taken := min(left, run.size)
			if left%taken != 0 || run.size%taken != 0 {
				return m, false
			}
			m.axes[i], left = append(m.axes[i], axis{taken, run.strides}), left/taken
			if runs[0] = run.stepped(run.size/taken, taken); runs[0].size == 1 {
				runs = runs[1:]
			}
		}
	}
	return m, true
}

// stepped takes size elements of the axis, step apart.
func (a axis) stepped(size, step int) axis {
	out := axis{size: size}
	for _, stride := range a.strides {
		out.strides = append(out.strides, stride*step)
	}
	return out
}

func (m indexMap) permuted(order []int) indexMap {
	axes := m.axes
	m.axes = make([][]axis, len(order))
	for i, from := range order {
		m.axes[i] = axes[from]
	}
	return m
}

// advanced moves the start to a position along one axis.
func (m indexMap) advanced(along, position int) indexMap {
	m.starts = slices.Clone(m.starts)
	for i := range m.starts {
		m.starts[i] += walk{axes: m.axes[along]}.at(position, i)
	}
	return m
}

// sliced fails if it would cut an axis of several factors.
func (m indexMap) sliced(c *ops.Call) (indexMap, bool) {
	ranges, _ := geom.Slice(c, c.Inputs[0].Shape)
	m.axes = slices.Clone(m.axes)
	for i, part := range ranges {
		switch m = m.advanced(i, part.Start); {
		case part.Count == 1:
			m.axes[i] = nil
		case len(m.axes[i]) == 1:
			m.axes[i] = []axis{m.axes[i][0].stepped(part.Count, part.Step)}
		case part.Count != c.Inputs[0].Shape[i] || part.Step != 1:
			return m, false
		}
	}
	return m, true
}

// through returns the index map of the result of a step that only rearranges, given that of its input.
func (m indexMap) through(s *flow.Step) (_ indexMap, ok bool) {
	const mostSpared = 16 // keeps the work on a long run of such steps linear
	m.spared, m.saves = append(slices.Clip(m.spared), s), m.saves || !s.View
	switch rank := len(m.axes); {
	case len(m.spared) > mostSpared:
		return m, false
	case s.View:
		return m.reshaped(s.Out[0].Shape)
	case s.Op() == "transpose":
		order, _ := geom.Order(s.Call, rank)
		return m.permuted(order), true
	case s.Op() == "slice":
		return m.sliced(s.Call)
	default:
		along, _ := geom.Axis(s.Call.Int("axis"), rank)
		size := s.In[0].Shape[along]
		return m.advanced(along, (s.In[1].Known[0]+size)%size).permuted(slices.Delete(geom.Count(rank), along, along+1)), true
	}
}

// rearranges reports whether a step is one that an index map can be followed through.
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
