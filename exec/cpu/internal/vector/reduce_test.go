package vector

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const longestRow = 70

var nan, inf = float32(math.NaN()), float32(math.Inf(1))

// guarded returns n small integers, whose sums are exact in any order, between NaNs that a stray read would show.
func guarded(random *rand.Rand, n int) []float32 {
	all := slices.Repeat([]float32{nan}, n+2*lanes)
	for i := range n {
		all[lanes+i] = float32(random.IntN(201) - 100)
	}
	return all[lanes:][:n]
}

func widen(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}

func same(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

// For float64 these functions are all Go, which makes them the portable versions of the assembly.
func TestSumsMatchPortableAtEveryLength(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for n := range longestRow {
		x := guarded(random, n)
		wide := widen(x)
		if Sum[float64](x) != Sum[float64](wide) || SumSquares(x, 0.5) != SumSquares(wide, 0.5) {
			t.Errorf("the sums of %d elements differ", n)
		}
		got, want := slices.Repeat([]float64{7}, n+lanes), slices.Repeat([]float64{7}, n+lanes)
		Accumulate(got, x)
		if Accumulate(want, wide); !slices.Equal(got, want) {
			t.Errorf("accumulating gave %v, want %v", got, want)
		}
		out := slices.Repeat([]float32{7}, n+lanes)
		Rescale(out, x, 0.5, 0.25)
		if Rescale(want, wide, 0.5, 0.25); !slices.Equal(widen(out), want) {
			t.Errorf("rescaling gave %v, want %v", out, want)
		}
	}
}

func TestScansSeeASpecialValueInEveryPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for n := 1; n < longestRow; n++ {
		for place := range n {
			for _, special := range []float32{nan, inf, -inf, math.MaxFloat32, -math.MaxFloat32} {
				x := guarded(random, n)
				x[place] = special
				wide := widen(x)
				if !same(float64(Max(x)), slices.Max(wide)) || !same(float64(Min(x)), slices.Min(wide)) {
					t.Errorf("%v goes from %v to %v", x, Min(x), Max(x))
				}
				var got [2][2]bool
				got[0][0], got[0][1] = NonFinite(x)
				got[1][0], got[1][1] = NonFinite(wide)
				if want := [2]bool{math.IsNaN(wide[place]), math.IsInf(wide[place], 0)}; got[0] != want || got[1] != want {
					t.Errorf("%v holds NaN and infinity: %v", x, got)
				}
			}
			zeros := make([]float32, n)
			if zeros[place] = -1 / inf; !math.Signbit(float64(Min(zeros))) {
				t.Errorf("the least of %v is positive", zeros)
			}
		}
	}
}
