// Package tensor holds element types, shapes and tensors in host memory.
//
// A Tensor is dense and row-major. Its type and shape never change, and its
// elements are shared with whoever asks for them: nothing here copies unless
// its name or comment says so.
package tensor

import "fmt"

// DType is an element type. The zero value is Float32.
type DType uint8

// The element types.
const (
	Float32 DType = iota
	Float64
	Int32
	Int64
	Bool
)

// Element is the set of Go types that a tensor can hold.
type Element interface {
	float32 | float64 | int32 | int64 | bool
}

var dtypes = [...]struct {
	name, short string
	size        int
}{
	Float32: {"float32", "f32", 4},
	Float64: {"float64", "f64", 8},
	Int32:   {"int32", "i32", 4},
	Int64:   {"int64", "i64", 8},
	Bool:    {"bool", "bool", 1},
}

// DTypes lists every element type.
func DTypes() []DType { return []DType{Float32, Float64, Int32, Int64, Bool} }

// ParseDType returns the element type whose String is name.
func ParseDType(name string) (DType, error) {
	for _, d := range DTypes() {
		if d.String() == name {
			return d, nil
		}
	}
	return 0, fmt.Errorf("%q is not an element type: use float32, float64, int32, int64 or bool", name)
}

// dtypeOf returns the element type that holds T.
func dtypeOf[T Element]() DType {
	switch any((*T)(nil)).(type) {
	case *float32:
		return Float32
	case *float64:
		return Float64
	case *int32:
		return Int32
	case *int64:
		return Int64
	}
	return Bool
}

// String returns the name used in files, such as "float32".
func (d DType) String() string { return dtypes[d].name }

// Short returns the name used where room is scarce, such as "f32".
func (d DType) Short() string { return dtypes[d].short }

// Size returns the bytes in one element.
func (d DType) Size() int { return dtypes[d].size }

// IsFloat reports whether d is Float32 or Float64.
func (d DType) IsFloat() bool { return d == Float32 || d == Float64 }

// IsInteger reports whether d is Int32 or Int64.
func (d DType) IsInteger() bool { return d == Int32 || d == Int64 }
