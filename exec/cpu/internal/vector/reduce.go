package vector

import (
	"math"

	"github.com/gradwire/gradwire/exec/cpu/internal/isa"
)

// These work on every processor and type. Each hands what it can to assembly,
// and does the rest of the row in Go.

type (
	float  interface{ float32 | float64 }
	number interface{ float | int32 | int64 | uint64 }
	// Wide is a type that sums are carried in.
	Wide interface{ float64 | int64 }
)

const lanes = 8

// head returns the whole vectors at the start of x, if there is assembly for them.
func head[T number | uint8](x []T) []float32 {
	if narrow, ok := any(&x).(*[]float32); ok && isa.SIMD {
		return (*narrow)[:len(x)&^(lanes-1)]
	}
	return nil
}

// Sum adds up x.
func Sum[W Wide, T number](x []T) (sum W) {
	if h := head(x); len(h) > 0 {
		sum, x = W(sumAsm(&h[0], len(h))), x[len(h):]
	}
	for _, v := range x {
		sum += W(v)
	}
	return sum
}

// SumSquares adds up the squared distances of x from centre.
func SumSquares[T float](x []T, centre float64) (sum float64) {
	if h := head(x); len(h) > 0 {
		sum, x = sumSquaresAsm(&h[0], len(h), centre), x[len(h):]
	}
	for _, v := range x {
		sum += (float64(v) - centre) * (float64(v) - centre)
	}
	return sum
}

// Accumulate adds each element of x to its own sum.
func Accumulate[W Wide, T number](sums []W, x []T) {
	sums = sums[:len(x)]
	if wide, ok := any(&sums).(*[]float64); ok {
		if h := head(x); len(h) > 0 {
			accumulateAsm(&(*wide)[0], &h[0], len(h))
			sums, x = sums[len(h):], x[len(h):]
		}
	}
	for i, v := range x {
		sums[i] += W(v)
	}
}

// Rescale sets out to (x - centre) * scale, computed in float64.
func Rescale[T float](out, x []T, centre, scale float64) {
	out = out[:len(x)]
	if h := head(x); len(h) > 0 {
		rescaleAsm(&head(out)[0], &h[0], len(h), centre, scale)
		out, x = out[len(h):], x[len(h):]
	}
	for i, v := range x {
		out[i] = T((float64(v) - centre) * scale)
	}
}

// Max returns the greatest element of x, which is not empty, or NaN if there is one.
func Max[T number | uint8](x []T) T {
	best := x[0]
	if h := head(x); len(h) > 0 {
		// Only Go tells zeros apart by their signs.
		if found := maxAsm(&h[0], len(h)); found != 0 {
			best, x = T(found), x[len(h):]
		}
	}
	for _, v := range x {
		best = max(best, v)
	}
	return best
}

// Min is like Max.
func Min[T number | uint8](x []T) T {
	best := x[0]
	if h := head(x); len(h) > 0 {
		if found := minAsm(&h[0], len(h)); found != 0 {
			best, x = T(found), x[len(h):]
		}
	}
	for _, v := range x {
		best = min(best, v)
	}
	return best
}

// NonFinite reports whether x holds a NaN, and whether it holds an infinity.
func NonFinite[T float](x []T) (nan, inf bool) {
	if n := len(x) &^ (2*lanes - 1); n > 0 && isa.SIMD {
		switch first := any(&x[0]).(type) {
		case *float32:
			nan, inf = nonFinite32Asm(first, n)
		case *float64:
			nan, inf = nonFinite64Asm(first, n)
		}
		x = x[n:]
	}
	for _, v := range x {
		if size := math.Abs(float64(v)); !(size <= math.MaxFloat64) {
			nan, inf = nan || math.IsNaN(size), inf || math.IsInf(size, 1)
		}
	}
	return nan, inf
}
