package inspect

import (
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/tensor"
)

// span is what a slice takes from one axis.
type span struct {
	start, step, count int
	dropped            bool // taken by a plain index, so not an axis of the view
}

// view is a strided selection from a tensor, which it shares. It never changes.
//
// Its elements have positions, counted row-major within the view. As a grid,
// its last axis makes the columns and the others flatten into rows; a single
// axis makes one column.
type view struct {
	tensor     *tensor.Tensor
	spans      []span // one for each axis of the tensor
	kept       []int  // the axes that are not dropped
	strides    []int
	rows, cols int
}

func newView(t *tensor.Tensor, spans []span) *view {
	v := &view{tensor: t, spans: spans, strides: t.Shape().Strides(), rows: 1, cols: 1}
	for axis, s := range spans {
		if !s.dropped {
			v.kept = append(v.kept, axis)
		}
	}
	for _, axis := range v.rowAxes() {
		v.rows *= spans[axis].count
	}
	if v.hasColumns() {
		v.cols = v.columnSpan().count
	}
	return v
}

func wholeView(t *tensor.Tensor) *view { return newView(t, wholeSpans(t.Shape())) }

func wholeSpans(shape tensor.Shape) []span {
	spans := make([]span, len(shape))
	for axis, size := range shape {
		spans[axis] = span{step: 1, count: size}
	}
	return spans
}

func (v *view) len() int         { return v.rows * v.cols }
func (v *view) hasColumns() bool { return len(v.kept) > 1 }
func (v *view) columnSpan() span { return v.spans[v.kept[len(v.kept)-1]] }

func (v *view) rowAxes() []int {
	if v.hasColumns() {
		return v.kept[:len(v.kept)-1]
	}
	return v.kept
}

// element returns the tensor's flat index of the element at a position.
func (v *view) element(position int) int {
	flat := 0
	for axis := len(v.spans) - 1; axis >= 0; axis-- {
		s := v.spans[axis]
		flat += (s.start + position%s.count*s.step) * v.strides[axis]
		position /= s.count
	}
	return flat
}

// each visits the values at the positions from start up to stop, in order.
func (v *view) each(start, stop int, visit func(position int, value float64)) {
	run, stride := 1, 0
	if len(v.kept) > 0 {
		axis := v.kept[len(v.kept)-1]
		run, stride = v.spans[axis].count, v.spans[axis].step*v.strides[axis]
	}
	for position := start; position < stop; {
		end := min((position/run+1)*run, stop)
		for flat := v.element(position); position < end; position, flat = position+1, flat+stride {
			visit(position, v.tensor.Float(flat))
		}
	}
}

// rowLabel returns the tensor's indices of a row, such as "3" or "0,2,1".
func (v *view) rowLabel(row int) string {
	index := v.tensor.Shape().Index(v.element(row * v.cols))
	var shown []int
	for _, axis := range v.rowAxes() {
		shown = append(shown, index[axis])
	}
	return joinInts(shown, ",")
}

// longestRowLabel returns how many characters a row's label can have.
func (v *view) longestRowLabel() int {
	var last []int
	for _, axis := range v.rowAxes() {
		last = append(last, v.spans[axis].greatest())
	}
	return len(joinInts(last, ","))
}

func (v *view) columnLabel(col int) string {
	if !v.hasColumns() {
		return ""
	}
	s := v.columnSpan()
	return strconv.Itoa(s.start + col*s.step)
}

// indexLabel returns the tensor's index of the element at a position, such as "[3, 0]".
func (v *view) indexLabel(position int) string {
	return "[" + joinInts(v.tensor.Shape().Index(v.element(position)), ", ") + "]"
}

// describe returns the index and the exact value of the element at a position.
func (v *view) describe(position int) string {
	return v.indexLabel(position) + " = " + v.tensor.Text(v.element(position))
}

func (s span) greatest() int { return max(s.start, s.start+(s.count-1)*s.step) }

func joinInts(values []int, separator string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = strconv.Itoa(value)
	}
	return strings.Join(texts, separator)
}
