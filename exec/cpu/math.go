package cpu

import "math"

// These functions correct package math where it differs from C's library, which is
// at the ends of float64's range.

const (
	smallestNormal = 0x1p-1022
	// safeExponent is the magnitude up to which math.Exp is right on every processor.
	safeExponent = 708
)

// floatFunctions are computed in float64 and rounded once.
var floatFunctions = map[string]func(float64) float64{
	"exp": exponential, "expm1": math.Expm1, "log": logarithm, "log1p": math.Log1p, "sqrt": math.Sqrt,
	"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
	"sinh": sinh, "cosh": cosh, "tanh": math.Tanh, "asinh": math.Asinh, "acosh": math.Acosh, "atanh": math.Atanh,
	"erf":      math.Erf,
	"sigmoid":  sigmoid,
	"gelu":     func(x float64) float64 { return x / 2 * math.Erfc(-x/math.Sqrt2) },
	"softplus": func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) },
}

// exponential is math.Exp, whose assembly on amd64 overflows early.
func exponential(x float64) float64 {
	if math.Abs(x) > safeExponent {
		root := math.Exp(x / 2)
		return root * root
	}
	return math.Exp(x)
}

// logarithm is math.Log, whose assembly on amd64 misreads subnormal numbers.
func logarithm(x float64) float64 {
	const scale = 64
	if x > 0 && x < smallestNormal {
		return math.Log(math.Ldexp(x, scale)) - scale*math.Ln2
	}
	return math.Log(x)
}

// cosh halves before the exponential can overflow.
func cosh(x float64) float64 {
	if math.Abs(x) > safeExponent {
		root := math.Exp(math.Abs(x) / 2)
		return root / 2 * root
	}
	return math.Cosh(x)
}

func sinh(x float64) float64 {
	if math.Abs(x) > safeExponent {
		return math.Copysign(cosh(x), x)
	}
	return math.Sinh(x)
}

func sigmoid(x float64) float64 {
	small := math.Exp(-math.Abs(x))
	if x < 0 {
		return small / (1 + small)
	}
	return 1 / (1 + small)
}

// floatPower is math.Pow, which takes math.Log of a subnormal base, and whose
// repeated squaring loses a digit for each digit of the exponent.
func floatPower(base, exponent float64) float64 {
	const longExponent = 1 << 16
	result, size := math.Pow(base, exponent), math.Abs(base)
	inaccurate := size > 0 && size < smallestNormal || math.Abs(exponent) > longExponent && size != 1
	if inaccurate && !math.IsNaN(result) {
		return math.Copysign(exponential(exponent*logarithm(size)), result)
	}
	return result
}

// atan2 is math.Atan2, which forgets the sign of y when y/x underflows.
func atan2(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }
