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

// TypeSet is a set of types that a port accepts. The zero value is any tensor of numbers or bools.
type TypeSet uint8

// The sets of types.
const (
	AnyTensor TypeSet = iota // of a type that has arithmetic
	Floats
	Integers
	Numbers // floats and integers
	Stacks
	AnyValue    // tensors and stacks, of any element type
	AnyElements // tensors of any element type, for an op that only moves, casts or compares them
)

// Has reports whether t is in the set.
func (s TypeSet) Has(t Type) bool {
	if t.Stack > 0 {
		return s == Stacks || s == AnyValue
	}
	switch d := t.DType; s {
	case AnyTensor:
		return d.HasArithmetic()
	case Floats:
		return d.HasArithmetic() && d.IsFloat()
	case Integers:
		return d.HasArithmetic() && d.IsInteger()
	case Numbers:
		return d.HasArithmetic() && d != tensor.Bool
	}
	return s != Stacks
}

// String names the set in a sentence.
func (s TypeSet) String() string {
	return map[TypeSet]string{
		AnyTensor: "a tensor of numbers or bools", Numbers: "a tensor of floats or integers",
		Floats: "a tensor of floats", Integers: "a tensor of integers", AnyElements: "a tensor",
		Stacks: "a stack", AnyValue: "a tensor or a stack",
	}[s]
}
