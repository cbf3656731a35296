package trainrun

import (
	"math"

	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

// Parameter sums up one at some step. Before the first, GradientNorm is NaN and Gradient empty.
type Parameter struct {
	ID              string
	Shape           tensor.Shape
	GradientNorm    float64
	Value, Gradient Histogram
}

// Histogram counts elements in equal bins from -Limit to Limit.
type Histogram struct {
	Bins      [25]int
	Limit     float64
	NotFinite int
}

func histogramOf(t *tensor.Tensor) (h Histogram) {
	if t == nil {
		return h
	}
	for i := range t.Len() {
		if x := t.Float(i); isFinite(x) {
			h.Limit = max(h.Limit, math.Abs(x))
		}
	}
	for i := range t.Len() {
		switch x := t.Float(i); {
		case !isFinite(x):
			h.NotFinite++
		case x == 0:
			h.Bins[len(h.Bins)/2]++
		default:
			h.Bins[min(int((x/h.Limit+1)/2*float64(len(h.Bins))), len(h.Bins)-1)]++
		}
	}
	return h
}

func summarise(parameters []train.Parameter) []Parameter {
	list := make([]Parameter, len(parameters))
	for i, p := range parameters {
		list[i] = Parameter{p.ID, p.Value.Shape(), p.GradientNorm, histogramOf(p.Value), histogramOf(p.Gradient)}
	}
	return list
}
