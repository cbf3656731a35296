package cpu

import (
	"errors"
	"math"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	for op, f := range floatFunctions {
		registerLoops(op, floats(unary(viaFloat64[float32](f)), unary(viaFloat64[float64](f))))
	}
	for op, f := range map[string]func(float64) float64{"floor": math.Floor, "ceil": math.Ceil} {
		registerLoops(op, numbers(unary(viaFloat64[float32](f)), unary(viaFloat64[float64](f)),
			unary(identity[int32]), unary(identity[int64]), unary(identity[uint64])))
	}
	registerLoops("neg", numbers(unary(neg[float32]), unary(neg[float64]), unary(neg[int32]), unary(neg[int64]), unary(neg[uint64])))
	registerLoops("abs", numbers(unary(abs[float32]), unary(abs[float64]), unary(abs[int32]), unary(abs[int64]), unary(identity[uint64])))
	registerLoops("sgn", numbers(unary(sgn[float32]), unary(sgn[float64]), unary(sgn[int32]), unary(sgn[int64]), unary(sgn[uint64])))
	registerLoops("relu", numbers(unary(relu[float32]), unary(relu[float64]), unary(relu[int32]), unary(relu[int64]), unary(relu[uint64])))

	or, and := binary(maximum[uint8]), binary(minimum[uint8])
	registerLoops("add", arithmetic(binary(add[float32]), binary(add[float64]), binary(add[int32]), binary(add[int64]),
		binary(add[uint64]), or))
	registerLoops("sub", numbers(binary(sub[float32]), binary(sub[float64]), binary(sub[int32]), binary(sub[int64]), binary(sub[uint64])))
	registerLoops("mul", arithmetic(binary(mul[float32]), binary(mul[float64]), binary(mul[int32]), binary(mul[int64]),
		binary(mul[uint64]), and))
	registerDivision("div", numbers(binary(div[float32]), binary(div[float64]), binary(div[int32]),
		binary(div[int64]), binary(div[uint64])))
	registerLoops("max", arithmetic(binary(maximum[float32]), binary(maximum[float64]), binary(maximum[int32]), binary(maximum[int64]),
		binary(maximum[uint64]), or))
	registerLoops("min", arithmetic(binary(minimum[float32]), binary(minimum[float64]), binary(minimum[int32]), binary(minimum[int64]),
		binary(minimum[uint64]), and))
	registerLoops("pow", numbers(binary(pairwise[float32](floatPower)), binary(pairwise[float64](floatPower)),
		binary(power[int32]), binary(power[int64]), binary(power[uint64])))
	registerLoops("atan2", floats(binary(pairwise[float32](atan2)), binary(pairwise[float64](atan2))))
}

func viaFloat64[T float](f func(float64) float64) func(out, x []T) {
	return func(out, x []T) {
		for i, v := range x {
			out[i] = T(f(float64(v)))
		}
	}
}

func identity[T element](out, x []T) { copy(out, x) }

func neg[T number](out, x []T) {
	for i, v := range x {
		out[i] = -v
	}
}

func abs[T number](out, x []T) {
	for i, v := range x {
		out[i] = max(v, -v)
	}
}

func sgn[T number](out, x []T) {
	for i, v := range x {
		out[i] = fromBool[T](v > 0) - fromBool[T](v < 0)
	}
}

func relu[T number](out, x []T) {
	for i, v := range x {
		out[i] = max(v, 0)
	}
}

func fromBool[T element](set bool) T {
	var bit uint8
	if set {
		bit = 1
	}
	return T(bit)
}

func add[T number](out, a, b []T, da, db int) {
	for i := range out {
		out[i] = a[i*da] + b[i*db]
	}
}

func sub[T number](out, a, b []T, da, db int) {
	for i := range out {
		out[i] = a[i*da] - b[i*db]
	}
}

func mul[T number](out, a, b []T, da, db int) {
	for i := range out {
		out[i] = a[i*da] * b[i*db]
	}
}

func div[T number](out, a, b []T, da, db int) {
	for i := range out {
		out[i] = a[i*da] / b[i*db]
	}
}

// Go's max and min, unlike math.Max and math.Min, give NaN for any NaN.

func maximum[T element](out, a, b []T, da, db int) {
	for i := range out {
		out[i] = max(a[i*da], b[i*db])
	}
}

func minimum[T element](out, a, b []T, da, db int) {
	for i := range out {
		out[i] = min(a[i*da], b[i*db])
	}
}

func pairwise[T float](f func(a, b float64) float64) func(out, a, b []T, da, db int) {
	return func(out, a, b []T, da, db int) {
		for i := range out {
			out[i] = T(f(float64(a[i*da]), float64(b[i*db])))
		}
	}
}

// power truncates the fraction that a negative exponent gives.
func power[T integer](out, a, b []T, da, db int) {
	for i := range out {
		base, exponent, result := a[i*da], b[i*db], T(1)
		if exponent < 0 {
			result, exponent = fromBool[T](base == 1 || base+1 == 0), exponent&1
		}
		for ; exponent > 0; exponent >>= 1 {
			if exponent&1 == 1 {
				result *= base
			}
			base *= base
		}
		out[i] = result
	}
}

// registerDivision is registerLoops for an op that refuses an integer divisor of zero.
func registerDivision(op string, byType map[tensor.DType]loop) {
	loops[op] = func(c *ops.Call) loop { return byType[c.Inputs[0].DType] }
	divisions[op] = true
	register(op, func(d *device, c *ops.Call) exec.Kernel {
		divide := d.pointwise(c)
		switch c.Inputs[0].DType {
		case tensor.Int32:
			return sequence(refuseZero[int32](c), divide)
		case tensor.Int64, tensor.Uint64:
			return sequence(refuseZero[int64](c), divide)
		}
		return divide
	})
}

func refuseZero[T integer](c *ops.Call) exec.Kernel {
	return func(l *exec.Launch) error {
		if i := slices.Index(view[T](l.In[1]), 0); i >= 0 {
			return errors.New("integer division by zero" + atIndex(c.Inputs[1], i))
		}
		return nil
	}
}
