// Package tensor holds element types, shapes and tensors in host memory.
//
// A Tensor is dense and row-major. Its type and shape never change, and its
// elements are shared with whoever asks for them: nothing here copies unless
// its name or comment says so.
package tensor

import (
	"fmt"
	"math"
	"strings"
)

// DType is an element type. The zero value is Float32.
type DType uint8

// The element types.
const (
	Float32 DType = iota
	Float64
	Int32
	Int64
	Bool
	Float16
	Bfloat16
	Int8
	Uint8
	Int16
	Uint16
	Uint32
	Uint64

	// The types from here on have no arithmetic: they are stored, cast and moved about.
	Float8E4M3FN
	Float8E4M3FNUZ
	Float8E5M2
	Float8E5M2FNUZ
	Float8E8M0
	Float4E2M1
	Int4
	Uint4
	Int2
	Uint2
	String
)

// Element is the set of Go types that a tensor can hold. For the other element types, see Tensor.Convert and Strings.
type Element interface {
	float32 | float64 | int32 | int64 | bool | int8 | uint8 | int16 | uint16 | uint32 | uint64
}

type kind uint8

const (
	floating kind = iota
	signed
	unsigned
	boolean
	text
)

// dtypes is all that is known of each element type.
var dtypes = [...]struct {
	name, short string
	bits        int
	kind        kind
	wide        DType
	// format is set for a float narrower than float32.
	format *floatFormat
}{
	Float32:        {"float32", "f32", 32, floating, Float32, nil},
	Float64:        {"float64", "f64", 64, floating, Float64, nil},
	Int32:          {"int32", "i32", 32, signed, Int32, nil},
	Int64:          {"int64", "i64", 64, signed, Int64, nil},
	Bool:           {"bool", "bool", 8, boolean, Bool, nil},
	Float16:        {"float16", "f16", 16, floating, Float32, newFormat(5, 10, ieee)},
	Bfloat16:       {"bfloat16", "bf16", 16, floating, Float32, newFormat(8, 7, ieee)},
	Int8:           {"int8", "i8", 8, signed, Int32, nil},
	Uint8:          {"uint8", "u8", 8, unsigned, Int32, nil},
	Int16:          {"int16", "i16", 16, signed, Int32, nil},
	Uint16:         {"uint16", "u16", 16, unsigned, Int32, nil},
	Uint32:         {"uint32", "u32", 32, unsigned, Int64, nil},
	Uint64:         {"uint64", "u64", 64, unsigned, Uint64, nil},
	Float8E4M3FN:   {"float8e4m3fn", "f8e4m3", 8, floating, Float32, newFormat(4, 3, noInfinity)},
	Float8E4M3FNUZ: {"float8e4m3fnuz", "f8e4m3uz", 8, floating, Float32, newFormat(4, 3, unsignedZero)},
	Float8E5M2:     {"float8e5m2", "f8e5m2", 8, floating, Float32, newFormat(5, 2, ieee)},
	Float8E5M2FNUZ: {"float8e5m2fnuz", "f8e5m2uz", 8, floating, Float32, newFormat(5, 2, unsignedZero)},
	Float8E8M0:     {"float8e8m0", "f8e8m0", 8, floating, Float32, newFormat(8, 0, powersOfTwo)},
	Float4E2M1:     {"float4e2m1", "f4e2m1", 4, floating, Float32, newFormat(2, 1, onlyFinite)},
	Int4:           {"int4", "i4", 4, signed, Int32, nil},
	Uint4:          {"uint4", "u4", 4, unsigned, Int32, nil},
	Int2:           {"int2", "i2", 2, signed, Int32, nil},
	Uint2:          {"uint2", "u2", 2, unsigned, Int32, nil},
	String:         {"string", "str", 32, text, String, nil},
}

// DTypes lists every element type.
func DTypes() []DType {
	all := make([]DType, len(dtypes))
	for i := range all {
		all[i] = DType(i)
	}
	return all
}

