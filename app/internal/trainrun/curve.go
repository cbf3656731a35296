package trainrun

import (
	"math"
	"slices"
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
