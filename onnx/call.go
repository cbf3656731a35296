package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// call is one use of an operator: what its converter sees. Its methods refuse
// the operator when something that they need is missing.
type call struct {
	*importer
	scope      *scope
	node       *proto.Node
	inputs     values
	attributes map[string]*proto.Attribute
	// narrow has the inputs in their own types while a converter is given wider ones.
	narrow values
	// givesLoose says that the ranks of its results are loose.
	givesLoose bool
}

// since reports whether the operator has the meaning of that opset or a later one.
func (c *call) since(opset int) bool { return c.scope.opset >= opset }

// optional gives the zero Value for an input that is left out.
func (c *call) optional(i int) ops.Value {
	if i < len(c.inputs) {
		return c.inputs[i]
	}
	return ops.Value{}
}

func (c *call) has(i int) bool { return c.optional(i).Wired() }

func (c *call) in(i int) ops.Value {
	if !c.has(i) {
		refuse("its input %d is missing", i)
	}
	return c.inputs[i]
}

// from returns the inputs from first on.
func (c *call) from(first int) (inputs values) {
	for i := first; i < len(c.inputs); i++ {
		inputs = append(inputs, c.in(i))
	}
	return inputs
}

// wants reports whether any output from first on is used.
func (c *call) wants(first int) bool {
	names := c.node.Outputs
	return slices.ContainsFunc(names[min(first, len(names)):], func(name string) bool { return name != "" })
}

func (c *call) attribute(name string) proto.Attribute {
	if a := c.attributes[name]; a != nil {
		return *a
	}
	return proto.Attribute{}
}

func (c *call) given(name string) bool { return c.attributes[name] != nil }

func (c *call) ints(name string) []int { return c.attribute(name).Ints }

func (c *call) int(name string, otherwise int) int { return firstOr(c.ints(name), otherwise) }

func (c *call) flag(name string) bool { return c.int(name, 0) != 0 }

func (c *call) float(name string, otherwise float32) float64 {
	return shortest(firstOr(c.attribute(name).Floats, otherwise))
}

func (c *call) text(name, otherwise string) string {
	return firstOr(c.attribute(name).Texts, otherwise)
}

func firstOr[T any](list []T, otherwise T) T {
	if len(list) == 0 {
		return otherwise
	}
	return list[0]
}

// choose returns the entry of table that a text attribute names.
func choose[T any](c *call, name, otherwise string, table map[string]T) T {
	entry, found := table[c.text(name, otherwise)]
	if !found {
		refuse("its %s %q is not supported", name, c.text(name, otherwise))
	}
	return entry
}

// axis returns the attribute "axis" of x, counted from the front.
func (c *call) axis(x ops.Value, otherwise int) int { return axisIn(c.int("axis", otherwise), rank(x)) }

func axisIn(axis, rank int) int {
	if axis < -rank || axis >= rank {
		refuse("axis %d is out of range: there are %d axes", axis, rank)
	}
	return (axis + rank) % rank
}

// list returns, as a vector of int64, what older opsets give as an attribute
// and newer ones as input i. It is the zero Value if neither is there.
func (c *call) list(name string, i int) ops.Value {
	switch {
	case c.given(name):
		return c.vector(c.ints(name)...)
	case !c.has(i):
		return ops.Value{}
	}
	list := as(c.in(i), tensor.Int64)
	if rank(list) != 1 {
		list = list.Reshape(-1)
	}
	return list
}

// number returns, as a scalar of like's type, a float attribute or else input i.
func (c *call) number(name string, i int, otherwise float32, like ops.Value) ops.Value {
	if c.has(i) {
		return scalar(as(c.in(i), dtype(like)))
	}
	if !c.given(name) && otherwise == 0 {
		return c.zero(like)
	}
	return like.Scalar(c.float(name, otherwise))
}

// zero returns a scalar of like's type that is 0, or the empty string.
func (c *call) zero(like ops.Value) ops.Value { return c.graph.Constant(tensor.Zeros(dtype(like))) }

func (c *call) dtypeOf(e proto.Element) tensor.DType {
	dtype, supported := e.DType()
	if !supported {
		refuse("%v elements are not supported", e)
	}
	return dtype
}

// load refuses a tensor that cannot be held, and ends the import if it cannot be read.
func (im *importer) load(t *proto.Tensor) *tensor.Tensor {
	data, err := t.Load(im.home)
	if errors.Is(err, proto.ErrUnsupported) {
		panic(refusal{err})
	} else if err != nil {
		panic(abort{fmt.Errorf("tensor %q: %w", t.Name, err)})
	}
	return data
}

func rank(v ops.Value) int { return checked(v).Type().Rank() }

func dtype(v ops.Value) tensor.DType { return checked(v).Type().DType }

func shape(v ops.Value) tensor.Shape { return checked(v).Type().Shape }

// as casts v unless it has that type already.
func as(v ops.Value, to tensor.DType) ops.Value {
	if dtype(v) == to {
		return v
	}
	return v.Cast(to)
}

// scalar drops the axes of a value with one element.
func scalar(v ops.Value) ops.Value {
	if rank(v) == 0 {
		return v
	}
	return v.Reshape()
}

// known returns the elements of a small integer value that is the same in every run, or nil.
func known(v ops.Value) []int {
	if checked(v).Type().Shape.Size() == 0 {
		return []int{}
	}
	return v.Node().Call().Outputs[v.Index()].Known
}

// fixed returns the value of a constant, or nil if v is anything else.
func fixed(v ops.Value) *tensor.Tensor {
	n := checked(v).Node()
	for n.Op() == "identity" {
		n = n.Inputs()[0].Node()
	}
	if n.Op() != "constant" {
		return nil
	}
	return n.Stored()
}

// span returns the numbers from first up to end.
func span(first, end int) []int { return geom.Count(end)[first:] }

// shortest returns the number that x is written as, so that 0.1 is not saved as 0.10000000149.
func shortest(x float32) float64 {
	written, _ := strconv.ParseFloat(strconv.FormatFloat(float64(x), 'g', -1, 32), 64)
	if math.Abs(written) > math.MaxFloat32 {
		return float64(x)
	}
	return written
}