// ParseDType returns the element type whose String is name.
func ParseDType(name string) (DType, error) {
	var names []string
	for i, d := range &dtypes {
		if names = append(names, d.name); d.name == name {
			return DType(i), nil
		}
	}
	return 0, fmt.Errorf("%q is not an element type: use one of %s", name, strings.Join(names, ", "))
}

// DTypeOf returns the element type that holds T.
func DTypeOf[T Element]() DType {
	switch any((*T)(nil)).(type) {
	case *float32:
		return Float32
	case *float64:
		return Float64
	case *int32:
		return Int32
	case *int64:
		return Int64
	case *int8:
		return Int8
	case *uint8:
		return Uint8
	case *int16:
		return Int16
	case *uint16:
		return Uint16
	case *uint32:
		return Uint32
	case *uint64:
		return Uint64
	}
	return Bool
}

// String returns the name used in files, such as "float32".
func (d DType) String() string { return dtypes[d].name }

// Short returns the name used where room is scarce, such as "f32".
func (d DType) Short() string { return dtypes[d].short }

// Bits returns the width of the type, which is what an element takes in a file that packs them.
func (d DType) Bits() int { return dtypes[d].bits }

// Size returns the bytes that one element takes in memory. One narrower than a byte takes a whole byte, with its sign extended.
func (d DType) Size() int { return (dtypes[d].bits + 7) / 8 }

// IsFloat reports whether d is a floating-point type of any width.
func (d DType) IsFloat() bool { return dtypes[d].kind == floating }

// IsHalf reports whether d is Float16 or Bfloat16.
func (d DType) IsHalf() bool { return d == Float16 || d == Bfloat16 }

// IsInteger reports whether d is an integer type of any width.
func (d DType) IsInteger() bool { return dtypes[d].kind == signed || d.IsUnsigned() }

// IsUnsigned reports whether d is an integer type with no negative numbers.
func (d DType) IsUnsigned() bool { return dtypes[d].kind == unsigned }

// HasArithmetic reports whether ops compute with d. The other types are only stored, cast and moved about.
func (d DType) HasArithmetic() bool { return d < Float8E4M3FN }

// Wide returns the type that d is computed in, which holds each of its values exactly. It may be d itself.
func (d DType) Wide() DType { return dtypes[d].wide }

// Range returns the lowest and the highest finite value. For a 64-bit integer, the highest is rounded up to a float64.
func (d DType) Range() (lowest, highest float64) {
	switch t := &dtypes[d]; {
	case t.format != nil:
		return t.format.lowest(), t.format.value(t.format.highest)
	case d == Float32:
		return -math.MaxFloat32, math.MaxFloat32
	case d == Float64:
		return -math.MaxFloat64, math.MaxFloat64
	case t.kind == signed:
		return -float64(uint64(1) << (t.bits - 1)), float64(uint64(1)<<(t.bits-1) - 1)
	case t.kind == unsigned:
		return 0, float64(uint64(1)<<t.bits - 1)
	}
	return 0, 1
}

// Smallest returns the least positive value, and the least that has the type's full precision. For an integer type both are 1.
func (d DType) Smallest() (subnormal, normal float64) {
	switch f := dtypes[d].format; {
	case f != nil:
		return math.Ldexp(1, f.leastExponent-f.mantissa), math.Ldexp(1, f.leastExponent)
	case d == Float32:
		return math.SmallestNonzeroFloat32, 0x1p-126
	case d == Float64:
		return math.SmallestNonzeroFloat64, 0x1p-1022
	}
	return 1, 1
}

// Epsilon returns the gap between 1 and the next greater value.
func (d DType) Epsilon() float64 {
	switch f := dtypes[d].format; {
	case f != nil:
		return math.Ldexp(1, -f.mantissa)
	case d == Float32:
		return 0x1p-23
	case d == Float64:
		return 0x1p-52
	}
	return 1
}
