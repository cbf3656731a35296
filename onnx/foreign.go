package onnx

import (
	"cmp"
	"encoding/json"
	"slices"

	protobuf "google.golang.org/protobuf/proto"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// foreign is an operator that stays in the document as it is. In the checked
// graph, a variable of the right type stands in for each of its outputs.
type foreign struct {
	op, domain string
	// version is that of the domain in the model.
	version     int
	inputs      values
	attrs       map[string]json.RawMessage
	outputNames []string
	// elements has the element type that the model records for each output, or nothing where it records none.
	elements []string
	// types is nil unless the model records that of every output.
	types []model.Type
}

// output is an output of a node as the document has it.
type output struct {
	node  *ops.Node
	index int
}

func (im *importer) source(v ops.Value) output {
	if source, lent := im.standIns[v]; lent {
		return source
	}
	return output{v.Node(), v.Index()}
}

func unknownSizes(rank int) tensor.Shape { return slices.Repeat(tensor.Shape{tensor.Unknown}, rank) }

func (im *importer) standIn(dtype tensor.DType, shape tensor.Shape) ops.Value {
	const neverSized = "\x00"
	dims := ops.Sizes(shape...)
	for axis, size := range shape {
		if size < 0 {
			dims[axis] = ops.Dim{Name: neverSized}
		}
	}
	return im.graph.Add(ops.Spec{Op: "variable", Attrs: ops.Attrs{"dtype": ops.DType(dtype), "shape": dims}, FromDocument: true}).Output(0)
}

// keep leaves the operator unconverted.
func (c *call) keep(reason error) {
	c.solidify(nil)
	c.kept++
	c.note("%s stays unconverted and cannot run: %v", c.title(), reason)
	f := &foreign{op: c.node.Type, domain: c.node.Domain, inputs: c.inputs, attrs: map[string]json.RawMessage{}}
	if f.version = c.domains[f.domain]; f.domain == "" {
		f.version = c.scope.opset
	}
	if _, err := ops.Lookup(f.op); err == nil || f.op == "" {
		f.op = cmp.Or(f.domain, "ai.onnx") + "." + f.op // it must not be taken for one of ours
	}
	for name, a := range c.attributes {
		f.attrs[name] = attributeJSON(a)
	}
	l := &label{operator: c.node.Type, foreign: f}
	l.group, _ = c.place()
	f.outputNames = make([]string, max(len(c.node.Outputs), 1))
	copy(f.outputNames, c.node.Outputs)
	f.elements = make([]string, len(f.outputNames))
	var head *ops.Node
	guessed := false
	for i, name := range f.outputNames {
		info := cmp.Or(c.scope.infos[name], &proto.Info{})
		v := c.recordedType(info)
		if head == nil {
			head, c.labels[v.Node()] = v.Node(), l
		} else {
			c.standIns[v] = output{head, i}
		}
		c.record(c.scope, name, v)
		f.outputNames[i], f.types = c.scope.frame.id(name), append(f.types, c.savedType(v, info))
		if info.Element != proto.Undefined {
			f.elements[i] = info.Element.String()
		}
		guessed = guessed || name != "" && c.guessed[v]
	}
	if guessed {
		f.types = nil
		c.note("the model records no type for the result of %s, so the nodes after it assume one", c.title())
	}
	if l.name = cmp.Or(f.outputNames[0], f.op); len(f.outputNames) == 1 {
		f.outputNames = nil
	}
}

// savedType returns a stand-in's type, with the names of the dimensions that the model's inputs give a size.
func (c *call) savedType(v ops.Value, info *proto.Info) model.Type {
	dims := ops.Sizes(shape(v)...)
	for axis, dim := range info.Shape[:min(len(info.Shape), len(dims))] {
		if _, sized := c.dims[dim.Name]; sized && dim.Size < 0 {
			dims[axis] = ops.Dim{Name: dim.Name}
		}
	}
	return model.Type{DType: dtype(v), Shape: dims}
}

// recordedType returns a stand-in with the type that the model records. Where
// there is none, the first input's element type and rank are the guess.
func (c *call) recordedType(info *proto.Info) ops.Value {
	like := c.optional(0).Type()
	dtype, typed := info.Element.DType()
	if !typed {
		dtype = like.DType
	}
	sizes := make(tensor.Shape, len(info.Shape))
	for axis, dim := range info.Shape {
		sizes[axis] = max(dim.Size, tensor.Unknown)
	}
	shaped := info.Shape != nil && sizes.Validate() == nil
	if !shaped {
		sizes = unknownSizes(like.Rank())
	}
	v := c.standIn(dtype, sizes)
	c.guessed[v], c.loose[v] = !typed || !shaped, !shaped
	return v
}

// attributeJSON writes numbers and text as themselves, and anything else as its AttributeProto in base64.
func attributeJSON(a *proto.Attribute) json.RawMessage {
	var entries []json.RawMessage
	for _, n := range a.Ints {
		entries = append(entries, notation.AppendTensor(nil, tensor.Scalar(int64(n)), nil))
	}
	for _, x := range a.Floats {
		written := notation.AppendTensor(nil, tensor.Scalar(x), nil)
		if !slices.ContainsFunc(written, func(digit byte) bool { return digit == '.' || digit == 'e' || digit == '"' }) {
			written = append(written, ".0"...) // keeps it apart from a whole number
		}
		entries = append(entries, written)
	}
	for _, text := range a.Texts {
		entries = append(entries, notation.Quote(text))
	}
	var written []byte
	switch {
	case len(entries) == 0:
		encoded, _ := protobuf.Marshal(a.Message)
		written, _ = json.Marshal(map[string][]byte{"proto": encoded})
	case a.Single:
		written = entries[0]
	default:
		written, _ = json.Marshal(entries)
	}
	return written
}
