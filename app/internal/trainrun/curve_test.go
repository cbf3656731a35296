package trainrun

import (
	"math"
	"testing"

	"github.com/gradwire/gradwire/tensor"
)

func TestACurveStaysSmallAndKeepsItsMeansAndSpikes(t *testing.T) {
	const steps, spikeAt = 100_000, 77_777
	var ramp, spiked Curve
	for step := 1; step <= steps; step++ {
		ramp.Add(step, float64(step))
		if spiked.Add(step, math.NaN()); step == spikeAt {
			spiked.Add(step, 9)
		} else {
			spiked.Add(step, 0)
		}
	}
	if count := len(ramp.Points); count > mostPoints || count < mostPoints/2 || ramp.Points[count-1].Last != steps {
		t.Fatalf("%d points, of which the last is %+v", count, ramp.Points[count-1])
	}
	next := 1
	for i, p := range ramp.Points {
		if p.First != next || math.Abs(p.Mean-float64(p.First+p.Last)/2) > 1e-6 || p.Low != float64(p.First) || p.High != float64(p.Last) {
			t.Fatalf("point %d is %+v", i, p)
		}
		if next = p.Last + 1; (spiked.Points[i].High == 9) != (p.First <= spikeAt && spikeAt <= p.Last) {
			t.Fatalf("point %d of the spiked curve is %+v", i, spiked.Points[i])
		}
	}
}

func TestAHistogramIsCentredOnZero(t *testing.T) {
	got := histogramOf(tensor.Must(tensor.New([]float64{-4, 0, 0.1, 2, 4, math.NaN(), math.Inf(1)}, 7)))
	if want := (Histogram{Bins: [25]int{0: 1, 12: 2, 18: 1, 24: 1}, Limit: 4, NotFinite: 2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
