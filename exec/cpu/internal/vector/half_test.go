package vector

import (
	"math"
	"testing"

	"github.com/gradwire/gradwire/tensor"
)

// One element at a time goes through the Go loops, and a long row through the assembly. Package cpu compares the row with tensor's casts.
func TestHalvesConvertAlikeInAssemblyAndInGo(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.Float16, tensor.Bfloat16} {
		h, codes, wide := HalfOf(dtype), make([]uint16, 1<<16), make([]float32, 1<<16)
		for i := range codes {
			codes[i] = uint16(i)
		}
		h.Widen(wide, codes)
		for i, one := 0, make([]float32, 1); i < len(codes); i++ {
			if h.Widen(one, codes[i:i+1]); math.Float32bits(one[0]) != math.Float32bits(wide[i]) {
				t.Fatalf("%v %#x widens to %v alone and to %v in a row", dtype, i, one[0], wide[i])
			}
		}
		// Every tie of either type is a multiple of 1<<12.
		var x []float32
		for high := range uint32(1 << 20) {
			x = append(x, math.Float32frombits(high<<12-1), math.Float32frombits(high<<12), math.Float32frombits(high<<12+1))
		}
		row := make([]uint16, len(x))
		h.Narrow(row, x)
		for i, one := 0, make([]uint16, 1); i < len(x); i++ {
			if h.Narrow(one, x[i:i+1]); one[0] != row[i] {
				t.Fatalf("%v rounds to the %v %#x alone and to %#x in a row", x[i], dtype, one[0], row[i])
			}
		}
	}
}
