package tensor

import (
	"fmt"
	"math"
)

// Convert returns t's values in another element type, or t itself if it has
// that type. Rounding to a float is allowed. Any other change of value is an
// error that names the element: a fraction into an integer, 2 into a bool, or
// a number beyond the type's range.
func (t *Tensor) Convert(dtype DType) (*Tensor, error) {
	if dtype == t.dtype {
		return t, nil
	}
	out := Zeros(dtype, t.shape...)
	for i := range t.Len() {
		if !out.setFrom(t, i) {
			return nil, fmt.Errorf("the value %s at %v does not fit %v", t.Text(i), t.shape.Index(i), dtype)
		}
	}
	return out, nil
}

// setFrom copies element i of source, and reports whether it fitted.
func (t *Tensor) setFrom(source *Tensor, i int) bool {
	value := source.Float(i)
	switch t.dtype {
	case Float32:
		if source.dtype == Int64 {
			Data[float32](t)[i] = float32(source.Int(i)) // by way of float64 it would round twice
			return true
		}
		Data[float32](t)[i] = float32(value)
		return math.IsInf(value, 0) || !math.IsInf(float64(float32(value)), 0)
	case Float64:
		Data[float64](t)[i] = value
		return true
	}
	if source.dtype.IsFloat() && (value != math.Trunc(value) || value < -(1<<63) || value >= 1<<63) {
		return false
	}
	whole := source.Int(i)
	switch t.dtype {
	case Int32:
		Data[int32](t)[i] = int32(whole)
	case Int64:
		Data[int64](t)[i] = whole
	default:
		Data[bool](t)[i] = whole != 0
	}
	return t.Int(i) == whole
}
