package proto

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/x448/float16"

	"github.com/gradwire/gradwire/tensor"
)

// Element is an ONNX element type.
type Element int

// The element types that have a meaning here.
const (
	Undefined Element = 0
	Float32   Element = 1
	Uint8     Element = 2
	Int8      Element = 3
	Uint16    Element = 4
	Int16     Element = 5
	Int32     Element = 6
	Int64     Element = 7
	Bool      Element = 9
	Float16   Element = 10
	Float64   Element = 11
	Uint32    Element = 12
	Uint64    Element = 13
	Bfloat16  Element = 16
)

var little = binary.LittleEndian

// elements has, for each type, what holds it and how many bytes it takes in a
// file. widen gives the bits of the wider element; it is nil where they are the same.
var elements = map[Element]struct {
	name  string
	dtype tensor.DType
	size  int
	widen func([]byte) uint64
}{
	Float32:  {"float32", tensor.Float32, 4, nil},
	Float64:  {"float64", tensor.Float64, 8, nil},
	Int32:    {"int32", tensor.Int32, 4, nil},
	Int64:    {"int64", tensor.Int64, 8, nil},
	Bool:     {"bool", tensor.Bool, 1, func(b []byte) uint64 { return uint64(min(b[0], 1)) }},
	Uint8:    {"uint8", tensor.Int32, 1, func(b []byte) uint64 { return uint64(b[0]) }},
	Int8:     {"int8", tensor.Int32, 1, func(b []byte) uint64 { return uint64(int8(b[0])) }},
	Uint16:   {"uint16", tensor.Int32, 2, func(b []byte) uint64 { return uint64(little.Uint16(b)) }},
	Int16:    {"int16", tensor.Int32, 2, func(b []byte) uint64 { return uint64(int16(little.Uint16(b))) }},
	Uint32:   {"uint32", tensor.Int64, 4, func(b []byte) uint64 { return uint64(little.Uint32(b)) }},
	Uint64:   {"uint64", tensor.Int64, 8, nil},
	Bfloat16: {"bfloat16", tensor.Float32, 2, func(b []byte) uint64 { return uint64(little.Uint16(b)) << 16 }},
	Float16: {"float16", tensor.Float32, 2, func(b []byte) uint64 {
		return uint64(math.Float32bits(float16.Frombits(little.Uint16(b)).Float32()))
	}},
}

var unsupportedNames = map[Element]string{
	Undefined: "sequence, map or optional", 8: "string", 14: "complex64", 15: "complex128",
	17: "float8e4m3fn", 18: "float8e4m3fnuz", 19: "float8e5m2", 20: "float8e5m2fnuz", 21: "uint4", 22: "int4", 23: "float4e2m1",
}

// ElementOf returns the ONNX type that is exactly dtype.
func ElementOf(dtype tensor.DType) Element {
	return [...]Element{
		tensor.Float32: Float32, tensor.Float64: Float64, tensor.Int32: Int32, tensor.Int64: Int64, tensor.Bool: Bool,
	}[dtype]
}

// DType returns the element type that holds e, if there is one.
func (e Element) DType() (tensor.DType, bool) {
	element, supported := elements[e]
	return element.dtype, supported
}

// Widened reports whether e is held in another type than its own.
func (e Element) Widened() bool {
	dtype, supported := e.DType()
	return supported && ElementOf(dtype) != e
}

func (e Element) String() string {
	if name := elements[e].name + unsupportedNames[e]; name != "" {
		return name
	}
	return "type " + strconv.Itoa(int(e))
}
