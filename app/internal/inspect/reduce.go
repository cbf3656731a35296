package inspect

import (
	"context"
	"math"
	"slices"
)

// sample is an element of a view.
type sample struct {
	position int // -1 for none
	value    float64
}

// valueRange is the extent of some finite values.
type valueRange struct{ low, high float64 }

var noValues = valueRange{math.Inf(1), math.Inf(-1)}

func (r valueRange) empty() bool { return r.low > r.high }

func (r *valueRange) include(x float64) {
	if x < r.low {
		r.low = x
	}
	if x > r.high {
		r.high = x
	}
}

// share returns where x lies in the range, from 0 to 1; the middle if the range is one value.
func (r valueRange) share(x float64) float64 {
	switch width := r.high - r.low; {
	case width <= 0:
		return 0.5
	case math.IsInf(width, 0):
		return (x/2 - r.low/2) / (r.high/2 - r.low/2)
	default:
		return (x - r.low) / width
	}
}

// outranks reports whether a deserves the eye more than b: NaN most, then by magnitude.
func outranks(a, b float64) bool {
	return math.Abs(a) > math.Abs(b) || math.IsNaN(a) && !math.IsNaN(b)
}

// dimensions counts the rows and columns of a grid.
type dimensions struct{ rows, cols int }

// grid is a view shrunk for the screen. Each cell holds the element that
// outranks the others that it stands for, so nothing is averaged away.
type grid struct {
	dimensions
	cells          []sample
	values         valueRange
	hasNaN, hasInf bool
	source         dimensions
}

// shrink lays v out as source, and reduces that to target, which is no larger.
// If ctx ends first, the result means nothing.
func shrink(ctx context.Context, v *view, source, target dimensions) *grid {
	g := &grid{dimensions: target, source: source, values: noValues}
	g.cells = slices.Repeat([]sample{{position: -1}}, target.rows*target.cols)
	var cell *sample
	visit := func(position int, value float64) {
		if cell.position < 0 || outranks(value, cell.value) {
			*cell = sample{position, value}
		}
		switch {
		case isFinite(value):
			g.values.include(value)
		case math.IsNaN(value):
			g.hasNaN = true
		default:
			g.hasInf = true
		}
	}
	for row := 0; row < source.rows && ctx.Err() == nil; row++ {
		first := row * source.cols
		for col := range target.cols {
			cell = &g.cells[row*target.rows/source.rows*target.cols+col]
			v.each(first+col*source.cols/target.cols, min(first+(col+1)*source.cols/target.cols, v.len()), visit)
		}
	}
	return g
}

// spreadFaults copies each NaN and infinity to the finite cells around it, for
// grids whose cells are too small to be seen singly. Many are
// seen anyway, and spreading them would spoil their pattern, as of a mask.
func (g *grid) spreadFaults() {
	const rare = 100
	faults := 0
	for _, cell := range g.cells {
		if !isFinite(cell.value) {
			faults++
		}
	}
	if faults > max(len(g.cells)/rare, 1) {
		return
	}
	for i, cell := range slices.Clone(g.cells) {
		if isFinite(cell.value) {
			continue
		}
		for row := max(i/g.cols-1, 0); row <= min(i/g.cols+1, g.rows-1); row++ {
			for col := max(i%g.cols-1, 0); col <= min(i%g.cols+1, g.cols-1); col++ {
				if near := &g.cells[row*g.cols+col]; isFinite(near.value) {
					*near = cell
				}
			}
		}
	}
}

// stretch is a run of consecutive elements in a plot.
type stretch struct {
	values      valueRange
	first, last float64 // finite values, unless values is empty
	notable     sample  // the one that outranks the others
}

// envelope is a view's elements in order, shrunk for the screen.
type envelope struct {
	stretches []stretch
	values    valueRange
}

// trace divides v into count stretches, no more than it has elements. If ctx
// ends first, the result means nothing.
func trace(ctx context.Context, v *view, count int) *envelope {
	e := &envelope{stretches: make([]stretch, count), values: noValues}
	for i := 0; i < count && ctx.Err() == nil; i++ {
		s := stretch{values: noValues, notable: sample{position: -1}}
		v.each(i*v.len()/count, (i+1)*v.len()/count, func(position int, value float64) {
			if s.notable.position < 0 || outranks(value, s.notable.value) {
				s.notable = sample{position, value}
			}
			if isFinite(value) {
				if s.values.empty() {
					s.first = value
				}
				s.last = value
				s.values.include(value)
			}
		})
		if e.stretches[i] = s; !s.values.empty() {
			e.values.include(s.values.low)
			e.values.include(s.values.high)
		}
	}
	return e
}
