package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/app/internal/trainrun"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

// scale is a chart's upright axis. On a log scale low and high are powers of ten, and what is not positive lies on the floor.
type scale struct {
	low, high  float64
	log, share bool
}

func newScale(m trainrun.Measure, log bool) scale {
	if m.Share {
		return scale{0, 1, false, true}
	}
	s := scale{low: math.Inf(1), high: math.Inf(-1), log: log}
	for _, p := range slices.Concat(m.Training.Points, m.Validation.Points) {
		for _, value := range []float64{p.Low, p.Mean, p.High} {
			if !log || value > 0 {
				s.low, s.high = min(s.low, s.along(value)), max(s.high, s.along(value))
			}
		}
	}
	switch {
	case s.low > s.high:
		s.low, s.high = 0, 1
	case s.high-s.low <= 1e-9*math.Abs(s.high):
		room := max(math.Abs(s.high)/10, 0.1)
		s.low, s.high = s.low-room, s.high+room
	case !log && s.low > 0 && s.low < s.high/3:
		s.low = 0
	}
	return s
}

func (s scale) along(value float64) float64 {
	if s.log {
		return math.Log10(max(value, math.SmallestNonzeroFloat64))
	}
	return value
}

func (s scale) y(value float64, plot paint.Box) float32 {
	// Halves keep the widest range finite.
	share := (s.along(value)/2 - s.low/2) / (s.high/2 - s.low/2)
	return plot.Y + plot.H*float32(1-min(max(share, 0), 1))
}

// ticks returns round values in the range, with at most that many gaps between them.
func (s scale) ticks(most int) (values []float64) {
	low, high, powers := s.low, s.high, s.log && s.high-s.low >= 1.5
	if s.log && !powers {
		low, high = math.Pow(10, low), math.Pow(10, high)
	}
	least := high/float64(most) - low/float64(most)
	unit := math.Pow(10, math.Floor(math.Log10(least)))
	step := 10 * unit
	for _, times := range []float64{5, 2, 1} {
		if times*unit >= least {
			step = times * unit
		}
	}
	if powers {
		step = max(step, 1)
	}
	for i := range most + 1 {
		switch value := (math.Ceil(low/step)+float64(i))*step + 0; {
		case !(value <= high):
		case powers:
			values = append(values, math.Pow(10, value))
		default:
			values = append(values, value)
		}
	}
	return values
}

func (s scale) label(value float64) string {
	if s.share {
		return fmt.Sprintf("%.0f%%", 100*value)
	}
	return figures(value, 5)
}

func number(x float64) string { return figures(x, 3) }

// figures writes x to that many figures, with no padding in its exponent or zeros at the end of its fraction.
func figures(x float64, count int) string {
	text := strconv.FormatFloat(x, 'g', count, 64)
	if size := math.Abs(x); size > 0 && size < 1e-3 {
		digits, power, _ := strings.Cut(strconv.FormatFloat(x, 'e', count-1, 64), "e")
		text = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".") + "e" + power
	}
	return shortExponent.Replace(text)
}

var shortExponent = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-")
