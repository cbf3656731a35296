package proto

import (
	"context"
	"slices"

	"github.com/gradwire/gradwire/internal/base/limits"
	"github.com/gradwire/gradwire/onnx/internal/onnxpb"
)

// Model is a ModelProto.
type Model struct {
	Producer string
	Graph    *Graph
	// Opset is the version of the standard operators, or 0 if the model names none.
	Opset int
	// Domains has the version of each other set of operators.
	Domains   map[string]int
	Functions []*Function
}

// Graph is a GraphProto.
type Graph struct {
	Nodes                  []*Node
	Initializers           []*Tensor
	Inputs, Outputs, Infos []*Info
	Metadata               map[string]string
}

// Function is a FunctionProto.
type Function struct {
	Domain, Name, Overload string
	Inputs, Outputs        []string
	Defaults               []*Attribute
	Nodes                  []*Node
	Opset                  int
}

// Node is a NodeProto. Domain is empty for a standard operator.
type Node struct {
	Name, Type, Domain, Overload string
	Inputs, Outputs              []string
	Attributes                   []*Attribute
	Metadata                     map[string]string
}

// Attribute is an AttributeProto. A single number or text is a list of one.
type Attribute struct {
	Name string
	// Ref names the attribute of the enclosing function's call that this one stands for.
	Ref    string
	Single bool
	Ints   []int
	Floats []float32
	Texts  []string
	Tensor *Tensor
	Graph  *Graph
	// Message has also what the other fields cannot hold.
	Message *onnxpb.AttributeProto
}

// Info is a ValueInfoProto. Element is Undefined for anything but a tensor.
type Info struct {
	Name    string
	Element Element
	// Shape is nil if even the rank is not given.
	Shape    []Dim
	Metadata map[string]string
}

// In an initializer's Info, PyTorch records under KindKey what it was in the module.
const (
	KindKey       = "pkg.torch.export.graph_signature.InputSpec.kind"
	ParameterKind = "PARAMETER"
	BufferKind    = "BUFFER"
)

// Dim is one axis of a declared shape. Its Size is negative if it is named or unknown.
type Dim struct {
	Size int
	Name string
}

// ReadModel reads a ModelProto.
func ReadModel(ctx context.Context, data []byte) (*Model, error) {
	message := new(onnxpb.ModelProto)
	if err := unmarshal(ctx, data, message.ProtoReflect(), 0); err != nil {
		return nil, err
	}
	r, m := new(reader), &Model{Producer: message.GetProducerName()}
	m.Opset, m.Domains = opsets(message.OpsetImport)
	m.Graph, m.Functions = r.graph(message.Graph), each(message.Functions, r.function)
	return m, r.err
}

// reader holds a model to the limits on nodes and nesting.
type reader struct {
	depth, nodes int
	err          error
}

func each[From, To any](list []From, convert func(From) To) []To {
	converted := slices.Grow([]To(nil), len(list))
	for _, entry := range list {
		converted = append(converted, convert(entry))
	}
	return converted
}

func toInt(n int64) int { return int(n) }

func pairs(entries []*onnxpb.StringStringEntryProto) (byKey map[string]string) {
	for i, entry := range entries {
		if i == 0 {
			byKey = map[string]string{}
		}
		byKey[entry.GetKey()] = entry.GetValue()
	}
	return byKey
}

func standard(domain string) string {
	if domain == "ai.onnx" {
		return ""
	}
	return domain
}

func opsets(imports []*onnxpb.OperatorSetIdProto) (opset int, others map[string]int) {
	others = map[string]int{}
	for _, set := range imports {
		others[standard(set.GetDomain())] = int(set.GetVersion())
	}
	opset = others[""]
	delete(others, "")
	return opset, others
}

func (r *reader) graph(g *onnxpb.GraphProto) *Graph {
	if g == nil {
		return nil
	}
	defer func() { r.depth-- }()
	if r.depth++; r.depth > limits.ModelNesting {
		r.err = errNesting
		return nil
	}
	return &Graph{
		Nodes: each(g.Node, r.node), Initializers: append(each(g.Initializer, tensorOf), each(g.SparseInitializer, sparseOf)...),
		Inputs: each(g.Input, infoOf), Outputs: each(g.Output, infoOf), Infos: each(g.ValueInfo, infoOf), Metadata: pairs(g.MetadataProps),
	}
}

func (r *reader) function(f *onnxpb.FunctionProto) *Function {
	opset, _ := opsets(f.OpsetImport)
	return &Function{
		Domain: standard(f.GetDomain()), Name: f.GetName(), Overload: f.GetOverload(), Inputs: f.Input, Outputs: f.Output,
		Defaults: each(f.AttributeProto, r.attribute), Nodes: each(f.Node, r.node), Opset: opset,
	}
}

func (r *reader) node(n *onnxpb.NodeProto) *Node {
	if r.nodes++; r.nodes > limits.Nodes {
		r.err = limits.ErrNodes
	}
	return &Node{
		Name: n.GetName(), Type: n.GetOpType(), Domain: standard(n.GetDomain()), Overload: n.GetOverload(),
		Inputs: n.Input, Outputs: n.Output, Attributes: each(n.Attribute, r.attribute), Metadata: pairs(n.MetadataProps),
	}
}

func (r *reader) attribute(message *onnxpb.AttributeProto) *Attribute {
	a := &Attribute{
		Name: message.GetName(), Ref: message.GetRefAttrName(), Tensor: tensorOf(message.T), Graph: r.graph(message.G), Message: message,
		Ints: each(message.Ints, toInt), Floats: message.Floats,
		Texts: each(message.Strings, func(text []byte) string { return string(text) }),
	}
	// A writer may leave out the type, or a value that is zero.
	switch kind := message.GetType(); {
	case message.F != nil || kind == onnxpb.AttributeProto_FLOAT && a.Floats == nil:
		a.Floats, a.Single = []float32{message.GetF()}, true
	case message.I != nil || kind == onnxpb.AttributeProto_INT && a.Ints == nil:
		a.Ints, a.Single = []int{int(message.GetI())}, true
	case message.S != nil || kind == onnxpb.AttributeProto_STRING && a.Texts == nil:
		a.Texts, a.Single = []string{string(message.S)}, true
	}
	return a
}

func infoOf(message *onnxpb.ValueInfoProto) *Info {
	declared := message.Type.GetTensorType()
	info := &Info{Name: message.GetName(), Element: Element(declared.GetElemType()), Metadata: pairs(message.MetadataProps)}
	if declared.GetShape() != nil {
		info.Shape = append([]Dim{}, each(declared.Shape.Dim, dimOf)...)
	}
	return info
}

func dimOf(dim *onnxpb.TensorShapeProto_Dimension) Dim {
	if size, sized := dim.Value.(*onnxpb.TensorShapeProto_Dimension_DimValue); sized {
		return Dim{Size: int(size.DimValue)}
	}
	return Dim{Size: -1, Name: dim.GetDimParam()}
}
