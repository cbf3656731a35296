package cpu

import (
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// contiguous reports whether the elements lie one after another.
func contiguous(l geom.View) bool {
	w := newWalk(l.Shape, l.Strides)
	return w.count == 1 || len(w.sizes) == 0 && w.step[0] == 1
}

// reshaped fails if an axis of shape would run across a gap.
func reshaped(l geom.View, shape tensor.Shape) (geom.View, bool) {
	w, strides := newWalk(l.Shape, l.Strides), make([]int, len(shape))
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
	return geom.View{Shape: shape, Strides: strides, Start: l.Start}, true
}

// viewAfter finds a step's result, if the step only picks out and rearranges elements that lie as l says.
func viewAfter(l geom.View, s *flow.Step) (geom.View, bool) {
	switch op, c, shape := s.Op(), s.Call, s.Out[0].Shape; {
	case s.View:
		return reshaped(l, shape)
	case viewOps[op] != nil:
		return viewOps[op](c, l), true
	case op == "gather" && s.In[1].Fixed && len(s.In[1].Known) == 1:
		axis, _ := geom.Axis(c.Int("axis"), len(l.Shape))
		index, size := s.In[1].Known[0], l.Shape[axis]
		strides := slices.Concat(l.Strides[:axis], make([]int, s.In[1].Rank()), l.Strides[axis+1:])
		return geom.View{Shape: shape, Strides: strides, Start: l.Start + (index+size)%size*l.Strides[axis]}, -size <= index && index < size
	}
	return l, false
}

// placement is where a value's elements are to be found without running the steps that move them.
type placement struct {
	base *flow.Value
	geom.View
	// moves lists those steps, except for the ones that copy nothing.
	moves []*flow.Step
}

type placements map[*flow.Value]*placement

func inPlace(v *flow.Value) *placement { return &placement{base: v, View: geom.Dense(v.Shape)} }

func (p placements) of(v *flow.Value) *placement {
	if p[v] == nil {
		return inPlace(v)
	}
	return p[v]
}

// maxMoves bounds the parts of a step, so that planning a long line of moves takes linear time.
const maxMoves = 16

var moveOps = []string{"broadcast", "broadcastLike", "transpose", "slice", "gather"}

// follow records where the result of s is to be found, if s only moves elements. It also returns where its input is.
func (p placements) follow(s *flow.Step) (from, to *placement) {
	if !s.View && !slices.Contains(moveOps, s.Op()) || s.In[0] == nil ||
		s.Out[0].Stack > 0 || s.Out[0].Shape.Size() == 0 || s.In[0].Shape.Size() == 0 {
		return nil, nil
	}
	from = p.of(s.In[0])
	next, ok := viewAfter(from.View, s)
	if !ok || len(from.moves) >= maxMoves {
		from = inPlace(s.In[0])
		if next, ok = viewAfter(from.View, s); !ok {
			return nil, nil
		}
	}
	to = &placement{from.base, next, from.moves}
	if !s.View {
		to.moves = append(slices.Clip(from.moves), s)
	}
	p[s.Out[0]] = to
	return from, to
}

// findHalves gives placements that also look through casts from float16 and bfloat16 to float32, for products to read.
func findHalves(steps []*flow.Step) placements {
	found := placements{}
	for _, s := range steps {
		if s.Op() == "cast" && s.Out[0].DType == tensor.Float32 && vector.HalfOf(s.In[0].DType) != nil {
			from := found.of(s.In[0])
			found[s.Out[0]] = &placement{from.base, from.View, append(slices.Clip(from.moves), s)}
		} else {
			found.follow(s)
		}
	}
	return found
}

// foldMoves makes each line of transposes, slices, broadcasts and reshapes one copy, or none where the elements end up in order.
// Steps that can read any layout use the placements to do without even that copy.
func (d *device) foldMoves(steps []*flow.Step) placements {
	moved := placements{}
	for i, s := range steps {
		from, to := moved.follow(s)
		if to == nil {
			continue
		}
		out, next := s.Out[0], to.View
		switch {
		case len(to.moves) == 0:
		case contiguous(next) && next.Shape.Size() == to.base.Shape.Size():
			steps[i] = reshapeStep(to.base, out, to.moves)
		case len(from.moves) > 0 && !s.View:
			steps[i] = flow.Replace(d.recipe(s.Op(), func(d *device) exec.Kernel {
				return d.fill(out.DType, next)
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
