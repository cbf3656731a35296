package export

import (
	"slices"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// The model's boundary is its inputs, weights and outputs.

func init() {
	register(map[string]func(*call) *value{"variable": stored, "constant": stored})
}

// inputAxis is where a named dimension gets its size.
type inputAxis struct {
	input *value
	axis  int
}

func hasName(d ops.Dim) bool { return d.Name != "" }

// isInput reports whether n is a variable that must be fed, or one whose value is only a sample
// for its named dimensions. One number that fills a shape is no sample.
func (x *exporter) isInput(n *ops.Node) bool {
	return n.Op() == "variable" && !x.isStandIn(n) &&
		(n.Stored() == nil || len(n.Stored().Shape()) > 0 && slices.ContainsFunc(n.Call().Dims("shape"), hasName))
}

// declareInputs declares every input in the document's order, whether or not an output needs it.
func (x *exporter) declareInputs() {
	for _, mustBeFed := range []bool{true, false} {
		for _, e := range x.checked.Entries {
			if x.entry = e; x.isInput(e.Op) && (e.Op.Stored() == nil) == mustBeFed {
				x.declareInput(e.Op)
			}
		}
	}
}

func (x *exporter) declareInput(n *ops.Node) {
	v, dims := n.Output(0), n.Call().Dims("shape")
	if !n.Call().Has("shape") {
		dims = ops.Sizes(v.Type().Shape...)
	}
	x.checkType(x.entry, v.Type().DType)
	input := &value{name: x.reserved[v], shaped: true}
	input.Operand = ops.Operand{Type: ops.Type{DType: v.Type().DType, Shape: dims.Resolve(nil)}, Wired: true}
	for axis, dim := range dims {
		if _, found := x.dimensions[dim.Name]; hasName(dim) && !found {
			x.dimensions[dim.Name] = inputAxis{input, axis}
		}
	}
	x.graph.inputs = append(x.graph.inputs, declaration{input, elementOf(input.Type), dims, true})
	if n.Stored() != nil {
		x.graph.initializers = append(x.graph.initializers, weight{input.name, n.Stored()})
	}
	x.values[v] = input
}

// stored writes a variable as an initializer, and a constant as a Constant.
func stored(c *call) *value {
	data, shape := c.node.Stored(), c.types.of[c.node.Output(0)].Shape
	name, named := c.reserved[c.node.Output(0)]
	isWeight := named && c.node.Op() == "variable"
	if data == nil {
		return c.refuse("its expansion has an input of its own")[0]
	}
	if len(data.Shape()) == 0 && len(shape) > 0 {
		if !isWeight || !shape.Known() {
			return c.cast(c.op("Expand", c.takenBy("broadcast", literal(data)), c.shapeAttr()), data.DType())
		}
		data = filled(data, shape)
	}
	held := &value{Operand: ops.OperandOf(data), fixed: true}
	if isWeight {
		c.checkType(c.entry, data.DType())
		top := c.model.graph
		top.initializers = append(top.initializers, weight{name, data})
		if kind := c.kindOf(data); kind != "" {
			top.marks = append(top.marks, mark{
				declaration{&value{name: name}, elementOf(held.Type), ops.Sizes(data.Shape()...), true}, kind,
			})
		}
	} else {
		held = c.constant(weight{data: data})
	}
	if named {
		held.name, held.temporary = name, false
	}
	return held
}

// kindOf returns PyTorch's mark for a variable that an import would mistake: it trains the floats that have axes, and no others.
func (c *call) kindOf(data *tensor.Tensor) string {
	isParameter, hasAxes := c.node.Call().Bool("trainable") || c.checked.EntryOf(c.node).Node.Frozen, len(data.Shape()) > 0
	switch {
	case !ops.Floats.Has(ops.Type{DType: data.DType()}) || isParameter == hasAxes:
		return ""
	case isParameter:
		return proto.ParameterKind
	}
	return proto.BufferKind
}

func filled(element *tensor.Tensor, shape tensor.Shape) *tensor.Tensor {
	t := tensor.Zeros(element.DType(), shape...)
	for part := range slices.Chunk(t.Bytes(), t.DType().Size()) {
		copy(part, element.Bytes())
	}
	return t
}

func (x *exporter) declareOutputs(roots []ops.Value, trials []*typing) {
	for i, target := range x.checked.Outputs() {
		x.entry = target.Entry
		out := x.values[roots[i]]
		if e := target.Entry; x.guessed[e.Node] && recordedElement(e.Node, target.Output) == proto.Undefined && !isZipMap(out.from) {
			x.refusals.add(e, "an output must declare its type, and importing kept none for it: it may be no tensor")
		}
		if out.name != target.Name && !out.temporary {
			out = x.identity(out)
		}
		out.name, out.temporary = target.Name, false
		x.graph.outputs = append(x.graph.outputs,
			declaration{out, x.declaredElement(roots[i]), x.outputDims(roots[i], trials), out.Stack == 0})
		x.graph.records = slices.DeleteFunc(x.graph.records, func(d declaration) bool { return d.value == out })
	}
}
