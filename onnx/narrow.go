package onnx

import (
	"math"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// narrowFloat is a 16-bit float type, by the bits of its significand and its range of normal numbers.
type narrowFloat struct {
	bits            int
	least, greatest float64
}

var narrowFloats = map[proto.Element]narrowFloat{
	proto.Float16:  {11, 0x1p-14, 65504},
	proto.Bfloat16: {8, 0x1p-126, 0x1.fep127},
}

// round gives the float32 x as the nearest number of the type, with ties to even, and passes the gradient as a cast does.
// Adding a number so much larger that float64 keeps only the bits wanted, and taking it away again, does the rounding.
func (f narrowFloat) round(x ops.Value) ops.Value {
	const float64Bits = 53
	wide := x.Cast(tensor.Float64)
	// Subnormal numbers share one spacing. The half keeps the sum with a negative one above the power of two.
	magnitude := wide.StopGradient().Abs().MaxScalar(1.5 * f.least).MinScalar(2 * f.greatest)
	larger := magnitude.MulScalar(math.Ldexp(1, float64Bits-f.bits))
	y := wide.Add(larger).Sub(larger).Cast(tensor.Float32)
	// A product that overflows makes the infinity, so the debugger finds it here and not in a constant.
	// Otherwise the product is a zero of x's sign, which y has lost and takes back between two negations.
	overflows := test("gt", y.StopGradient().Abs(), y.Scalar(f.greatest))
	return y.Neg().Sub(x.StopGradient().Mul(overflows.Where(y.Scalar(0x1p127), y.Scalar(0)))).Neg()
}
