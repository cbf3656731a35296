package cpu

import (
	"math"
	"unsafe"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	registerLoop("cast", func(c *ops.Call) loop { return castLoop(c.Inputs[0].DType, c.Outputs[0].DType) })
}

// castsFrom has the casts between the types that Go has.
var castsFrom = map[tensor.DType]func(to tensor.DType) loop{
	tensor.Float32: castFloats[float32], tensor.Float64: castFloats[float64], tensor.Bool: castNumbers[uint8],
	tensor.Int8: castNumbers[int8], tensor.Int16: castNumbers[int16], tensor.Int32: castNumbers[int32], tensor.Int64: castNumbers[int64],
	tensor.Uint8: castNumbers[uint8], tensor.Uint16: castNumbers[uint16], tensor.Uint32: castNumbers[uint32],
	tensor.Uint64: castNumbers[uint64],
	tensor.Int4:   castNumbers[int8], tensor.Int2: castNumbers[int8], tensor.Uint4: castNumbers[uint8], tensor.Uint2: castNumbers[uint8],
}

func castLoop(from, to tensor.DType) loop {
	if castsFrom[from] != nil {
		if direct := castsFrom[from](to); direct != nil {
			return direct
		}
	}
	if fast := narrowCastLoop(from, to); fast != nil {
		return fast
	}
	return bySize(from, castBits[uint8], castBits[uint16], castBits[uint32], castBits[uint64])(from, to)
}

// castNumbers returns nil for a type that Go lacks.
func castNumbers[T element](to tensor.DType) loop {
	switch to {
	case tensor.Float32:
		return unary(convert[T, float32])
	case tensor.Float64:
		return unary(convert[T, float64])
	case tensor.Bool:
		return unary(nonzero[T])
	}
	if !to.IsInteger() || !to.HasArithmetic() {
		return nil
	}
	return bySize(to, unary(convert[T, uint8]), unary(convert[T, uint16]), unary(convert[T, int32]), unary(convert[T, int64]))
}

func castFloats[T float](to tensor.DType) loop {
	switch {
	case !to.IsInteger():
		return castNumbers[T](to)
	case !to.HasArithmetic() || to == tensor.Uint64:
		return nil
	}
	return bySize(to, saturating[T, uint8], saturating[T, uint16], saturating[T, int32], saturating[T, int64])(to)
}

func convert[From, To element](out []To, x []From) {
	for i, v := range x {
		out[i] = To(v)
	}
}

func nonzero[T element](out []uint8, x []T) {
	for i, v := range x {
		out[i] = fromBool[uint8](v != 0)
	}
}

// saturating gives the same answer on every processor, which Go's own conversion does not.
func saturating[From float, Bits element](to tensor.DType) loop {
	lowest, highest := to.Range()
	least, most := Bits(to.FromFloat(lowest)), Bits(to.FromFloat(highest))
	return unary(func(out []Bits, x []From) {
		for i, v := range x {
			switch wide := float64(v); {
			case wide >= highest:
				out[i] = most
			case wide <= lowest:
				out[i] = least
			case math.IsNaN(wide):
				out[i] = 0
			default:
				out[i] = Bits(int64(v))
			}
		}
	})
}

// castBits serves any pair of types, slowly.
func castBits[From uint8 | uint16 | uint32 | uint64](from, to tensor.DType) loop {
	size := to.Size()
	return func(n int, out unsafe.Pointer, x, _, _ operand) {
		bytes := unsafe.Slice((*byte)(out), n*size)
		for i, v := range unsafe.Slice((*From)(x.at), n) {
			bits := from.Cast(uint64(v), to)
			copy(bytes[i*size:], unsafe.Slice((*byte)(unsafe.Pointer(&bits)), size))
		}
	}
}
