package scan

import (
	"context"
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/tensor"
)

// outranks reports whether a deserves the eye more than b: NaN most, then by magnitude.
func outranks(a, b float64) bool {
	return math.Abs(a) > math.Abs(b) || math.IsNaN(a) && !math.IsNaN(b)
}

// shrink lays v out as source, and reduces that to target, which is no larger.
// If ctx ends first, the result means nothing.
func shrink(ctx context.Context, t *tensor.Tensor, v *View, source, target api.Size) *api.Grid {
	g := &api.Grid{Size: target, Source: source, Values: api.NoValues}
	g.Cells = slices.Repeat([]api.Element{{Position: -1}}, target.Rows*target.Cols)
	var cell *api.Element
	visit := func(position int, value float64) {
		if cell.Position < 0 || outranks(value, cell.Value) {
			*cell = api.Element{Position: position, Value: value}
		}
		switch {
		case IsFinite(value):
			g.Values.Include(value)
		case math.IsNaN(value):
			g.HasNaN = true
		default:
			g.HasInf = true
		}
	}
	for row := 0; row < source.Rows && ctx.Err() == nil; row++ {
		first := row * source.Cols
		for col := range target.Cols {
			cell = &g.Cells[row*target.Rows/source.Rows*target.Cols+col]
			v.each(t, first+col*source.Cols/target.Cols, min(first+(col+1)*source.Cols/target.Cols, v.Len()), visit)
		}
	}
	return g
}

// envelope divides v into count stretches, no more than it has elements. If ctx
// ends first, the result means nothing.
func envelope(ctx context.Context, t *tensor.Tensor, v *View, count int) *api.Envelope {
	e := &api.Envelope{Stretches: make([]api.Stretch, count), Values: api.NoValues}
	for i := 0; i < count && ctx.Err() == nil; i++ {
		s := api.Stretch{Values: api.NoValues, Notable: api.Element{Position: -1}}
		v.each(t, i*v.Len()/count, (i+1)*v.Len()/count, func(position int, value float64) {
			if s.Notable.Position < 0 || outranks(value, s.Notable.Value) {
				s.Notable = api.Element{Position: position, Value: value}
			}
			if IsFinite(value) {
				if s.Values.Empty() {
					s.First = value
				}
				s.Last = value
				s.Values.Include(value)
			}
		})
		if e.Stretches[i] = s; !s.Values.Empty() {
			e.Values.Include(s.Values.Low)
			e.Values.Include(s.Values.High)
		}
	}
	return e
}

// findFault returns the first element that is not finite from a position on, or else before it.
func findFault(ctx context.Context, t *tensor.Tensor, v *View, from int) api.Element {
	found := api.Element{Position: -1}
	visit := func(position int, value float64) {
		if !IsFinite(value) && found.Position < 0 {
			found = api.Element{Position: position, Value: value}
		}
	}
	for _, part := range [][2]int{{from, v.Len()}, {0, from}} {
		for start := part[0]; start < part[1] && found.Position < 0 && ctx.Err() == nil; start += chunkSize {
			v.each(t, start, min(start+chunkSize, part[1]), visit)
		}
	}
	return found
}
