package scan

import (
	"context"
	"iter"
	"math"
	"unicode/utf8"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/tensor"
)

const (
	histogramBins = 40
	// chunkSize is how many elements a scan takes between looks at its context.
	chunkSize = 1 << 16
)

// statistics scans t. If ctx ends first, the result means nothing.
func statistics(ctx context.Context, t *tensor.Tensor) *api.Statistics {
	if t.DType() == tensor.String {
		return textStatistics(t)
	}
	s := extremes(ctx, t)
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
	if !t.DType().IsFloat() && s.Max-s.Min < histogramBins {
		bins = int(s.Max-s.Min) + 1
	}
	s.Histogram = make([]int, bins)
	perUnit := float64(bins) / width
	mean := sumChunks(ctx, t, func(chunk []float64) (sum float64) {
		for _, value := range chunk {
			if x := value * scale; IsFinite(x) {
				sum += x
				s.Histogram[min(int((x-low)*perUnit), bins-1)]++
			}
		}
		return sum
	}) / float64(s.Finite)
	variance := sumChunks(ctx, t, func(chunk []float64) (sum float64) {
		for _, value := range chunk {
			if gap := value*scale - mean; IsFinite(gap) {
				sum += gap * gap
			}
		}
		return sum
	}) / float64(s.Finite)
	s.Mean, s.Std = mean/scale, math.Sqrt(variance)/scale
	return s
}

func extremes(ctx context.Context, t *tensor.Tensor) *api.Statistics {
	s, dtype := &api.Statistics{}, t.DType()
	lowest, highest := dtype.Range()
	_, normal := dtype.Smallest()
	// A float64 cannot tell all 64-bit integers apart. Those that it takes for one lie close together, so their bits are in order.
	long := dtype.IsInteger() && dtype.Bits() == 64
	var minAt, maxAt int
	for start, chunk := range chunks(ctx, t) {
		for i, x := range chunk {
			switch size := math.Abs(x); {
			case math.IsNaN(x):
				s.NaNs++
				continue
			case size > math.MaxFloat64:
				s.Infs++
				continue
			case size == 0:
				s.Zeros++
			case size < normal:
				s.Subnormal++
			}
			if s.Finite == 0 || x < s.Min || long && x == s.Min && t.Bits(start+i) < t.Bits(minAt) {
				s.Min, minAt = x, start+i
			}
			if s.Finite == 0 || x > s.Max || long && x == s.Max && t.Bits(start+i) > t.Bits(maxAt) {
				s.Max, maxAt = x, start+i
			}
			if s.Finite++; x == lowest && t.Bits(start+i) == dtype.FromFloat(lowest) {
				s.AtLowest++
			} else if x == highest && t.Bits(start+i) == dtype.FromFloat(highest) {
				s.AtHighest++
			}
		}
	}
	if s.Finite > 0 {
		s.MinText, s.MaxText = t.Text(minAt), t.Text(maxAt)
	}
	return s
}

// chunks yields t's elements some at a time, each lot with its offset, until ctx ends. The next lot overwrites the last.
func chunks(ctx context.Context, t *tensor.Tensor) iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		const length = 2048
		buffer := make([]float64, min(length, t.Len()))
		for start, count := 0, t.Len(); start < count && ctx.Err() == nil; start += length {
			chunk := buffer[:min(length, count-start)]
			if t.DType() == tensor.Float32 {
				for i, x := range tensor.Data[float32](t)[start:][:len(chunk)] {
					chunk[i] = float64(x)
				}
			} else {
				for i := range chunk {
					chunk[i] = t.Float(start + i)
				}
			}
			if !yield(start, chunk) {
				return
			}
		}
	}
}

func sumChunks(ctx context.Context, t *tensor.Tensor, sum func([]float64) float64) (total float64) {
	for _, chunk := range chunks(ctx, t) {
		total += sum(chunk)
	}
	return total
}

func textStatistics(t *tensor.Tensor) *api.Statistics {
	s, seen := &api.Statistics{}, map[uint64]bool{}
	for i := range t.Len() {
		if !seen[t.Bits(i)] {
			seen[t.Bits(i)], s.Texts, s.Longest = true, s.Texts+1, max(s.Longest, utf8.RuneCountInString(t.Text(i)))
		}
	}
	return s
}

// IsFinite reports whether x is neither NaN nor an infinity.
func IsFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Summarize looks at every element.
func Summarize(t *tensor.Tensor) api.Summary {
	if t.DType() == tensor.String {
		return api.Summary{Min: math.NaN(), Max: math.NaN(), Mean: math.NaN(), Texts: textStatistics(t).Texts}
	}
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
