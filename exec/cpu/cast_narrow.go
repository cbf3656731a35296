package cpu

import (
	"math"
	"sync"
	"unsafe"

	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/tensor"
)

// narrowCastLoop has the quick casts to and from the types that Go lacks. It returns nil for any other pair.
func narrowCastLoop(from, to tensor.DType) loop {
	switch {
	case from.Size() == 1:
		return bySize(to, lookUp[uint8], lookUp[uint16], lookUp[uint32], lookUp[uint64])(from, to)
	case from == tensor.Float32 && vector.HalfOf(to) != nil:
		return unary(vector.HalfOf(to).Narrow)
	case from == tensor.Float32 && to.IsFloat() && to.Size() == 1:
		return roundByTable(byteFloatTables[to]())
	case vector.HalfOf(from) != nil && to == tensor.Float32:
		return unary(vector.HalfOf(from).Widen)
	case from.Size() == 2:
		// A float32 holds each value exactly, so there is still only one rounding. But an integer must wrap, and not saturate.
		if from.IsFloat() || to.IsFloat() {
			return throughFloat32(castLoop(from, tensor.Float32), castLoop(tensor.Float32, to), from.Size(), to.Size())
		}
	}
	return nil
}

// lookUp casts from a type of one byte.
func lookUp[Bits uint8 | uint16 | uint32 | uint64](from, to tensor.DType) loop {
	table := new([1 << 8]Bits)
	for code := range table {
		table[code] = Bits(from.Cast(uint64(code), to))
	}
	return unary(func(out []Bits, x []uint8) {
		for i, v := range x {
			out[i] = table[v]
		}
	})
}

// byteFloatTables has, for each float of at most 8 bits, the code of every bfloat16.
var byteFloatTables = func() map[tensor.DType]func() *[1 << 16]uint8 {
	tables := map[tensor.DType]func() *[1 << 16]uint8{}
	for _, dtype := range tensor.DTypes() {
		if dtype.IsFloat() && dtype.Size() == 1 {
			tables[dtype] = sync.OnceValue(func() *[1 << 16]uint8 {
				table := new([1 << 16]uint8)
				for code := range table {
					table[code] = uint8(tensor.Bfloat16.Cast(uint64(code), dtype))
				}
				return table
			})
		}
	}
	return tables
}()

// roundByTable looks up the top half of each float32. If any lower bit is set it sets the last of those, which lies
// beyond the bits that decide the rounding, so that a number just past a tie is not taken for one.
func roundByTable(table *[1 << 16]uint8) loop {
	return unary(func(out []uint8, x []float32) {
		for i, v := range x {
			bits := math.Float32bits(v)
			out[i] = table[uint16((bits|(bits&0xffff+0xffff))>>16)]
		}
	})
}

func throughFloat32(first, second loop, fromSize, toSize int) loop {
	return func(n int, out unsafe.Pointer, x, _, _ operand) {
		f := frames.Get().(*frame)
		defer frames.Put(f)
		wide := operand{unsafe.Pointer(&f.floats(blockLength)[0]), 1}
		for at := 0; at < n; at += blockLength {
			count := min(blockLength, n-at)
			first(count, wide.at, operand{unsafe.Add(x.at, at*fromSize), 1}, operand{}, operand{})
			second(count, unsafe.Add(out, at*toSize), wide, operand{}, operand{})
		}
	}
}
