package vector

import (
	"math"

	"github.com/gradwire/gradwire/exec/cpu/internal/isa"
	"github.com/gradwire/gradwire/tensor"
)

// Half converts between float32 and a float of 16 bits, with the same result on every processor.
// It rounds as tensor.DType.Cast does, but a NaN keeps its sign and the top of its payload.
type Half struct {
	// Brain is set for bfloat16.
	Brain     bool
	widenAsm  func(out *float32, stride int, x *uint16, runs, ahead int)
	narrowAsm func(out *uint16, x *float32, runs int)
}

var (
	float16  = Half{false, widenFloat16Asm, narrowFloat16Asm}
	bfloat16 = Half{true, widenBfloat16Asm, narrowBfloat16Asm}
)

// HalfOf returns nil unless dtype is float16 or bfloat16.
func HalfOf(dtype tensor.DType) *Half {
	switch dtype {
	case tensor.Float16:
		return &float16
	case tensor.Bfloat16:
		return &bfloat16
	}
	return nil
}

// Run is how many elements the assembly converts at a time.
const Run = 2 * lanes

// Widen converts all of x.
func (h *Half) Widen(out []float32, x []uint16) { h.Scatter(out, Run, x, 0) }

// Scatter is Widen that puts each Run of elements stride after the last. Meanwhile it prefetches
// the memory that lies ahead elements beyond x, which need not be valid.
func (h *Half) Scatter(out []float32, stride int, x []uint16, ahead int) {
	at := 0
	if runs := len(x) / Run; runs > 0 && isa.SIMD {
		_ = out[(runs-1)*stride+Run-1]
		h.widenAsm(&out[0], stride, &x[0], runs, ahead)
		at, x = runs*stride, x[runs*Run:]
	}
	for ; len(x) > 0; at += stride {
		n := min(len(x), Run)
		if to := out[at:][:n]; h.Brain {
			for i, v := range x[:n] {
				to[i] = math.Float32frombits(uint32(v) << 16)
			}
		} else {
			for i, v := range x[:n] {
				to[i] = widenFloat16(v)
			}
		}
		x = x[n:]
	}
}

// Narrow rounds all of x.
func (h *Half) Narrow(out []uint16, x []float32) {
	out = out[:len(x)]
	if runs := len(x) / Run; runs > 0 && isa.SIMD {
		h.narrowAsm(&out[0], &x[0], runs)
		out, x = out[runs*Run:], x[runs*Run:]
	}
	if h.Brain {
		for i, v := range x {
			out[i] = narrowBfloat16(v)
		}
		return
	}
	for i, v := range x {
		out[i] = narrowFloat16(v)
	}
}

const (
	infinity32, quiet32 = 0x7f800000, 0x00400000
	// A float16 has dropped16 fewer bits of mantissa than a float32, and an exponent whose bias is less by rebias16.
	dropped16, rebias16 = 13, (127 - 15) << 23
)

func widenFloat16(x uint16) float32 {
	magnitude := uint32(x & 0x7fff)
	bits := magnitude<<dropped16 + rebias16
	switch {
	case magnitude < 0x0400:
		bits = math.Float32bits(float32(magnitude) * 0x1p-24)
	case magnitude > 0x7c00:
		bits |= infinity32 | quiet32
	case magnitude == 0x7c00:
		bits = infinity32
	}
	return math.Float32frombits(bits | uint32(x&0x8000)<<16)
}

func narrowFloat16(x float32) uint16 {
	const leastNormal, beyond = (127 - 14) << 23, (127 + 16) << 23
	bits := math.Float32bits(x)
	sign, magnitude := uint16(bits>>16)&0x8000, bits&^(1<<31)
	switch {
	case magnitude < leastNormal:
		// The last place of 0.5 is the step between subnormal numbers, so the addition does the rounding.
		return sign | uint16(math.Float32bits(math.Float32frombits(magnitude)+0.5))
	case magnitude < beyond:
		return sign | uint16((magnitude-rebias16+1<<(dropped16-1)-1+magnitude>>dropped16&1)>>dropped16)
	case magnitude > infinity32:
		return sign | 0x7e00 | uint16(magnitude>>dropped16)&0x03ff
	}
	return sign | 0x7c00
}

func narrowBfloat16(x float32) uint16 {
	bits := math.Float32bits(x)
	if bits&^(1<<31) > infinity32 {
		return uint16((bits | quiet32) >> 16)
	}
	return uint16((bits + 0x7fff + bits>>16&1) >> 16)
}
