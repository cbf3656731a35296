package tensor

import (
	"math"
	"sync"
)

// specials says which codes of a float format are not ordinary numbers.
type specials uint8

const (
	// ieee has infinities and NaNs at the greatest exponent.
	ieee specials = iota
	// noInfinity has a NaN where all the bits after the sign are set.
	noInfinity
	// unsignedZero has no infinity, and its one NaN in place of −0.
	unsignedZero
	// onlyFinite has neither infinity nor NaN.
	onlyFinite
	// powersOfTwo has no sign and no zero, and a NaN where all bits are set.
	powersOfTwo
)

// floatFormat describes a float of at most 16 bits.
type floatFormat struct {
	specials                specials
	mantissa, leastExponent int
	// sign is the sign bit. The others are codes: of the greatest finite number, of NaN, and of what lies beyond the range.
	sign, highest, nan, overflow uint64
	values                       func() []float32
}

func newFormat(exponent, mantissa int, s specials) *floatFormat {
	sign := uint64(1) << (exponent + mantissa)
	f := &floatFormat{specials: s, mantissa: mantissa, leastExponent: 2 - 1<<(exponent-1), sign: sign}
	switch s {
	case ieee:
		f.overflow = sign - 1<<mantissa
		f.highest, f.nan = f.overflow-1, f.overflow|1<<(mantissa-1)
	case noInfinity:
		f.highest, f.nan, f.overflow = sign-2, sign-1, sign-1
	case unsignedZero:
		f.highest, f.nan, f.overflow, f.leastExponent = sign-1, sign, sign, f.leastExponent-1
	case onlyFinite:
		f.highest, f.nan, f.overflow = sign-1, sign-1, sign-1
	case powersOfTwo:
		f.highest, f.nan, f.overflow, f.leastExponent = sign-2, sign-1, sign-1, f.leastExponent-1
	}
	f.values = sync.OnceValue(func() []float32 {
		values := make([]float32, max(2*sign, 1<<8))
		for code := range values {
			values[code] = float32(f.value(uint64(code)))
		}
		return values
	})
	return f
}

func (f *floatFormat) lowest() float64 {
	if f.specials == powersOfTwo {
		return f.value(0)
	}
	return -f.value(f.highest)
}

func (f *floatFormat) value(code uint64) (x float64) {
	magnitude := code & (f.sign - 1)
	exponent, fraction := int(magnitude>>f.mantissa), float64(magnitude&(1<<f.mantissa-1))
	switch {
	case f.specials == ieee && magnitude == f.overflow:
		x = math.Inf(1)
	case magnitude > f.highest || f.specials == unsignedZero && code == f.nan:
		return math.NaN()
	case f.specials == powersOfTwo:
		return math.Ldexp(1, f.leastExponent+exponent)
	case exponent == 0:
		x = math.Ldexp(fraction, f.leastExponent-f.mantissa)
	default:
		x = math.Ldexp(fraction+float64(int(1)<<f.mantissa), f.leastExponent+exponent-1-f.mantissa)
	}
	if code&f.sign != 0 {
		return -x
	}
	return x
}

// code rounds x to the nearest number of the format, and a half to the even one.
func (f *floatFormat) code(x float64) uint64 {
	if math.IsNaN(x) {
		return f.nan
	}
	const mantissa64, bias64 = 52, 1023
	exponent := max(int(math.Float64bits(math.Abs(x))>>mantissa64)-bias64, f.leastExponent)
	code := f.overflow
	if exponent < bias64 {
		// The steps include the hidden bit, so they carry into the exponent as they should.
		steps := math.RoundToEven(math.Abs(x) * math.Float64frombits(uint64(bias64+f.mantissa-exponent)<<mantissa64))
		if code = uint64(exponent-f.leastExponent)<<f.mantissa + uint64(steps); f.specials == powersOfTwo {
			code = max(code, 1) - 1
		}
		if code > f.highest {
			code = f.overflow
		}
	}
	if math.Signbit(x) && f.specials != powersOfTwo && (code != 0 || f.specials != unsignedZero) {
		code |= f.sign
	}
	return code
}
