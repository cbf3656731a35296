package cpu

import (
	"slices"

	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// imageLayout rewrites a run of steps so that images keep their channels last from one
// convolution to the next. A value may also have a channels-last form, with axis 1 moved
// to the end. Each form is made from the other when a step first needs it.
type imageLayout struct {
	device     *device
	done       []*flow.Step
	producers  map[*flow.Value]*flow.Step
	transposed map[layoutKey]*flow.Value
	// madeLast values were computed with their channels last. pending has the producer of each whose own form has not been made yet.
	madeLast map[*flow.Value]bool
	pending  map[*flow.Value]*flow.Step
}

// layoutKey has the rank to which a value is broadcast before its axis 1 is moved.
type layoutKey struct {
	value *flow.Value
	rank  int
}

func newImageLayout(d *device, steps []*flow.Step) *imageLayout {
	return &imageLayout{
		device: d, producers: flow.Makers(steps), transposed: map[layoutKey]*flow.Value{},
		madeLast: map[*flow.Value]bool{}, pending: map[*flow.Value]*flow.Step{},
	}
}

func lastShape(shape tensor.Shape, rank int) tensor.Shape {
	return geom.Permuted(geom.Pad(shape, rank), toLast(rank))
}

func newChannelsLast(v *flow.Value) *flow.Value {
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
		y.materialize(v)
	}
	y.done = append(y.done, s)
}

// materialize makes v in its own form, if that is still pending, and returns it.
func (y *imageLayout) materialize(v *flow.Value) *flow.Value {
	if producer := y.pending[v]; producer != nil {
		delete(y.pending, v)
		y.reorder(v, y.transposed[layoutKey{v, v.Rank()}], toFirst(v.Rank()), serving(producer))
	}
	return v
}

// serving returns the parts of a step that only converts data for s.
func serving(s *flow.Step) []flow.Part { return []flow.Part{{Node: s.Parts[0].Node}} }

// channelsLast returns the channels-last form of v at the given rank, for the step s.
func (y *imageLayout) channelsLast(v *flow.Value, rank int, s *flow.Step) *flow.Value {
	key := layoutKey{v, rank}
	if v == nil || y.transposed[key] != nil {
		return y.transposed[key]
	}
	if v.Rank() == 0 {
		return v
	}
	full := y.materialize(v)
	if v.Rank() < rank {
		full = flow.NewValue(v.DType, geom.Pad(v.Shape, rank)...)
		y.reshape(full, v, serving(s))
	}
	y.transposed[key] = flow.NewValue(v.DType, lastShape(v.Shape, rank)...)
	y.reorder(y.transposed[key], full, toLast(rank), serving(s))
	return y.transposed[key]
}

// record notes that s has computed v in the given channels-last form.
func (y *imageLayout) record(v, last *flow.Value, s *flow.Step) {
	y.transposed[layoutKey{v, v.Rank()}], y.madeLast[v], y.pending[v] = last, true, s
	if v.Escapes {
		y.materialize(v)
	}
}

func (y *imageLayout) reshape(to, from *flow.Value, parts []flow.Part) {
	call := checkedCall("reshape", ops.Attrs{"shape": ops.Sizes(to.Shape...)}, from.Type)
	y.emit(&flow.Step{Call: call, In: padInputs(call, from), Out: []*flow.Value{to}, Parts: parts, View: true})
}

func (y *imageLayout) reorder(to, from *flow.Value, order []int, parts []flow.Part) {
	if !reorders(from.Shape, order) {
		y.reshape(to, from, parts)
		return
	}
	if from.DType == tensor.Float32 && from.Shape[1] < fewChannels && slices.Equal(order, toLast(len(order))) {
		y.emit(&flow.Step{Recipe: y.device.interleaving(from.Shape), In: []*flow.Value{from}, Out: []*flow.Value{to}, Parts: parts})
		return
	}
	call := checkedCall("transpose", ops.Attrs{"order": ops.Ints(order)}, from.Type)
	y.emit(&flow.Step{Call: call, In: []*flow.Value{from}, Out: []*flow.Value{to}, Parts: parts})
}

// padInputs fills a list of inputs up with the call's unwired ports.
func padInputs(call *ops.Call, in ...*flow.Value) []*flow.Value {
	return append(in, make([]*flow.Value, len(call.Inputs)-len(in))...)
}

// emitLike emits the op of s with other attributes and inputs, and returns its results.
func (y *imageLayout) emitLike(s *flow.Step, attrs ops.Attrs, in ...*flow.Value) *flow.Value {
	types := make([]ops.Type, len(in))
	for i, v := range in {
		types[i] = v.Type
	}
	call := checkedCall(s.Op(), attrs, types...)
	out := flow.NewValue(call.Outputs[0].DType, call.Outputs[0].Shape...)
	y.emit(&flow.Step{Call: call, In: padInputs(call, in...), Out: []*flow.Value{out}, Parts: s.Parts})
	return out
}

