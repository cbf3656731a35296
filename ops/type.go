package ops

import (
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

// Type describes a value. The rank is always known; a size may be tensor.Unknown.
type Type struct {
	DType tensor.DType
	Shape tensor.Shape
	// Stack is 0 for a tensor, 1 for a stack of such tensors, 2 for a stack of those stacks, and so on.
	Stack int
}

// Rank returns the number of axes.
func (t Type) Rank() int { return len(t.Shape) }

// String writes the type as "f32[2,3]" or "stack<f32[2,3]>".
func (t Type) String() string {
	return strings.Repeat("stack<", t.Stack) + t.DType.Short() + t.Shape.String() + strings.Repeat(">", t.Stack)
}

// Fits reports whether t and other can describe the same value.
func (t Type) Fits(other Type) bool {
	return t.DType == other.DType && t.Stack == other.Stack && shapesAgree(t.Shape, other.Shape)
}

func shapesAgree(a, b tensor.Shape) bool { return slices.EqualFunc(a, b, geom.Agree) }

// either returns the type of a value that is t or other, which must fit t.
func (t Type) either(other Type) Type {
	t.Shape = slices.Clone(t.Shape)
	for axis, size := range other.Shape {
		if t.Shape[axis] != size {
			t.Shape[axis] = tensor.Unknown
		}
	}
	return t
}

// shaped returns the types of an op with one output, which has t's elements.
func (t Type) shaped(shape tensor.Shape) []Type { return []Type{{DType: t.DType, Shape: shape}} }

func unknownShape(rank int) tensor.Shape { return slices.Repeat(tensor.Shape{tensor.Unknown}, rank) }

// TypeSet is a set of types that a port accepts. The zero value is any tensor.
type TypeSet uint8

// The sets of types.
const (
	AnyTensor TypeSet = iota
	Floats
	Integers
	Numbers // floats and integers
	Stacks
	AnyValue // tensors and stacks
)

// Has reports whether t is in the set.
func (s TypeSet) Has(t Type) bool {
	if t.Stack > 0 {
		return s == Stacks || s == AnyValue
	}
	switch s {
	case Floats:
		return t.DType.IsFloat()
	case Integers:
		return t.DType.IsInteger()
	case Numbers:
		return t.DType != tensor.Bool
	}
	return s != Stacks
}

// String names the set in a sentence.
func (s TypeSet) String() string {
	return [...]string{"a tensor", "float32 or float64", "int32 or int64", "floats or integers", "a stack", "a tensor or a stack"}[s]
}
