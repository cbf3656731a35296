package export

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// resultTypes lists the operators whose result does not have the element type of their first input.
var resultTypes = map[string]tensor.DType{
	"Less": tensor.Bool, "LessOrEqual": tensor.Bool, "Greater": tensor.Bool, "GreaterOrEqual": tensor.Bool,
	"Equal": tensor.Bool, "IsNaN": tensor.Bool, "IsInf": tensor.Bool,
	"Shape": tensor.Int64, "ArgMax": tensor.Int64, "ArgMin": tensor.Int64, "SequenceLength": tensor.Int64,
}

// float32Only lists the operators that ONNX Runtime cannot run in float64.
var float32Only = []string{
	"Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "AveragePool", "Conv", "ConvTranspose", "Cosh", "Erf", "Sinh",
}

// op adds an operator with one output, unless its result can be folded.
func (x *exporter) op(operator string, inputs ...*value) *value {
	if folded := fold(operator, inputs); folded != nil {
		return folded
	}
	dtype, listed := resultTypes[operator]
	switch {
	case operator == "Where":
		dtype = inputs[1].DType
	case !listed:
		dtype = inputs[0].DType
	}
	if dtype == tensor.Float64 && slices.Contains(float32Only, operator) {
		return x.inFloat32(operator, inputs)
	}
	if inputs[len(inputs)-1].DType == tensor.Uint64 || inputs[0].DType == tensor.Uint64 {
		if result := x.inInt64(operator, inputs); result != nil {
			return result
		}
	}
	return x.emit(operator, inputs, ops.Type{DType: dtype})[0]
}

func (x *exporter) inFloat32(operator string, inputs []*value) *value {
	x.noteHere("computed in float32, as ONNX Runtime has no float64 form")
	narrow := x.op(operator, each(inputs, func(v *value) *value { return x.cast(v, tensor.Float32) })...)
	wide := x.cast(narrow, tensor.Float64)
	wide.from = narrow.from
	return wide
}

// emit adds an operator whose outputs have the given element types.
func (x *exporter) emit(operator string, inputs []*value, results ...ops.Type) []*value {
	n := &node{operator: operator, entry: x.entry, inputs: each(inputs, x.placed)}
	fixed := operator != "Loop" && !slices.ContainsFunc(n.inputs, func(v *value) bool { return v != nil && !v.fixed })
	for _, t := range results {
		v := x.newValue(operator, t)
		v.from, v.temporary, v.fixed = n, true, fixed
		n.outputs = append(n.outputs, v)
	}
	x.graph.nodes = append(x.graph.nodes, n)
	return slices.Clone(n.outputs)
}

// newValue names a value after the node being exported and the part that it plays there.
func (x *exporter) newValue(part string, t ops.Type) *value {
	v := &value{name: x.names.free(x.entry.Node.ID + "." + part)}
	v.DType, v.Stack = t.DType, t.Stack
	return v
}

// placed returns v, or for a literal its node in the current graph.
func (x *exporter) placed(v *value) *value {
	if v == nil || v.literal == nil {
		return v
	}
	key := fmt.Sprint(v.DType, v.literal.Shape(), string(v.literal.Bytes()))
	if x.graph.literals[key] == nil {
		x.graph.literals[key] = x.constant(weight{data: v.literal})
	}
	return x.graph.literals[key]
}

func (x *exporter) constant(w weight) *value {
	return x.emit("Constant", nil, ops.Type{DType: w.data.DType()})[0].with(tensorAttr("value", w))
}

func literal(t *tensor.Tensor) *value {
	return &value{Operand: ops.OperandOf(t), shaped: true, fixed: true, literal: t}
}

// scalar returns a number that dtype can hold as a literal.
func scalar(dtype tensor.DType, number float64) *value {
	if dtype == tensor.String {
		return literal(tensor.Zeros(dtype)) // the only number that is asked for
	}
	return literal(tensor.Must(tensor.Scalar(number).Convert(dtype)))
}

// scalar returns a literal of v's element type.
func (v *value) scalar(number float64) *value { return scalar(v.DType, number) }

// numeric returns v, or a bool as 0 or 1, for the operators that take no bools.
func (x *exporter) numeric(v *value) *value {
	if v.DType == tensor.Bool {
		return x.cast(v, tensor.Int32)
	}
	return v
}

func (x *exporter) identity(v *value) *value {
	out := x.emit("Identity", []*value{v}, v.Type)[0]
	out.Operand, out.shaped = v.Operand, v.shaped
	return out
}

// subgraph builds a loop's body or a branch, whose outputs are what build returns.
func (x *exporter) subgraph(build func(*graph) []*value) *graph {
	g := &graph{outer: x.graph, literals: map[string]*value{}}
	x.graph = g
	for _, v := range build(g) {
		// A graph's output must be its own, and no other output.
		g.outputs = append(g.outputs, x.identity(v).declared())
	}
	x.graph = g.outer
	return g
}

// choose adds an If.
func (x *exporter) choose(condition *value, then, otherwise func() []*value) []*value {
	branch := func(build func() []*value) *graph { return x.subgraph(func(*graph) []*value { return build() }) }
	yes, no := branch(then), branch(otherwise)
	results := x.emit("If", []*value{condition}, each(yes.outputs, func(d declaration) ops.Type { return d.value.Type })...)
	results[0].with(graphAttr("then_branch", yes), graphAttr("else_branch", no))
	return results
}

// loop adds a Loop, which ends after count passes, if that is not nil, or after one that says not to go on.
func (x *exporter) loop(count *value, start []*value, pass func(iteration *value, carries []*value) (goOn *value, next []*value)) []*value {
	body := x.subgraph(func(g *graph) []*value {
		input := func(part string, like *value) *value {
			v := x.newValue(part, like.Type)
			v.Shape, v.shaped = like.Shape, like.shaped
			g.inputs = append(g.inputs, v.declared())
			return v
		}
		iteration := input("iteration", scalar(tensor.Int64, 0))
		input("condition", scalar(tensor.Bool, 0))
		goOn, next := pass(iteration, each(start, func(v *value) *value { return input("carry", v) }))
		return append([]*value{goOn}, next...)
	})
	inputs := append([]*value{count, scalar(tensor.Bool, 1)}, start...)
	results := x.emit("Loop", inputs, each(start, func(v *value) ops.Type { return v.Type })...)
	results[0].with(graphAttr("body", body))
	return results
}

// below returns int64 positions unchanged, but fails the run if one is not from 0 up to the scalar
// count. ONNX has no operator that asserts, and Gather checks its indices.
func (x *exporter) below(positions, count *value) *value {
	negative := x.op("Less", positions, positions.scalar(0))
	return x.op("Gather", x.upTo(count), x.op("Where", negative, count, positions))
}

// upTo returns the int64 numbers from 0 up to a scalar.
func (x *exporter) upTo(count *value) *value {
	return x.op("Range", count.scalar(0), count, count.scalar(1))
}

func each[From, To any](list []From, convert func(From) To) []To {
	out := make([]To, len(list))
	for i, entry := range list {
		out[i] = convert(entry)
	}
	return out
}
