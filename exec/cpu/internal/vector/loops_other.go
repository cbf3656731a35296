//go:build !amd64 || purego

package vector

const accelerated = false

func fastLoops() Loops { return Loops{} }

// With accelerated false, none of these is called.
var (
	sumAVX2                 func(x *float32, n int) float64
	squaresAVX2             func(x *float32, n int, centre float64) float64
	accumulateAVX2          func(sums *float64, x *float32, n int)
	rescaleAVX2             func(out, x *float32, n int, centre, scale float64)
	greatestAVX2, leastAVX2 func(x *float32, n int) float32
	nonFiniteAVX2           func(x *float32, n int) (nan, inf bool)
	nonFiniteWideAVX2       func(x *float64, n int) (nan, inf bool)
)
