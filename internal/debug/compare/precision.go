package compare

import (
	"context"
	"math"

	"github.com/x448/float16"

	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// Float64 compares the run with one that starts from the same numbers and has float64 for float32.
func (s Subject) Float64(ctx context.Context) (*Report, error) {
	feeds := s.Run.Feeds
	if feeds == nil {
		feeds = s.Checked.Feeds
	}
	fed := map[*model.Node]*tensor.Tensor{}
	doc, wide := *s.Checked.Document, s
	doc.Body = *edit.Widen(s.Checked, func(e *model.Entry, n *model.Node) { fed[n] = feeds[e.Output(0)] })
	wide.Checked = doc.Check(model.Options{Dims: s.Checked.Sizes, Data: func(n *model.Node) (*tensor.Tensor, error) { return fed[n], nil }})
	wide.Run.Feeds = nil
	for i, e := range wide.Checked.Entries {
		if e.Cause != nil && s.Checked.Entries[i].Cause == nil {
			return nil, e.Cause
		}
	}
	return s.beside(ctx, wide, nil)
}

// Narrow is a 16-bit type, as the function that rounds to its nearest number.
type Narrow func(float32) float32

// Narrows has each by its name.
var Narrows = map[string]Narrow{"float16": Float16, "bfloat16": BFloat16}

// Float16 rounds to IEEE half precision.
func Float16(x float32) float32 { return float16.Fromfloat32(x).Float32() }

// BFloat16 rounds to the top half of a float32, with ties to even.
func BFloat16(x float32) float32 {
	if math.IsNaN(float64(x)) {
		return x
	}
	bits := math.Float32bits(x)
	return math.Float32frombits((bits + 0x7fff + bits>>16&1) &^ 0xffff)
}

// Rounded compares a run that rounds each node's result with the run as it is, which is then the reference.
// If the rounded run fails, the report has what was found until then.
func (s Subject) Rounded(ctx context.Context, round Narrow) (*Report, error) {
	var overflow *Difference
	report, err := s.beside(ctx, s, func(r *debugger.Result, output int) (changed bool) {
		t := r.Values[output]
		if !t.DType().IsFloat() {
			return false
		}
		for i := range t.Len() {
			x := t.Float(i)
			rounded := round(float32(x))
			if float64(rounded) == x || math.IsNaN(x) {
				continue
			}
			if overflow == nil && math.IsInf(float64(rounded), 0) {
				overflow = &Difference{Entry: r.Entry, Output: output, Passes: r.Passes, Index: t.Shape().Index(i), Value: float64(rounded), Reference: x}
			}
			if changed = true; t.DType() == tensor.Float32 {
				tensor.Data[float32](t)[i] = rounded
			} else {
				tensor.Data[float64](t)[i] = float64(rounded)
			}
		}
		return changed
	})
	if report != nil {
		report.Overflow = overflow
	}
	return report, err
}
