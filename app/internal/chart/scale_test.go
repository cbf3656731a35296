package chart

import (
	"math"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/app/internal/trainrun"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

func TestAnyRangeGetsRoundTicksAndStaysInItsPlot(t *testing.T) {
	for _, c := range []struct {
		values []float64
		log    bool
		want   []string
	}{
		{[]float64{0.7, 0.01}, false, []string{"0", "0.2", "0.4", "0.6"}},
		{[]float64{2, 0.0005, 0}, true, []string{"0.001", "0.01", "0.1", "1"}},
		{[]float64{-3, -1}, true, []string{"5", "10"}},
		{[]float64{5, 5}, false, []string{"4.5", "5", "5.5"}},
		{[]float64{-math.MaxFloat64, math.MaxFloat64}, false, []string{"-1e308", "0", "1e308"}},
	} {
		var m trainrun.Measure
		for step, value := range c.values {
			m.Training.Add(step+1, value)
		}
		s := newScale(m, c.log)
		var labels []string
		for _, tick := range s.ticks(4) {
			labels = append(labels, s.label(tick))
		}
		if !slices.Equal(labels, c.want) {
			t.Errorf("%v has the ticks %q, want %q", c.values, labels, c.want)
		}
		for _, value := range c.values {
			if y := s.y(value, paint.Box{H: 100}); !(y >= 0 && y <= 100) {
				t.Errorf("%v of %v is drawn at %v", value, c.values, y)
			}
		}
	}
}
