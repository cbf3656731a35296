package cpu

import (
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// layout says where in a buffer each element of a tensor lies.
type layout struct {
	shape   tensor.Shape
	start   int
	strides []int
}

func denseLayout(shape tensor.Shape) layout { return layout{shape, 0, shape.Strides()} }

// contiguous reports whether the elements lie one after another from start.
func (l layout) contiguous() bool {
	w := newWalk(l.shape, l.strides)
	return w.count == 1 || len(w.sizes) == 0 && w.step[0] == 1
}

func (l layout) broadcast(shape tensor.Shape) layout {
	strides := make([]int, len(shape))
	for axis := 1; axis <= min(len(shape), len(l.shape)); axis++ {
		if l.shape[len(l.shape)-axis] != 1 {
			strides[len(shape)-axis] = l.strides[len(l.shape)-axis]
		}
	}
	return layout{shape, l.start, strides}
}

// reshape fails if an axis of shape would run across a gap.
func (l layout) reshape(shape tensor.Shape) (layout, bool) {
	w, strides := newWalk(l.shape, l.strides), make([]int, len(shape))
	left, stride, next := w.length, w.step[0], 0
	for axis, size := range slices.Backward(shape) {
		if left == 1 && next < len(w.sizes) {
			left, stride, next = w.sizes[next], w.strides[next][0], next+1
		}
		if left%size != 0 {
			return l, false
		}
		strides[axis], left, stride = stride, left/size, stride*size
	}
	return layout{shape, l.start, strides}, true
}

// after returns the layout of a step's result, if the step only picks out and rearranges elements that have layout l.
func (l layout) after(s *flow.Step) (layout, bool) {
	c, next := s.Call, layout{s.Out[0].Shape, l.start, slices.Clone(l.strides)}
	switch op := s.Op(); {
	case s.View:
		return l.reshape(next.shape)
	case op == "broadcast" || op == "broadcastLike":
		return l.broadcast(next.shape), true
	case op == "transpose":
		order, _ := geom.Order(c, len(l.shape))
		for axis, from := range order {
			next.strides[axis] = l.strides[from]
		}
	case op == "slice":
		ranges, _ := geom.Slice(c, l.shape)
		for axis, part := range ranges {
			next.start += part.Start * l.strides[axis]
			next.strides[axis] *= part.Step
		}
	case op == "gather" && s.In[1].Fixed && len(s.In[1].Known) == 1:
		axis, _ := geom.Axis(c.Int("axis"), len(l.shape))
		index, size := s.In[1].Known[0], l.shape[axis]
		next.start += (index + size) % size * l.strides[axis]
		next.strides = slices.Replace(next.strides, axis, axis+1, make([]int, s.In[1].Rank())...)
		return next, -size <= index && index < size
	default:
		return l, false
	}
	return next, true
}

// placement is where a value's elements are to be found without running the steps that move them.
type placement struct {
	base *flow.Value
	layout
	// moves lists those steps, except for the ones that copy nothing.
	moves []*flow.Step
}

type placements map[*flow.Value]*placement

func inPlace(v *flow.Value) *placement { return &placement{base: v, layout: denseLayout(v.Shape)} }

func (p placements) of(v *flow.Value) *placement {
	if p[v] == nil {
		return inPlace(v)
	}
	return p[v]
}

// longestMove bounds the parts of a step, so that planning a long line of moves takes linear time.
const longestMove = 16

var moveOps = []string{"broadcast", "broadcastLike", "transpose", "slice", "gather"}

// foldMoves makes each line of transposes, slices, broadcasts and reshapes one copy, or none where the elements end up in order.
// Steps that can read any layout use the placements to do without even that copy.
func (d *device) foldMoves(steps []*flow.Step) placements {
	moved := placements{}
	for i, s := range steps {
		if !s.View && !slices.Contains(moveOps, s.Op()) || s.In[0] == nil || s.Out[0].Stack > 0 || s.Out[0].Shape.Size() == 0 || s.In[0].Shape.Size() == 0 {
			continue
		}
		from, out := moved.of(s.In[0]), s.Out[0]
		next, ok := from.after(s)
		if !ok || len(from.moves) == longestMove {
			from = inPlace(s.In[0])
			if next, ok = from.after(s); !ok {
				continue
			}
		}
		to := &placement{from.base, next, from.moves}
		if !s.View {
			to.moves = append(slices.Clip(from.moves), s)
		}
		moved[out] = to
		switch {
		case len(to.moves) == 0:
		case next.contiguous() && next.shape.Size() == to.base.Shape.Size():
			steps[i] = reshapeStep(to.base, out, to.moves)
		case len(from.moves) > 0 && !s.View:
			steps[i] = flow.Replace(d.recipe(s.Op(), func(d *device) exec.Kernel {
				return d.copy(out.DType, next.shape, whole(0, next.shape), region{0, next.start, next.strides})
			}), []*flow.Value{to.base}, s.Out, to.moves...)
		}
	}
	return moved
}

func reshapeStep(from, to *flow.Value, replaced []*flow.Step) *flow.Step {
	s := flow.Replace(nil, []*flow.Value{from}, []*flow.Value{to}, replaced...)
	reshape, _ := ops.Lookup("reshapeLike")
	s.Call, s.View = &ops.Call{Def: reshape, Inputs: []ops.Operand{from.Operand, to.Operand}, Outputs: []ops.Operand{to.Operand}}, true
	s.In, to.Fixed = append(s.In, nil), from.Fixed
	return s
}
