package proto

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gradwire/gradwire/internal/base/limits"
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
	// Encoded is the whole message.
	Encoded []byte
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
	d, m := &decoder{ctx: ctx}, &Model{Domains: map[string]int{}}
	d.message(data, readers{
		2:  text(&m.Producer),
		7:  func(f field) { m.Graph = d.graph(f.bytes) },
		8:  d.opset(&m.Opset, m.Domains),
		25: list(&m.Functions, d.function),
	})
	return m, d.err
}

func standard(domain string) string {
	if domain == "ai.onnx" {
		return ""
	}
	return domain
}

func (d *decoder) opset(into *int, others map[string]int) func(field) {
	return func(f field) {
		var domain string
		var version int
		if d.message(f.bytes, readers{1: text(&domain), 2: whole(&version)}); standard(domain) == "" {
			*into = version
		} else {
			others[domain] = version
		}
	}
}

func (d *decoder) graph(data []byte) *Graph {
	if d.depth++; d.depth > limits.ModelNesting {
		d.fail(fmt.Errorf("its graphs are nested more than %d deep, which is the limit", limits.ModelNesting))
	}
	g := &Graph{}
	d.countNodes(data, 1)
	d.message(data, readers{
		1: list(&g.Nodes, d.node), 5: list(&g.Initializers, d.tensor), 15: list(&g.Initializers, d.sparse),
		11: list(&g.Inputs, d.info), 12: list(&g.Outputs, d.info), 13: list(&g.Infos, d.info), 16: d.pair(&g.Metadata),
	})
	d.depth--
	return g
}

func (d *decoder) function(data []byte) *Function {
	f := &Function{}
	d.countNodes(data, 7)
	d.message(data, readers{
		1: text(&f.Name), 4: texts(&f.Inputs), 5: texts(&f.Outputs), 7: list(&f.Nodes, d.node),
		9: d.opset(&f.Opset, map[string]int{}), 10: text(&f.Domain), 11: list(&f.Defaults, d.attribute), 13: text(&f.Overload),
	})
	f.Domain = standard(f.Domain)
	return f
}

func (d *decoder) node(data []byte) *Node {
	n := &Node{}
	d.message(data, readers{
		1: texts(&n.Inputs), 2: texts(&n.Outputs), 3: text(&n.Name), 4: text(&n.Type),
		5: list(&n.Attributes, d.attribute), 7: text(&n.Domain), 8: text(&n.Overload), 9: d.pair(&n.Metadata),
	})
	n.Domain = standard(n.Domain)
	return n
}

func (d *decoder) attribute(data []byte) *Attribute {
	const floatKind, intKind, textKind = 1, 2, 3
	a, kind := &Attribute{Encoded: data}, 0
	floats := repeated(d, protowire.Fixed32Type, &a.Floats, 1, func(bits uint64) { a.Floats = append(a.Floats, float(bits)) })
	d.message(data, readers{
		1: text(&a.Name), 20: whole(&kind), 21: text(&a.Ref),
		2: floats, 7: floats, 3: d.ints(&a.Ints), 8: d.ints(&a.Ints), 4: texts(&a.Texts), 9: texts(&a.Texts),
		5: func(f field) { a.Tensor = d.tensor(f.bytes) },
		6: func(f field) { a.Graph = d.graph(f.bytes) },
	})
	// A writer may leave out a value that is zero.
	switch a.Single = kind >= floatKind && kind <= textKind; {
	case kind == floatKind && a.Floats == nil:
		a.Floats = []float32{0}
	case kind == intKind && a.Ints == nil:
		a.Ints = []int{0}
	case kind == textKind && a.Texts == nil:
		a.Texts = []string{""}
	}
	return a
}

func (d *decoder) info(data []byte) *Info {
	info := &Info{}
	shape := func(f field) {
		info.Shape = []Dim{}
		d.message(f.bytes, readers{1: list(&info.Shape, d.dim)})
	}
	tensorType := func(f field) { d.message(f.bytes, readers{1: whole(&info.Element), 2: shape}) }
	d.message(data, readers{1: text(&info.Name), 2: func(f field) { d.message(f.bytes, readers{1: tensorType}) }, 4: d.pair(&info.Metadata)})
	return info
}

func (d *decoder) dim(data []byte) Dim {
	dim := Dim{Size: -1}
	d.message(data, readers{1: whole(&dim.Size), 2: text(&dim.Name)})
	return dim
}
