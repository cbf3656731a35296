package trainrun

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

// mostPoints bounds a curve's memory, and the work of drawing it.
const mostPoints = 160

// Point stands for the readings of the steps from First to Last.
type Point struct {
	First, Last     int
	Mean, Low, High float64
	count           int
}

func (p Point) joined(next Point) Point {
	count := p.count + next.count
	share := float64(next.count) / float64(count)
	return Point{p.First, next.Last, p.Mean*(1-share) + next.Mean*share, min(p.Low, next.Low), max(p.High, next.High), count}
}

// Curve is a number over the steps. When it is full, neighbours are joined, so that a spike is never lost.
type Curve struct {
	Points []Point
	// each is how many readings make a whole point, less one.
	each int
}

// Add passes over a reading that is not finite.
func (c *Curve) Add(step int, value float64) {
	if !isFinite(value) {
		return
	}
	p := Point{step, step, value, value, value, 1}
	if last := len(c.Points) - 1; last >= 0 && c.Points[last].count <= c.each {
		c.Points[last] = c.Points[last].joined(p)
		return
	}
	if len(c.Points) == mostPoints {
		for i := range mostPoints / 2 {
			c.Points[i] = c.Points[2*i].joined(c.Points[2*i+1])
		}
		c.Points, c.each = c.Points[:mostPoints/2], 2*c.each+1
	}
	c.Points = append(c.Points, p)
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// Measure is one quantity, on the training batches and on the validation rows.
type Measure struct {
	Name                 string
	Training, Validation Curve
	// Share marks one that lies between 0 and 1.
	Share bool
}

func (m Measure) clone() Measure {
	m.Training.Points, m.Validation.Points = slices.Clone(m.Training.Points), slices.Clone(m.Validation.Points)
	return m
}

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
