package tensor

import (
	"math"
	"strconv"
	"unsafe"
)

// An element's bits are its bytes in memory, read as an unsigned number.

// Float returns the number that an element's bits stand for. True is 1.
func (d DType) Float(bits uint64) float64 {
	switch t := &dtypes[d]; {
	case d == Float32:
		return float64(math.Float32frombits(uint32(bits)))
	case d == Float64:
		return math.Float64frombits(bits)
	case t.format != nil:
		return float64(t.format.values()[bits])
	case t.kind == signed:
		return float64(d.Int(bits))
	}
	return float64(bits)
}

// Int is Float for an int64. A float is truncated, and a uint64 beyond the range of int64 wraps.
func (d DType) Int(bits uint64) int64 {
	switch t := &dtypes[d]; t.kind {
	case floating:
		return int64(d.Float(bits))
	case signed:
		return int64(bits) << (64 - t.bits) >> (64 - t.bits)
	}
	return int64(bits)
}

// FromFloat returns the bits of x in this type. A float is rounded to the nearest, and a half to the even one. Beyond
// the range it gives an infinity, or NaN if the type has none, or the nearest number if it has neither.
// An integer is truncated and held to the range, with NaN as 0.
func (d DType) FromFloat(x float64) uint64 {
	switch t := &dtypes[d]; {
	case d == Float32:
		return uint64(math.Float32bits(float32(x)))
	case d == Float64:
		return math.Float64bits(x)
	case t.format != nil:
		return t.format.code(x)
	case t.kind == boolean && x != 0:
		return 1
	case t.kind == boolean || math.IsNaN(x):
		return 0
	}
	switch lowest, highest := d.Range(); {
	case x >= highest && d.IsUnsigned():
		return d.FromInt(-1)
	case x >= highest:
		return d.FromInt(^int64(lowest))
	case d == Uint64:
		return uint64(max(x, 0))
	default:
		return d.FromInt(int64(max(x, lowest)))
	}
}

// FromInt returns the bits of n in this type. An integer wraps.
func (d DType) FromInt(n int64) uint64 {
	switch t := &dtypes[d]; {
	case d == Float32:
		return uint64(math.Float32bits(float32(n))) // by way of float64 it would round twice
	case t.kind == floating || t.kind == boolean:
		return d.FromFloat(float64(n))
	case t.kind == signed:
		return uint64(d.Int(uint64(n))) & (1<<(8*d.Size()) - 1)
	default:
		return uint64(n) & (1<<t.bits - 1)
	}
}

// Cast returns the bits in another type of an element of this one, as the op cast gives them. Neither may be String.
func (d DType) Cast(bits uint64, to DType) uint64 {
	switch {
	case d == Uint64 && to == Float32:
		return uint64(math.Float32bits(float32(bits)))
	case d.IsFloat() || d == Uint64 && to.IsFloat():
		return to.FromFloat(d.Float(bits))
	}
	return to.FromInt(d.Int(bits))
}

// Bits returns the bits of element i, counted row-major.
func (t *Tensor) Bits(i int) uint64 {
	size := t.dtype.Size()
	switch at := unsafe.Pointer(&t.data[i*size]); size {
	case 8:
		return *(*uint64)(at)
	case 4:
		return uint64(*(*uint32)(at))
	case 2:
		return uint64(*(*uint16)(at))
	}
	return uint64(t.data[i])
}

// SetBits writes element i. The bits come from a tensor of the same type, or from that type's FromFloat, FromInt or Cast.
func (t *Tensor) SetBits(i int, bits uint64) {
	size := t.dtype.Size()
	switch at := unsafe.Pointer(&t.data[i*size]); size {
	case 8:
		*(*uint64)(at) = bits
	case 4:
		*(*uint32)(at) = uint32(bits)
	case 2:
		*(*uint16)(at) = uint16(bits)
	default:
		t.data[i] = uint8(bits)
	}
}

// Float returns element i, counted row-major, as a float64. True is 1.
func (t *Tensor) Float(i int) float64 {
	if t.dtype == Float32 {
		return float64(*(*float32)(unsafe.Pointer(&t.data[4*i])))
	}
	return t.dtype.Float(t.Bits(i))
}

// Int returns element i, counted row-major, as an int64. Floats are truncated.
func (t *Tensor) Int(i int) int64 { return t.dtype.Int(t.Bits(i)) }

// Text returns element i in the fewest digits that read back exactly. For a String it is the element itself.
func (t *Tensor) Text(i int) string {
	switch bits := t.Bits(i); dtypes[t.dtype].kind {
	case boolean:
		return strconv.FormatBool(bits != 0)
	case signed:
		return strconv.FormatInt(t.Int(i), 10)
	case unsigned:
		return strconv.FormatUint(bits, 10)
	case text:
		return interned.text(bits)
	}
	x := t.Float(i)
	// A narrow float that is whole keeps its digits: float16 ends at 65504, and 65500 would only read back as that.
	if format := dtypes[t.dtype].format; format != nil && (x != math.Trunc(x) || math.Abs(x) > 1e6) {
		for digits := 1; digits <= 5; digits++ {
			if short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64); format.code(short) == t.Bits(i) {
				return strconv.FormatFloat(short, 'g', -1, 64)
			}
		}
	}
	return strconv.FormatFloat(x, 'g', -1, max(t.dtype.Bits(), 32))
}
