package conv

import (
	"math"
	"math/bits"
)

// Winograd's method makes several results from the same 36 products, and the rounding error of each result is some
// units in the last place of the largest product, their peak. That is harmless unless the peak comes from a value that the
// result should not feel. So a result that is far below its peak is suspect. Mostly its terms have only cancelled, as they
// would in a direct sum, and a look at the first few shows that. If all of its terms are small too, it is inaccurate.
const (
	// A result is suspect if its peak is suspectRatio times as large.
	suspectRatio = 1 << 9
	// A suspect is inaccurate if its peak is inaccurateRatio times the root of the sum of its terms' squares.
	inaccurateRatio = 1 << 6
	// headroom is more than the factor by which a result can exceed its peak.
	headroom = 1 << 6
)

// outlierCheck finds the suspects among the results for one panel. The assembly checks no bounds.
type outlierCheck struct {
	// values has the products when they are measured, with the pairs of points stride apart. It has the results after that.
	values []float32
	stride int
	// weights is from peakWeights.
	weights *[pairs]float32
	// peaks has an element for each column of the products. It is multiplied by headroom, so that it is not finite if a result is not.
	peaks []float32
	// from locates each result's panelWidth lanes in values, and columns locates them in peaks.
	from, columns []int32
	// at is the index in those of the next result to look at. suspects has a bit for each of its lanes.
	at       int
	suspects uint16
	// floors has for each lane the peak below which no result is suspect.
	floors [panelWidth]float32
	// gain is a constant, for the assembly.
	gain float32
}

// peakWeights has, for each pair of points, the most that its product counts for in a result, times headroom.
// matrix has a row for each point, with its coefficients along one axis.
func peakWeights(matrix [][]float64) *[pairs]float32 {
	var greatest [side]float64
	for point, row := range matrix {
		for _, coefficient := range row {
			greatest[point] = max(greatest[point], math.Abs(coefficient))
		}
	}
	var weights [pairs]float32
	for pair := range weights {
		weights[pair] = float32(headroom * greatest[pair/side] * greatest[pair%side])
	}
	return &weights
}

// newOutlierCheck takes the epilogue of a panel's results. What that adds to a result is one of its terms.
func newOutlierCheck(weights *[pairs]float32, e *Epilogue, p panel) outlierCheck {
	const minNormal = 0x1p-126
	s := outlierCheck{weights: weights, gain: headroom * suspectRatio}
	at := func(values []float32, lane int, otherwise float32) float32 {
		if values == nil || lane >= p.cols {
			return otherwise
		}
		return values[p.filter+lane]
	}
	for lane := range s.floors {
		offset := at(e.Bias, lane, 0) + at(e.Centre, lane, 0) + at(e.Shift, lane, 0)/at(e.Scale, lane, 1)
		if s.floors[lane] = abs(offset) * (headroom * inaccurateRatio); !(s.floors[lane] > minNormal && s.floors[lane] <= math.MaxFloat32) {
			s.floors[lane] = minNormal
		}
	}
	return s
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// portableMeasure sets the peaks.
func (s *outlierCheck) portableMeasure() {
	for column := range s.peaks {
		var peak float32
		for pair, weight := range s.weights {
			peak = max(peak, abs(s.values[pair*s.stride+column])*weight)
		}
		s.peaks[column] = peak
	}
}

// portableNext moves on to the first result that has a suspect lane, or to the end.
func (s *outlierCheck) portableNext() {
	for ; s.at < len(s.from); s.at++ {
		s.suspects = 0
		for lane, result := range s.values[s.from[s.at]:][:panelWidth] {
			if peak := s.peak(lane); !(abs(result)*s.gain > peak || s.floors[lane] > peak) {
				s.suspects |= 1 << lane
			}
		}
		if s.suspects != 0 {
			return
		}
	}
}

func (s *outlierCheck) peak(lane int) float32 { return s.peaks[int(s.columns[s.at])+lane] }

// nextInaccurate moves on to the first result that has an inaccurate lane, and reports whether there is one.
// exceeds reports whether the sum of the squares of the terms of the result at s.at passes a bound.
func (s *outlierCheck) nextInaccurate(exceeds func(lane int, bound float64) bool) bool {
	for s.next(); s.at < len(s.from); s.next() {
		for ; s.suspects != 0; s.suspects &= s.suspects - 1 {
			lane := bits.TrailingZeros16(s.suspects)
			if size := float64(s.peak(lane)) / (headroom * inaccurateRatio); !(size <= math.MaxFloat32) || !exceeds(lane, size*size) {
				return true
			}
		}
		s.at++
	}
	return false
}
