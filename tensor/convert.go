package tensor

import (
	"cmp"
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
	if t.dtype == String || dtype == String {
		return nil, fmt.Errorf("%v cannot be converted to %v", t.dtype, dtype)
	}
	out, fits := Zeros(dtype, t.shape...), fitting(t.dtype, dtype)
	for i := range t.Len() {
		from := t.Bits(i)
		to := t.dtype.Cast(from, dtype)
		if out.SetBits(i, to); !fits(from, to) {
			misfit := fmt.Errorf("the value %s at %v does not fit %v", t.Text(i), t.shape.Index(i), dtype)
			return nil, cmp.Or(t.Verify(), misfit)
		}
	}
	if err := t.Verify(); err != nil {
		return nil, err
	}
	return out, nil
}

// fitting returns a test of whether an element's cast has kept its value, but for rounding to a float.
func fitting(source, target DType) func(from, to uint64) bool {
	switch {
	case target == Float8E8M0 || target == Float4E2M1:
		// These give their nearest number for what is out of range.
		lowest, highest := target.Range()
		return func(from, _ uint64) bool {
			x := source.Float(from)
			return x >= lowest && x <= highest || math.IsNaN(x) && target == Float8E8M0
		}
	case target.IsFloat():
		return func(from, to uint64) bool {
			x, y := source.Float(from), target.Float(to)
			return y-y == 0 || x == y || math.IsNaN(x)
		}
	case source.IsFloat():
		// The highest 64-bit integers read back as the power of two just beyond them.
		_, highest := target.Range()
		return func(from, to uint64) bool {
			return source.Float(from) == target.Float(to) && source.Float(from) < highest+1
		}
	}
	return func(from, to uint64) bool {
		n := source.Int(from)
		return n == target.Int(to) && (n >= 0 || source.IsUnsigned() == target.IsUnsigned())
	}
}

// Cast returns t's values in another element type as the op cast gives them, rounding, wrapping or
// saturating where Convert would refuse. It returns t itself if it has that type. Neither type may be String.
func (t *Tensor) Cast(dtype DType) *Tensor {
	if dtype == t.dtype {
		return t
	}
	out := Zeros(dtype, t.shape...)
	for i := range t.Len() {
		out.SetBits(i, t.dtype.Cast(t.Bits(i), dtype))
	}
	return out.copiedFrom(t)
}
