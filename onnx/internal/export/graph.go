package export

import (
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/onnxpb"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// graph is an ONNX graph in the making: the model's own, a loop's body or a branch.
type graph struct {
	outer           *graph
	nodes           []*node
	inputs, outputs []declaration
	// records gives the types that no reader could infer.
	records      []declaration
	initializers []weight
	marks        []mark
	// literals has the Constant node for each literal that the graph has used.
	literals map[string]*value
}

// node is one use of an ONNX operator. An input that is left out is nil.
type node struct {
	operator, domain string
	inputs, outputs  []*value
	attributes       []attribute
	// entry is the node of the document that it is written for.
	entry *model.Entry
}

// value is an ONNX value. Its DType and Stack are always set. Its Shape and Known are set only
// if it stands for a value of the checked graph, and then hold for any size of the named dimensions.
type value struct {
	ops.Operand
	name   string
	shaped bool
	// from is the node that takes the value's attributes.
	from *node
	// temporary marks a step of a rule, which can still take a node's name.
	temporary bool
	// fixed marks a value that follows from constants and weights alone, which a runtime may compute as it loads.
	fixed bool
	// literal is set on a constant that gets a node only where it is used.
	literal *tensor.Tensor
}

// declaration gives a value's type. A size that is neither fixed nor named is negative.
type declaration struct {
	value   *value
	element proto.Element
	dims    ops.Dims
	// ranked is false if not even the number of dims is known.
	ranked bool
}

// mark says whether an initializer is a parameter or a buffer.
type mark struct {
	declaration
	kind string
}

// weight is a tensor with its name.
type weight struct {
	name string
	data *tensor.Tensor
}

// attribute is a node's attribute. One that holds a tensor or a graph is encoded with the model.
type attribute struct {
	message *onnxpb.AttributeProto
	tensor  *weight
	graph   *graph
}

func newAttr(name string, kind onnxpb.AttributeProto_AttributeType, value *onnxpb.AttributeProto) attribute {
	value.Name, value.Type = &name, &kind
	return attribute{message: value}
}

func floatAttr(name string, x float64) attribute {
	return newAttr(name, onnxpb.AttributeProto_FLOAT, &onnxpb.AttributeProto{F: new(float32(x))})
}

func intAttr(name string, n int) attribute {
	return newAttr(name, onnxpb.AttributeProto_INT, &onnxpb.AttributeProto{I: new(int64(n))})
}

func flagAttr(name string, set bool) attribute { return intAttr(name, oneIf(set)) }

func textAttr(name, text string) attribute {
	return newAttr(name, onnxpb.AttributeProto_STRING, &onnxpb.AttributeProto{S: []byte(text)})
}

func intsAttr(name string, list []int) attribute {
	return newAttr(name, onnxpb.AttributeProto_INTS, &onnxpb.AttributeProto{Ints: each(list, toInt64)})
}

func tensorAttr(name string, w weight) attribute {
	return attribute{message: &onnxpb.AttributeProto{Name: &name, Type: onnxpb.AttributeProto_TENSOR.Enum()}, tensor: &w}
}

func graphAttr(name string, g *graph) attribute {
	return attribute{message: &onnxpb.AttributeProto{Name: &name, Type: onnxpb.AttributeProto_GRAPH.Enum()}, graph: g}
}

func typeAttr(name string, dtype tensor.DType) attribute {
	return intAttr(name, int(proto.ElementOf(dtype)))
}

// with gives attributes to the node that made v, and returns v.
func (v *value) with(attributes ...attribute) *value {
	v.from.attributes = append(v.from.attributes, attributes...)
	return v
}

// declared gives v's type with as much of its shape as is sure.
func (v *value) declared() declaration {
	return declaration{v, elementOf(v.Type), ops.Sizes(v.Shape...), v.shaped && v.Stack == 0}
}

// within reports whether g is outer or lies inside it.
func (g *graph) within(outer *graph) bool {
	for g != nil && g != outer {
		g = g.outer
	}
	return g != nil
}

func oneIf(set bool) int {
	if set {
		return 1
	}
	return 0
}
