package cpu

import "math"

func init() {
	registerLoops("round", numbers(unary(viaFloat64[float32](math.RoundToEven)), unary(viaFloat64[float64](math.RoundToEven)),
		unary(identity[int32]), unary(identity[int64]), unary(identity[uint64])))
	for op, floored := range map[string]bool{"mod": true, "fmod": false} {
		registerDivision(op, numbers(floatRemainder[float32](floored), floatRemainder[float64](floored), integerRemainder[int32](floored),
			integerRemainder[int64](floored), integerRemainder[uint64](floored)))
	}
}

// remainder gives a truncated remainder the divisor's sign if floored is set.
func remainder[T number](floored bool, truncated func(a, b T) T) loop {
	return binary(func(out, a, b []T, da, db int) {
		for i := range out {
			divisor := b[i*db]
			if out[i] = truncated(a[i*da], divisor); floored && out[i] != 0 && out[i] < 0 != (divisor < 0) {
				out[i] += divisor
			}
		}
	})
}

func floatRemainder[T float](floored bool) loop {
	return remainder(floored, func(a, b T) T { return T(math.Mod(float64(a), float64(b))) })
}

func integerRemainder[T integer](floored bool) loop {
	return remainder(floored, func(a, b T) T { return a % b })
}
