package scan

import (
	"slices"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/tensor"
)

// View is a strided selection from a tensor of some shape. It never changes.
//
// Its elements have positions, counted row-major within the view. As a grid,
// its last axis makes the columns and the others flatten into rows; a single
// axis makes one column.
type View struct {
	Spans      []api.Span // one for each axis of the tensor
	Kept       []int      // the axes that are not dropped
	Rows, Cols int

	shape   tensor.Shape
	strides []int
}

// NewView applies spans, one for each axis, to a shape.
func NewView(shape tensor.Shape, spans []api.Span) *View {
	v := &View{Spans: spans, shape: shape, strides: shape.Strides(), Rows: 1, Cols: 1}
	for axis, s := range spans {
		if !s.Dropped {
			v.Kept = append(v.Kept, axis)
		}
	}
	for _, axis := range v.RowAxes() {
		v.Rows *= spans[axis].Count
	}
	if v.HasColumns() {
		v.Cols = v.ColumnSpan().Count
	}
	return v
}

// WholeSpans returns the spans that take all of a shape.
func WholeSpans(shape tensor.Shape) []api.Span {
	spans := make([]api.Span, len(shape))
	for axis, size := range shape {
		spans[axis] = api.Span{Step: 1, Count: size}
	}
	return spans
}

// Len counts the elements.
func (v *View) Len() int { return v.Rows * v.Cols }

// HasColumns reports whether the view has more than one axis.
func (v *View) HasColumns() bool { return len(v.Kept) > 1 }

// ColumnSpan returns the span of the last axis.
func (v *View) ColumnSpan() api.Span { return v.Spans[v.Kept[len(v.Kept)-1]] }

// RowAxes returns the axes that flatten into rows.
func (v *View) RowAxes() []int {
	if v.HasColumns() {
		return v.Kept[:len(v.Kept)-1]
	}
	return v.Kept
}

// Offset returns the tensor's flat index of the element at a position.
func (v *View) Offset(position int) int {
	flat := 0
	for axis := len(v.Spans) - 1; axis >= 0; axis-- {
		s := v.Spans[axis]
		flat += (s.Start + position%s.Count*s.Step) * v.strides[axis]
		position /= s.Count
	}
	return flat
}

// each visits the values at the positions from start up to stop, in order.
func (v *View) each(t *tensor.Tensor, start, stop int, visit func(position int, value float64)) {
	run, stride := 1, 0
	if len(v.Kept) > 0 {
		axis := v.Kept[len(v.Kept)-1]
		run, stride = v.Spans[axis].Count, v.Spans[axis].Step*v.strides[axis]
	}
	for position := start; position < stop; {
		end := min((position/run+1)*run, stop)
		for flat := v.Offset(position); position < end; position, flat = position+1, flat+stride {
			visit(position, t.Float(flat))
		}
	}
}

// Plane returns plane i of v, and its indices in the tensor.
func (v *View) Plane(i int) (plane *View, index []int) {
	spans := slices.Clone(v.Spans)
	for _, axis := range slices.Backward(v.Kept[:len(v.Kept)-2]) {
		s := spans[axis]
		spans[axis] = api.Span{Start: s.Start + i%s.Count*s.Step, Step: 1, Count: 1, Dropped: true}
		index, i = slices.Insert(index, 0, spans[axis].Start), i/s.Count
	}
	return NewView(v.shape, spans), index
}