// propagate emits s with the channels last, if an input was computed that way and s can work on it. Otherwise it keeps s.
func (y *imageLayout) propagate(s *flow.Step) {
	empty := func(v *flow.Value) bool { return v != nil && v.Shape.Size() == 0 }
	if s.Call == nil || len(s.Out) != 1 || slices.ContainsFunc(s.In, empty) || empty(s.Out[0]) {
		y.keep(s)
		return
	}
	if y.propagateShuffle(s) || y.propagatePointwise(s) || y.propagateConcat(s) ||
		len(s.In) > 0 && y.madeLast[s.In[0]] && !s.View && y.propagateAxes(s) {
		return
	}
	y.keep(s)
	// A model that moves its channels last for a few layers of its own makes that form itself.
	if out := s.Out[0]; s.Op() == "transpose" && out.Rank() == 4 && !out.Fixed {
		if order, _ := geom.Order(s.Call, 4); slices.Equal(order, toFirst(4)) {
			y.transposed[layoutKey{out, 4}], y.madeLast[out] = s.In[0], true
		}
	}
}

func (y *imageLayout) propagatePointwise(s *flow.Step) bool {
	out := s.Out[0]
	if !isPointwise(s) || !slices.ContainsFunc(s.In, func(v *flow.Value) bool { return y.madeLast[v] && v.Shape.Equal(out.Shape) }) {
		return false
	}
	call, last := *s.Call, newChannelsLast(out)
	call.Inputs, call.Outputs = nil, []ops.Operand{last.Operand}
	step := &flow.Step{Call: &call, Out: []*flow.Value{last}, Parts: s.Parts}
	for _, v := range s.In {
		v = y.channelsLast(v, out.Rank(), s)
		step.In, call.Inputs = append(step.In, v), append(call.Inputs, v.Operand)
	}
	y.emit(step)
	y.record(out, last, s)
	return true
}

func (y *imageLayout) propagateConcat(s *flow.Step) bool {
	if s.Op() != "concat" || !slices.ContainsFunc(s.In, func(v *flow.Value) bool { return y.madeLast[v] }) {
		return false
	}
	rank := s.Out[0].Rank()
	var inputs []*flow.Value
	for _, v := range s.In {
		inputs = append(inputs, y.channelsLast(v, rank, s))
	}
	axis, _ := geom.Axis(s.Call.Int("axis"), rank)
	y.record(s.Out[0], y.emitLike(s, ops.Attrs{"axis": ops.Int(toFirst(rank)[axis])}, inputs...), s)
	return true
}

// propagateAxes renumbers the axes in the attributes of a step whose first input was computed with its channels last.
func (y *imageLayout) propagateAxes(s *flow.Step) bool {
	c, x, out := s.Call, s.In[0], s.Out[0]
	rank := x.Rank()
	last, order, moved := y.channelsLast(x, rank, s), toLast(rank), toFirst(rank)
	switch s.Op() {
	case "transpose":
		own, _ := geom.Order(c, rank)
		y.reorder(out, last, geom.Permuted(moved, own), s.Parts)
	case "pad":
		attrs := ops.Attrs{}
		for _, side := range []string{"before", "after"} {
			if amounts := c.Ints(side); len(amounts) > 0 {
				attrs[side] = ops.Ints(geom.Permuted(amounts, order))
			}
		}
		y.record(out, y.emitLike(s, attrs, last), s)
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
		y.record(out, y.emitLike(s, ops.Attrs{"start": start, "stop": stop, "step": step}, last), s)
	case "gather":
		axis, _ := geom.Axis(c.Int("axis"), rank)
		if s.In[1].Rank() != 1 && (axis < 2 || out.Rank() < 3) {
			return false
		}
		y.record(out, y.emitLike(s, ops.Attrs{"axis": ops.Int(moved[axis])}, last, y.materialize(s.In[1])), s)
	case "sum", "mean", "maxElement", "minElement":
		axes, _ := geom.Axes(c.Ints("axes"), rank)
		return y.propagateReduction(s, axes, c.Bool("keepDims"))
	case "sumLike":
		return y.propagateSumLike(s)
	default:
		return false
	}
	return true
}

func (y *imageLayout) propagateReduction(s *flow.Step, axes []int, keepDims bool) bool {
	x, out := s.In[0], s.Out[0]
	inOrder := !reorders(geom.Reduced(x.Shape, axes, true), toLast(x.Rank()))
	// A result of any other kind has its channels on axis 1 only if the batch stays before them.
	if len(axes) == 0 || !inOrder && !keepDims && slices.Contains(axes, 0) {
		return false
	}
	attrs := ops.Attrs{"axes": ops.Ints(geom.Permuted(toFirst(x.Rank()), axes)), "keepDims": ops.Bool(keepDims)}
	result := y.emitLike(s, attrs, y.channelsLast(x, x.Rank(), s))
	if inOrder && !keepDims {
		y.reshape(out, result, serving(s))
	} else {
		y.record(out, result, s)
	}
	return true
}

// propagateSumLike is for the gradient of a bias, whose elements are in the same order either way.
func (y *imageLayout) propagateSumLike(s *flow.Step) bool {
	rank, out := s.In[0].Rank(), s.Out[0]
	if out.Rank() > rank || reorders(geom.Pad(out.Shape, rank), toLast(rank)) {
		return false
	}
	last, result := y.channelsLast(s.In[0], rank, s), flow.NewValue(out.DType, lastShape(out.Shape, rank)...)
	call := checkedCall("sumLike", nil, last.Type, result.Type)
	y.emit(&flow.Step{Call: call, In: padInputs(call, last), Out: []*flow.Value{result}, Parts: s.Parts})
	y.reshape(out, result, serving(s))
	return true
}
