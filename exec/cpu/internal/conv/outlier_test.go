package conv

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var outlierTrials = flag.Int("outliers", 48, "how many layers with outliers to try")

// backgrounds are the ordinary values among which an outlier is put.
var backgrounds = []func(*rand.Rand, int) []float32{
	noise,
	func(_ *rand.Rand, count int) []float32 { return slices.Repeat([]float32{1}, count) },
	func(random *rand.Rand, count int) []float32 { return thinned(random, noise(random, count), 2) },
	func(random *rand.Rand, count int) []float32 { return thinned(random, noise(random, count), 100) },
}

// thinned keeps about one value in every so many.
func thinned(random *rand.Rand, values []float32, every int) []float32 {
	for i := range values {
		if random.IntN(every) != 0 {
			values[i] = 0
		}
	}
	return values
}

// Each result must be right beside its own terms, however large the values around them are.
func TestAnOutlierBlursNoResult(t *testing.T) {
	random, worst := rand.New(rand.NewPCG(10, 10)), 0.0
	for n := range *outlierTrials {
		s := randomSquares(random)
		switch s.Images = 1; n % 6 {
		case 0:
			s = Shape{4, 1, 16, 17, axis(20, 3, 1, 1, 1, 1), axis(19, 3, 1, 1, 1, 1), false}
		case 1:
			s = Shape{1, 1, 80, 16, axis(11, 3, 1, 1, 1, 1), axis(10, 3, 1, 1, 1, 1), true}
		}
		var sides, squared [3][]float32
		for i, size := range s.sizes() {
			sides[i] = backgrounds[random.IntN(len(backgrounds))](random, size)
		}
		// It is one element, or a run that takes in a whole pixel or some rows.
		// Most ratios are near those at which the outlier check starts to act.
		outliers, ratio := sides[random.IntN(3)], float32(math.Pow(10, float64(oneOf(random, 5, 5, 5, 15))*random.Float64()))
		outliers = outliers[oneOf(random, 0, random.IntN(len(outliers)), random.IntN(len(outliers))):]
		for i := range min(oneOf(random, 1, 1, 40, 900), len(outliers)) {
			outliers[i] = ratio
		}
		for i, values := range sides {
			for _, x := range values {
				squared[i] = append(squared[i], x*x)
			}
		}
		for wanted := range sides {
			got := compute(t, 1+n%3, true, s, sides, wanted, Epilogue{})
			if got == nil {
				continue
			}
			want, sizes := byDefinition(s, sides, wanted), byDefinition(s, squared, wanted)
			for i := range got {
				miss, size := math.Abs(float64(got[i]-want[i])), max(math.Sqrt(float64(sizes[i])), math.Abs(float64(want[i])))
				if !(miss <= 5e-4*size) {
					t.Errorf("side %d of %+v, with %v: element %d is %v, want %v", wanted, s, ratio, i, got[i], want[i])
					break
				}
				if miss > worst*size {
					worst = miss / size
				}
			}
		}
	}
	t.Logf("the worst error is %.1e of its terms", worst)
}
