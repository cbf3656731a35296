package ops

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

// Attrs holds a node's attributes by name.
type Attrs map[string]Attr

// Attr is an attribute's value: an Int, Float, Bool, Text, Ints, Dims or DType.
type Attr interface{ kind() Kind }

// The types of attribute values.
type (
	// Int is a whole number.
	Int int
	// Float is any number.
	Float float64
	// Bool is true or false.
	Bool bool
	// Text is a string.
	Text string
	// Ints is a list of whole numbers.
	Ints []int
	// Dims is a shape whose sizes may have names.
	Dims []Dim
	// DType is an element type.
	DType tensor.DType
)

// Open is a bound of a slice that is left out, as None is in Python.
const Open = geom.Open

// Dim is one axis of a declared shape: a Size, or a Name that gets its size from the data.
type Dim struct {
	Size int
	Name string
}

// Sizes returns a shape with no names.
func Sizes(shape ...int) Dims {
	dims := make(Dims, len(shape))
	for axis, size := range shape {
		dims[axis].Size = size
	}
	return dims
}

// Resolve returns the shape under the given sizes. A name with no size is tensor.Unknown.
func (d Dims) Resolve(sizes map[string]int) tensor.Shape {
	shape := make(tensor.Shape, len(d))
	for axis, dim := range d {
		size, named := sizes[dim.Name]
		switch {
		case dim.Name == "":
			size = dim.Size
		case !named:
			size = tensor.Unknown
		}
		shape[axis] = size
	}
	return shape
}

// Bind checks that data of the given shape fits d, and records in sizes what
// each name turns out to be. A name already in sizes must keep its size.
func (d Dims) Bind(shape tensor.Shape, sizes map[string]int) error {
	mismatch := func() error { return fmt.Errorf("the data has shape %v, but the variable's shape is %v", shape, d) }
	if len(d) != len(shape) {
		return mismatch()
	}
	for axis, dim := range d {
		size, bound := sizes[dim.Name]
		switch {
		case dim.Name == "" && dim.Size != shape[axis]:
			return mismatch()
		case dim.Name != "" && bound && size != shape[axis]:
			return fmt.Errorf("%w, and other data has made %s %d", mismatch(), dim.Name, size)
		}
	}
	for axis, dim := range d {
		if size, bound := sizes[dim.Name]; bound && size != shape[axis] {
			return mismatch() // one name on two axes of different sizes
		}
		if dim.Name != "" {
			sizes[dim.Name] = shape[axis]
		}
	}
	return nil
}

// String writes the shape as "[batch,784]".
func (d Dims) String() string {
	sizes := make([]string, len(d))
	for axis, dim := range d {
		sizes[axis] = cmp.Or(dim.Name, strconv.Itoa(dim.Size))
	}
	return "[" + strings.Join(sizes, ",") + "]"
}

// clone returns a copy that shares no list with a, so that a caller's later changes cannot reach a node.
func (a Attrs) clone() Attrs {
	if len(a) == 0 {
		return nil
	}
	attrs := maps.Clone(a)
	for name, value := range attrs {
		attrs[name] = cloneAttr(value)
	}
	return attrs
}

func cloneAttr(value Attr) Attr {
	switch list := value.(type) {
	case Ints:
		return slices.Clone(list)
	case Dims:
		return slices.Clone(list)
	}
	return value
}

// Kind is the sort of value that an attribute takes.
type Kind uint8

// The kinds of attribute.
const (
	IntKind Kind = iota
	FloatKind
	BoolKind
	TextKind
	IntsKind
	BoundsKind // Ints in which an entry may be Open
	DimsKind
	DTypeKind
)

// String names the kind in a sentence.
func (k Kind) String() string {
	return [...]string{
		"a whole number", "a number", "true or false", "text", "a list of whole numbers",
		"a list of whole numbers and nulls", "a list of sizes and names", "an element type",
	}[k]
}

func (Int) kind() Kind   { return IntKind }
func (Float) kind() Kind { return FloatKind }
func (Bool) kind() Kind  { return BoolKind }
func (Text) kind() Kind  { return TextKind }
func (Ints) kind() Kind  { return IntsKind }
func (Dims) kind() Kind  { return DimsKind }
func (DType) kind() Kind { return DTypeKind }

// coerce returns value as kind, where that loses nothing.
func coerce(value Attr, kind Kind) (Attr, bool) {
	switch v := value.(type) {
	case Int:
		if kind == FloatKind {
			return Float(v), true
		}
		if kind != IntKind {
			return coerce(Ints{int(v)}, kind)
		}
	case Ints:
		if kind == DimsKind {
			return Sizes(v...), true
		}
		return v, kind == BoundsKind || kind == IntsKind && !slices.Contains(v, Open)
	case DType:
		return v, kind == DTypeKind && slices.Contains(tensor.DTypes(), tensor.DType(v))
	}
	return value, value.kind() == kind
}
