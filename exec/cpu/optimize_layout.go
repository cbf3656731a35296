package cpu

import (
	"slices"

	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// imageLayout rewrites a run of steps so that images keep their channels last from one
// convolution to the next. A value may have a twin: the same elements with axis 1 moved
// to the end. Each form is made from the other when a step first needs it.
type imageLayout struct {
	device *device
	done   []*flow.Step
	makers map[*flow.Value]*flow.Step
	twins  map[twinKey]*flow.Value
	// native values were computed as twins. owed holds the step behind each whose own form has not been made yet.
	native map[*flow.Value]bool
	owed   map[*flow.Value]*flow.Step
}

// twinKey has the rank to which a value is broadcast before its axis 1 is moved.
type twinKey struct {
	value *flow.Value
	rank  int
}

func newImageLayout(d *device, steps []*flow.Step) *imageLayout {
	return &imageLayout{
		device: d, makers: flow.Makers(steps), twins: map[twinKey]*flow.Value{},
		native: map[*flow.Value]bool{}, owed: map[*flow.Value]*flow.Step{},
	}
}

func lastShape(shape tensor.Shape, rank int) tensor.Shape {
	return geom.Permuted(geom.Pad(shape, rank), toLast(rank))
}

func newTwin(v *flow.Value) *flow.Value {
	return flow.NewValue(v.DType, lastShape(v.Shape, v.Rank())...)
}

func (y *imageLayout) emit(s *flow.Step) {
	for _, v := range s.Out {
		v.Fixed = s.Fixed()
	}
	y.done = append(y.done, s)
}

// keep emits a step as it is.
func (y *imageLayout) keep(s *flow.Step) {
	for _, v := range s.In {
		y.settle(v)
	}
	y.done = append(y.done, s)
}

// settle makes v in its own form, if that is still owed, and returns it.
func (y *imageLayout) settle(v *flow.Value) *flow.Value {
	if maker := y.owed[v]; maker != nil {
		delete(y.owed, v)
		y.reorder(v, y.twins[twinKey{v, v.Rank()}], toFirst(v.Rank()), serving(maker))
	}
	return v
}

// serving returns the parts of a step that only converts data for s.
func serving(s *flow.Step) []flow.Part { return []flow.Part{{Node: s.Parts[0].Node}} }

// twin returns the twin of v at the given rank, for the step s.
func (y *imageLayout) twin(v *flow.Value, rank int, s *flow.Step) *flow.Value {
	key := twinKey{v, rank}
	if v == nil || y.twins[key] != nil {
		return y.twins[key]
	}
	if v.Rank() == 0 {
		return v
	}
	full := y.settle(v)
	if v.Rank() < rank {
		full = flow.NewValue(v.DType, geom.Pad(v.Shape, rank)...)
		y.reshape(full, v, serving(s))
	}
	y.twins[key] = flow.NewValue(v.DType, lastShape(v.Shape, rank)...)
	y.reorder(y.twins[key], full, toLast(rank), serving(s))
	return y.twins[key]
}

// record notes that s has computed v as the given twin.
func (y *imageLayout) record(v, twin *flow.Value, s *flow.Step) {
	y.twins[twinKey{v, v.Rank()}], y.native[v], y.owed[v] = twin, true, s
	if v.Escapes {
		y.settle(v)
	}
}

func (y *imageLayout) reshape(to, from *flow.Value, parts []flow.Part) {
	call := judged("reshape", ops.Attrs{"shape": ops.Sizes(to.Shape...)}, from.Type)
	y.emit(&flow.Step{Call: call, In: ported(call, from), Out: []*flow.Value{to}, Parts: parts, View: true})
}

func (y *imageLayout) reorder(to, from *flow.Value, order []int, parts []flow.Part) {
	if !moves(from.Shape, order) {
		y.reshape(to, from, parts)
		return
	}
	if from.DType == tensor.Float32 && from.Shape[1] < fewChannels && slices.Equal(order, toLast(len(order))) {
		y.emit(&flow.Step{Recipe: y.device.interleaving(from.Shape), In: []*flow.Value{from}, Out: []*flow.Value{to}, Parts: parts})
		return
	}
	call := judged("transpose", ops.Attrs{"order": ops.Ints(order)}, from.Type)
	y.emit(&flow.Step{Call: call, In: []*flow.Value{from}, Out: []*flow.Value{to}, Parts: parts})
}

// ported fills a list of inputs up with the call's unwired ports.
func ported(call *ops.Call, in ...*flow.Value) []*flow.Value {
	return append(in, make([]*flow.Value, len(call.Inputs)-len(in))...)
}

// redo emits the op of s with other attributes and inputs, and returns its results.
func (y *imageLayout) redo(s *flow.Step, attrs ops.Attrs, in ...*flow.Value) *flow.Value {
	types := make([]ops.Type, len(in))
	for i, v := range in {
		types[i] = v.Type
	}
	call := judged(s.Op(), attrs, types...)
	out := flow.NewValue(call.Outputs[0].DType, call.Outputs[0].Shape...)
	y.emit(&flow.Step{Call: call, In: ported(call, in...), Out: []*flow.Value{out}, Parts: s.Parts})
	return out
}

// follow emits s for twins, if it reads a native value and can work on them. Otherwise it keeps s.
func (y *imageLayout) follow(s *flow.Step) {
	empty := func(v *flow.Value) bool { return v != nil && v.Shape.Size() == 0 }
	if s.Call == nil || len(s.Out) != 1 || slices.ContainsFunc(s.In, empty) || empty(s.Out[0]) {
		y.keep(s)
		return
	}
	if y.followShuffle(s) || y.followPointwise(s) || y.followConcat(s) || len(s.In) > 0 && y.native[s.In[0]] && !s.View && y.followAxes(s) {
		return
	}
	y.keep(s)
	// A model that moves its channels last for a few layers of its own makes a twin itself.
	if out := s.Out[0]; s.Op() == "transpose" && out.Rank() == 4 && !out.Fixed {
		if order, _ := geom.Order(s.Call, 4); slices.Equal(order, toFirst(4)) {
			y.twins[twinKey{out, 4}], y.native[out] = s.In[0], true
		}
	}
}

func (y *imageLayout) followPointwise(s *flow.Step) bool {
	out := s.Out[0]
	if !isPointwise(s) || !slices.ContainsFunc(s.In, func(v *flow.Value) bool { return y.native[v] && v.Shape.Equal(out.Shape) }) {
		return false
	}
	call, twin := *s.Call, newTwin(out)
	call.Inputs, call.Outputs = nil, []ops.Operand{twin.Operand}
	step := &flow.Step{Call: &call, Out: []*flow.Value{twin}, Parts: s.Parts}
	for _, v := range s.In {
		v = y.twin(v, out.Rank(), s)
		step.In, call.Inputs = append(step.In, v), append(call.Inputs, v.Operand)
	}
	y.emit(step)
	y.record(out, twin, s)
	return true
}

func (y *imageLayout) followConcat(s *flow.Step) bool {
	if s.Op() != "concat" || !slices.ContainsFunc(s.In, func(v *flow.Value) bool { return y.native[v] }) {
		return false
	}
	rank := s.Out[0].Rank()
	var twins []*flow.Value
	for _, v := range s.In {
		twins = append(twins, y.twin(v, rank, s))
	}
	axis, _ := geom.Axis(s.Call.Int("axis"), rank)
	y.record(s.Out[0], y.redo(s, ops.Attrs{"axis": ops.Int(toFirst(rank)[axis])}, twins...), s)
	return true
}

// followAxes renumbers the axes in the attributes of a step whose first input is native.
func (y *imageLayout) followAxes(s *flow.Step) bool {
	c, x, out := s.Call, s.In[0], s.Out[0]
	rank := x.Rank()
	twin, order, moved := y.twin(x, rank, s), toLast(rank), toFirst(rank)
	switch s.Op() {
	case "transpose":
		own, _ := geom.Order(c, rank)
		y.reorder(out, twin, geom.Permuted(moved, own), s.Parts)
	case "pad":
		attrs := ops.Attrs{}
		for _, side := range []string{"before", "after"} {
			if amounts := c.Ints(side); len(amounts) > 0 {
				attrs[side] = ops.Ints(geom.Permuted(amounts, order))
			}
		}
		y.record(out, y.redo(s, attrs, twin), s)
	case "slice":
		ranges, _ := geom.Slice(c, x.Shape)
		var start, stop, step ops.Ints
		for _, axis := range order {
			r := ranges[axis]
			start, stop, step = append(start, r.Start), append(stop, r.Start+(out.Shape[axis]-1)*r.Step+1), append(step, r.Step)
		}
		if slices.Min(step) < 0 {
			return false
		}
		y.record(out, y.redo(s, ops.Attrs{"start": start, "stop": stop, "step": step}, twin), s)
	case "gather":
		axis, _ := geom.Axis(c.Int("axis"), rank)
		if s.In[1].Rank() != 1 && (axis < 2 || out.Rank() < 3) {
			return false
		}
		y.record(out, y.redo(s, ops.Attrs{"axis": ops.Int(moved[axis])}, twin, y.settle(s.In[1])), s)
	case "sum", "mean", "maxElement", "minElement":
		axes, _ := geom.Axes(c.Ints("axes"), rank)
		return y.followReduction(s, axes, c.Bool("keepDims"))
	case "sumLike":
		return y.followSumLike(s)
	default:
		return false
	}
	return true
}

func (y *imageLayout) followReduction(s *flow.Step, axes []int, keepDims bool) bool {
	x, out := s.In[0], s.Out[0]
	inOrder := !moves(geom.Reduced(x.Shape, axes, true), toLast(x.Rank()))
	// A result of any other kind has its channels on axis 1 only if the batch stays before them.
	if len(axes) == 0 || !inOrder && !keepDims && slices.Contains(axes, 0) {
		return false
	}
	attrs := ops.Attrs{"axes": ops.Ints(geom.Permuted(toFirst(x.Rank()), axes)), "keepDims": ops.Bool(keepDims)}
	result := y.redo(s, attrs, y.twin(x, x.Rank(), s))
	if inOrder && !keepDims {
		y.reshape(out, result, serving(s))
	} else {
		y.record(out, result, s)
	}
	return true
}

// followSumLike is for the gradient of a bias, whose elements are in the same order either way.
func (y *imageLayout) followSumLike(s *flow.Step) bool {
	rank, out := s.In[0].Rank(), s.Out[0]
	if out.Rank() > rank || moves(geom.Pad(out.Shape, rank), toLast(rank)) {
		return false
	}
	twin, result := y.twin(s.In[0], rank, s), flow.NewValue(out.DType, lastShape(out.Shape, rank)...)
	call := judged("sumLike", nil, twin.Type, result.Type)
	y.emit(&flow.Step{Call: call, In: ported(call, twin), Out: []*flow.Value{result}, Parts: s.Parts})
	y.reshape(out, result, serving(s))
	return true
}
