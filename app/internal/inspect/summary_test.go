package inspect

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/tensor"
)

func TestSummaryAgreesWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, centre := range []float64{0, -3, 1e9} {
		finite := make([]float64, 3<<16+17)
		for i := range finite {
			finite[i] = centre + random.NormFloat64()
		}
		values := slices.Concat([]float64{math.NaN(), math.Inf(-1)}, finite, []float64{math.Inf(1)})
		s := statistics(t, tensor.Vector(values...))

		mean, std := stat.PopMeanStdDev(finite, nil)
		if !scalar.EqualWithinAbsOrRel(s.Mean, mean, 1e-12, 1e-12) || !scalar.EqualWithinRel(s.Std, std, 1e-8) {
			t.Errorf("mean %v and std %v, want %v and %v", s.Mean, s.Std, mean, std)
		}
		if s.Min != floats.Min(finite) || s.Max != floats.Max(finite) || s.NaNs != 1 || s.Infs != 2 {
			t.Errorf("got %+v", s)
		}
		slices.Sort(finite)
		const histogramBins = 40
		dividers := floats.Span(make([]float64, histogramBins+1), s.Min, s.Max)
		dividers[histogramBins] = math.Inf(1)
		for bin, want := range stat.Histogram(nil, dividers, finite, nil) {
			if math.Abs(float64(s.Histogram[bin])-want) > 1 {
				t.Errorf("bin %d holds %d, want %v", bin, s.Histogram[bin], want)
			}
		}
	}
}

func TestFiguresOfAwkwardTensors(t *testing.T) {
	for _, c := range []struct {
		value *tensor.Tensor
		want  [5]string
	}{
		{tensor.Vector(-math.MaxFloat64, math.MaxFloat64), [5]string{"-1.80e308", "1.80e308", "0", "1.80e308", "0"}},
		{tensor.Vector(1e-310, 3e-310), [5]string{"1.00e-310", "3.00e-310", "2.00e-310", "1.00e-310", "0"}},
		{tensor.Vector(0.1, 0.1, 0.1), [5]string{"0.1", "0.1", "0.1", "0", "0"}},
		{tensor.Vector(math.NaN(), math.NaN(), math.Inf(1)), [5]string{"–", "–", "–", "–", "2/1"}},
		{tensor.Vector(true, false), [5]string{"false", "true", "0.5", "0.5", "0"}},
		{tensor.Vector[int32](-1234567, 1234567), [5]string{"-1234567", "1234567", "0", "1.23e6", "0"}},
		{tensor.Zeros(tensor.Float32, 0, 3), [5]string{"–", "–", "–", "–", "0"}},
	} {
		if got := figures(Held(c.value), statistics(t, c.value)); got != c.want {
			t.Errorf("%v gives %q, want %q", c.value, got, c.want)
		}
	}
}

func TestSmallIntegersGetABinEach(t *testing.T) {
	if s := statistics(t, tensor.Vector[int64](3, 5, 5, 6)); !slices.Equal(s.Histogram, []int{1, 0, 2, 1}) {
		t.Errorf("got %v", s.Histogram)
	}
}

func inspect(t *testing.T, v *Value, query api.Query) api.Answer {
	answer, err := v.source.Inspect(t.Context(), query)
	testgraph.Must(t, err)
	return answer
}

func statistics(t *testing.T, value *tensor.Tensor) *api.Statistics {
	return inspect(t, Held(value), api.Query{StatisticsUpTo: math.MaxInt}).Statistics
}
