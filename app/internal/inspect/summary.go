package inspect

import (
	"context"
	"math"

	"github.com/gradwire/gradwire/tensor"
)

const (
	histogramBins = 40
	// chunkSize is how many elements a scan takes between looks at its context.
	chunkSize = 1 << 16
)

// summary describes the finite elements of a tensor, and counts the others.
type summary struct {
	finite, nans, infs int
	// The extremes are also kept by index, because a float64 cannot hold every int64.
	minAt, maxAt int
	min, max     float64
	mean, std    float64 // std is that of the population, as in NumPy
	histogram    []int   // equal bins from min to max
}

// limit returns the greatest finite magnitude.
func (s *summary) limit() float64 { return max(-s.min, s.max) }

type number interface {
	float32 | float64 | int32 | int64 | uint8
}

// summarise scans t. If ctx ends first, the result means nothing.
func summarise(ctx context.Context, t *tensor.Tensor) *summary {
	switch t.DType() {
	case tensor.Float32:
		return summariseValues(ctx, tensor.Data[float32](t), false)
	case tensor.Float64:
		return summariseValues(ctx, tensor.Data[float64](t), false)
	case tensor.Int32:
		return summariseValues(ctx, tensor.Data[int32](t), true)
	case tensor.Int64:
		return summariseValues(ctx, tensor.Data[int64](t), true)
	}
	return summariseValues(ctx, t.Bytes(), true)
}

func summariseValues[T number](ctx context.Context, values []T, whole bool) *summary {
	s := extremes(ctx, values)
	if s.finite == 0 {
		return s
	}
	if s.min == s.max {
		s.mean, s.histogram = s.min, []int{s.finite}
		return s
	}
	// Scaling by a power of two is exact, and keeps sums of huge or tiny values in range.
	_, exponent := math.Frexp(s.limit())
	scale := math.Ldexp(1, -min(max(exponent, -1000), 1000))
	low, width := s.min*scale, s.max*scale-s.min*scale

	bins := histogramBins
	if whole && s.max-s.min < histogramBins {
		bins = int(s.max-s.min) + 1
	}
	s.histogram = make([]int, bins)
	perUnit := float64(bins) / width
	mean := sumChunks(ctx, values, func(chunk []T) (sum float64) {
		for _, value := range chunk {
			if x := float64(value) * scale; isFinite(x) {
				sum += x
				s.histogram[min(int((x-low)*perUnit), bins-1)]++
			}
		}
		return sum
	}) / float64(s.finite)
	variance := sumChunks(ctx, values, func(chunk []T) (sum float64) {
		for _, value := range chunk {
			if gap := float64(value)*scale - mean; isFinite(gap) {
				sum += gap * gap
			}
		}
		return sum
	}) / float64(s.finite)
	s.mean, s.std = mean/scale, math.Sqrt(variance)/scale
	return s
}

func extremes[T number](ctx context.Context, values []T) *summary {
	s := &summary{}
	var least, most T
	for i, value := range values {
		if i%chunkSize == 0 && ctx.Err() != nil {
			return &summary{}
		}
		switch x := float64(value); {
		case isFinite(x):
			if s.finite == 0 || value < least {
				least, s.minAt = value, i
			}
			if s.finite == 0 || value > most {
				most, s.maxAt = value, i
			}
			s.finite++
		case math.IsNaN(x):
			s.nans++
		default:
			s.infs++
		}
	}
	s.min, s.max = float64(least), float64(most)
	return s
}

func sumChunks[T number](ctx context.Context, values []T, sum func([]T) float64) (total float64) {
	for start := 0; start < len(values) && ctx.Err() == nil; start += chunkSize {
		total += sum(values[start:min(start+chunkSize, len(values))])
	}
	return total
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
