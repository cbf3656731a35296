package vector

import (
	"flag"
	"math"
	"slices"
	"testing"
)

var stride = flag.Uint64("stride", 9973, "check the functions on every `N`th float32; 1 takes minutes for each")

// The bounds are those in the package's comment.
var functions = map[string]struct {
	exact func(float64) float64
	ulps  float64
}{
	"sqrt": {math.Sqrt, 0.5}, "exp": {math.Exp, 1.5}, "log": {math.Log, 1.5}, "tanh": {math.Tanh, 3},
	"expm1": {math.Expm1, 2.5}, "log1p": {math.Log1p, 2.5},
	"softplus": {func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }, 3},
	"erf":      {math.Erf, 1.5}, "sin": {math.Sin, 2.5}, "cos": {math.Cos, 2.5},
	"sigmoid": {func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }, 3},
	"gelu":    {func(x float64) float64 { return x / 2 * math.Erfc(-x/math.Sqrt2) }, 10},
	"cube":    {func(x float64) float64 { return x * x * x }, 1.5},
}

// distance is in ULP. It is infinite for a wrong NaN or sign, and counts infinity as the number after the greatest.
func distance(got float32, want float64) float64 {
	switch wide := float64(got); {
	case math.IsNaN(wide) && math.IsNaN(want):
		return 0
	case math.IsNaN(wide) || math.IsNaN(want) || math.Signbit(wide) != math.Signbit(want):
		return math.Inf(1)
	}
	have, want := min(math.Abs(float64(got)), 0x1p128), min(math.Abs(want), 0x1p128)
	_, exponent := math.Frexp(max(want, 0x1p-126))
	return math.Ldexp(math.Abs(have-want), 24-exponent)
}

// edges returns the special values, and the neighbours of those at which a kernel changes its method or a result is near zero.
func edges() []float32 {
	x := []float32{0, float32(math.NaN()), float32(math.Inf(1)), math.MaxFloat32}
	centres := []float32{0x1p-145, 0x1p-126, 0.5, math.Sqrt2 / 2, 1, 4, 10, 15, 18, 87.33655, 88.72284, 103.97208, 1 << 16}
	for quarter := 1; quarter < 1<<16; quarter += 1 + quarter/64 {
		centres = append(centres, float32(float64(quarter)*math.Pi/2))
	}
	for _, centre := range centres {
		for near := range uint32(17) {
			x = append(x, math.Float32frombits(math.Float32bits(centre)+near-8))
		}
	}
	for _, v := range x {
		x = append(x, -v)
	}
	return x
}

func TestFunctionsKeepTheirBoundsOverTheWholeRange(t *testing.T) {
	for name, f := range functions {
		t.Run(name, func(t *testing.T) {
			loop := Fast.Unary[name]
			if loop == nil {
				t.Skip("this processor has no assembly")
			}
			var worst float64
			var at float32
			x, out := edges(), []float32(nil)
			for next := uint64(0); len(x) > 0; {
				out = slices.Grow(out[:0], len(x))[:len(x)]
				loop(out, x)
				for i, v := range x {
					if d := distance(out[i], f.exact(float64(v))); d > worst {
						worst, at = d, v
					}
				}
				for x = x[:0]; len(x) < 4099 && next < 1<<32; next += *stride {
					x = append(x, math.Float32frombits(uint32(next)))
				}
			}
			if t.Logf("%.2f ULP at %v", worst, at); worst > f.ulps {
				t.Errorf("the bound is %v", f.ulps)
			}
		})
	}
}

func TestResultsThatPeopleKnowAreExact(t *testing.T) {
	const pi = math.Pi
	for name, c := range map[string]struct{ x, want []float32 }{
		"cos":     {[]float32{0, pi, -pi, 2 * pi, 7 * pi}, []float32{1, -1, -1, 1, -1}},
		"sin":     {[]float32{0, pi / 2, -pi / 2, 3 * pi / 2}, []float32{0, 1, -1, -1}},
		"exp":     {[]float32{0}, []float32{1}},
		"log":     {[]float32{1}, []float32{0}},
		"sigmoid": {[]float32{0, 20}, []float32{0.5, 1}},
		"tanh":    {[]float32{0, 20, -20}, []float32{0, 1, -1}},
	} {
		// Without assembly the math package computes these.
		if loop, got := Fast.Unary[name], make([]float32, len(c.x)); loop != nil {
			if loop(got, c.x); !slices.Equal(got, c.want) {
				t.Errorf("%s of %v is %v, not %v", name, c.x, got, c.want)
			}
		}
	}
}

func BenchmarkUnary(b *testing.B) {
	x, out := make([]float32, 1024), make([]float32, 1024)
	for i := range x {
		x[i] = 0.01 + float32(i)/200
	}
	for name, loop := range Fast.Unary {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				loop(out, x)
			}
		})
	}
}
