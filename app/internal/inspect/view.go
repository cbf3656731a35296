package inspect

import (
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
)

// view is a slice of a value.
type view struct {
	*scan.View
	value *Value
}

func wholeView(value *Value) *view {
	return &view{scan.NewView(value.shape, scan.WholeSpans(value.shape)), value}
}

// rowLabel returns the tensor's indices of a row, such as "3" or "0,2,1".
func (v *view) rowLabel(row int) string {
	index := v.value.Shape().Index(v.Offset(row * v.Cols))
	var shown []int
	for _, axis := range v.RowAxes() {
		shown = append(shown, index[axis])
	}
	return joinInts(shown, ",")
}

// longestRowLabel returns how many characters a row's label can have.
func (v *view) longestRowLabel() int {
	var last []int
	for _, axis := range v.RowAxes() {
		last = append(last, greatest(v.Spans[axis]))
	}
	return len(joinInts(last, ","))
}

func (v *view) columnLabel(col int) string {
	if !v.HasColumns() {
		return ""
	}
	s := v.ColumnSpan()
	return strconv.Itoa(s.Start + col*s.Step)
}

// indexLabel returns the tensor's index of the element at a position, such as "[3, 0]".
func (v *view) indexLabel(position int) string {
	return "[" + joinInts(v.value.Shape().Index(v.Offset(position)), ", ") + "]"
}

// describe returns the index and the exact value of the element at a position.
func (v *view) describe(position int) string {
	return v.indexLabel(position) + " = " + v.value.text(v.Offset(position))
}

func greatest(s api.Span) int { return max(s.Start, s.Start+(s.Count-1)*s.Step) }

func joinInts(values []int, separator string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = strconv.Itoa(value)
	}
	return strings.Join(texts, separator)
}
