package proto

import (
	"strconv"

	"github.com/gradwire/gradwire/tensor"
)

// Element is an ONNX element type.
type Element int

// The element types, as onnx.proto numbers them.
const (
	Undefined Element = iota
	Float32
	Uint8
	Int8
	Uint16
	Int16
	Int32
	Int64
	String
	Bool
	Float16
	Float64
	Uint32
	Uint64
	Complex64
	Complex128
	Bfloat16
	Float8E4M3FN
	Float8E4M3FNUZ
	Float8E5M2
	Float8E5M2FNUZ
	Uint4
	Int4
	Float4E2M1
	Float8E8M0
	Uint2
	Int2
)

var dtypes = map[Element]tensor.DType{
	Float32: tensor.Float32, Float64: tensor.Float64, Float16: tensor.Float16, Bfloat16: tensor.Bfloat16,
	Int8: tensor.Int8, Int16: tensor.Int16, Int32: tensor.Int32, Int64: tensor.Int64,
	Uint8: tensor.Uint8, Uint16: tensor.Uint16, Uint32: tensor.Uint32, Uint64: tensor.Uint64,
	Float8E4M3FN: tensor.Float8E4M3FN, Float8E4M3FNUZ: tensor.Float8E4M3FNUZ, Float8E8M0: tensor.Float8E8M0,
	Float8E5M2: tensor.Float8E5M2, Float8E5M2FNUZ: tensor.Float8E5M2FNUZ, Float4E2M1: tensor.Float4E2M1,
	Int4: tensor.Int4, Uint4: tensor.Uint4, Int2: tensor.Int2, Uint2: tensor.Uint2,
	Bool: tensor.Bool, String: tensor.String,
}

var unsupportedNames = map[Element]string{Undefined: "sequence, map or optional", Complex64: "complex64", Complex128: "complex128"}

var elementsByDType = func() map[tensor.DType]Element {
	inverse := map[tensor.DType]Element{}
	for element, dtype := range dtypes {
		inverse[dtype] = element
	}
	return inverse
}()

// ElementOf returns the ONNX type that is dtype.
func ElementOf(dtype tensor.DType) Element { return elementsByDType[dtype] }

// DType returns the element type that is e, if there is one.
func (e Element) DType() (tensor.DType, bool) {
	dtype, supported := dtypes[e]
	return dtype, supported
}

// size returns the bytes that raw data has for each number of a typed field, or 0 if the type has no raw form here.
// Elements that are narrower than a byte are packed, and one number holds a byte of them.
func (e Element) size() int {
	if dtype, supported := dtypes[e]; supported && e != String {
		return dtype.Size()
	}
	return 0
}

func (e Element) String() string {
	if dtype, supported := dtypes[e]; supported {
		return dtype.String()
	}
	if name := unsupportedNames[e]; name != "" {
		return name
	}
	return "type " + strconv.Itoa(int(e))
}
