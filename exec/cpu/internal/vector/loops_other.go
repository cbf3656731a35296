//go:build !amd64 || purego

package vector

func fastLoops() Loops { return Loops{} }

// With isa.SIMD false, none of these is called.
var (
	sumAsm         func(x *float32, n int) float64
	sumSquaresAsm  func(x *float32, n int, centre float64) float64
	accumulateAsm  func(sums *float64, x *float32, n int)
	rescaleAsm     func(out, x *float32, n int, centre, scale float64)
	maxAsm, minAsm func(x *float32, n int) float32
	nonFinite32Asm func(x *float32, n int) (nan, inf bool)
	nonFinite64Asm func(x *float64, n int) (nan, inf bool)

	widenFloat16Asm, widenBfloat16Asm   func(out *float32, stride int, x *uint16, runs, ahead int)
	narrowFloat16Asm, narrowBfloat16Asm func(out *uint16, x *float32, runs int)
)
