package scan

import (
	"context"
	"math"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/tensor"
)

const (
	histogramBins = 40
	// chunkSize is how many elements a scan takes between looks at its context.
	chunkSize = 1 << 16
)

type number interface {
	float32 | float64 | int32 | int64 | uint8
}

// statistics scans t. If ctx ends first, the result means nothing.
func statistics(ctx context.Context, t *tensor.Tensor) *api.Statistics {
	switch t.DType() {
	case tensor.Float32:
		return statisticsOf(ctx, t, tensor.Data[float32](t), false)
	case tensor.Float64:
		return statisticsOf(ctx, t, tensor.Data[float64](t), false)
	case tensor.Int32:
		return statisticsOf(ctx, t, tensor.Data[int32](t), true)
	case tensor.Int64:
		return statisticsOf(ctx, t, tensor.Data[int64](t), true)
	}
	return statisticsOf(ctx, t, t.Bytes(), true)
}

func statisticsOf[T number](ctx context.Context, t *tensor.Tensor, values []T, whole bool) *api.Statistics {
	s := extremes(ctx, t, values)
	if s.Finite == 0 {
		return s
	}
	if s.Min == s.Max {
		s.Mean, s.Histogram = s.Min, []int{s.Finite}
		return s
	}
	// Scaling by a power of two is exact, and keeps sums of huge or tiny values in range.
	_, exponent := math.Frexp(s.Limit())
	scale := math.Ldexp(1, -min(max(exponent, -1000), 1000))
	low, width := s.Min*scale, s.Max*scale-s.Min*scale

	bins := histogramBins
	if whole && s.Max-s.Min < histogramBins {
		bins = int(s.Max-s.Min) + 1
	}
	s.Histogram = make([]int, bins)
	perUnit := float64(bins) / width
	mean := sumChunks(ctx, values, func(chunk []T) (sum float64) {
		for _, value := range chunk {
			if x := float64(value) * scale; IsFinite(x) {
				sum += x
				s.Histogram[min(int((x-low)*perUnit), bins-1)]++
			}
		}
		return sum
	}) / float64(s.Finite)
	variance := sumChunks(ctx, values, func(chunk []T) (sum float64) {
		for _, value := range chunk {
			if gap := float64(value)*scale - mean; IsFinite(gap) {
				sum += gap * gap
			}
		}
		return sum
	}) / float64(s.Finite)
	s.Mean, s.Std = mean/scale, math.Sqrt(variance)/scale
	return s
}

func extremes[T number](ctx context.Context, t *tensor.Tensor, values []T) *api.Statistics {
	s := &api.Statistics{}
	var least, most T
	var minAt, maxAt int
	for i, value := range values {
		if i%chunkSize == 0 && ctx.Err() != nil {
			return &api.Statistics{}
		}
		switch x := float64(value); {
		case IsFinite(x):
			if s.Finite == 0 || value < least {
				least, minAt = value, i
			}
			if s.Finite == 0 || value > most {
				most, maxAt = value, i
			}
			s.Finite++
		case math.IsNaN(x):
			s.NaNs++
		default:
			s.Infs++
		}
	}
	if s.Finite > 0 {
		s.Min, s.Max, s.MinText, s.MaxText = float64(least), float64(most), t.Text(minAt), t.Text(maxAt)
	}
	return s
}

func sumChunks[T number](ctx context.Context, values []T, sum func([]T) float64) (total float64) {
	for start := 0; start < len(values) && ctx.Err() == nil; start += chunkSize {
		total += sum(values[start:min(start+chunkSize, len(values))])
	}
	return total
}

// IsFinite reports whether x is neither NaN nor an infinity.
func IsFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Summarize looks at every element.
func Summarize(t *tensor.Tensor) api.Summary {
	s := api.Summary{Min: math.Inf(1), Max: math.Inf(-1)}
	for i := range t.Len() {
		x := t.Float(i)
		if math.IsNaN(x) {
			s.NaNs++
			continue
		}
		if math.IsInf(x, 0) {
			s.Infs++
		}
		s.Min, s.Max, s.Mean = min(s.Min, x), max(s.Max, x), s.Mean+x
	}
	if s.Mean /= float64(t.Len() - s.NaNs); s.NaNs == t.Len() {
		s.Min, s.Max = math.NaN(), math.NaN()
	}
	return s
}
