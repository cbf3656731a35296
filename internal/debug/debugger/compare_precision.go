package debugger

import (
	"context"
	"math"

	"github.com/x448/float16"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// withFloat64 compares the run with one that starts from the same numbers and has float64 for float32.
func (c *comparer) withFloat64(ctx context.Context) error {
	fed := map[*model.Node]*tensor.Tensor{}
	doc, wide := *c.Checked.Document, c.Subject
	doc.Body = *edit.Widen(c.Checked, func(e *model.Entry, n *model.Node) { fed[n] = c.Run.Feeds[e.Output(0)] })
	data := func(n *model.Node) (*tensor.Tensor, error) { return fed[n], nil }
	wide.Checked = doc.Check(model.Options{Dims: c.Checked.Sizes, Data: data})
	wide.Run.Feeds = nil
	for i, e := range wide.Checked.Entries {
		if e.Cause != nil && c.Checked.Entries[i].Cause == nil {
			return e.Cause
		}
	}
	return c.beside(ctx, wide, nil)
}

// rounding is a 16-bit type, as the function that rounds to its nearest number.
type rounding func(float32) float32

// roundings has each by its name.
var roundings = map[string]rounding{"float16": toFloat16, "bfloat16": toBFloat16}

// toFloat16 rounds to IEEE half precision.
func toFloat16(x float32) float32 { return float16.Fromfloat32(x).Float32() }

// toBFloat16 rounds to the top half of a float32, with ties to even.
func toBFloat16(x float32) float32 {
	if math.IsNaN(float64(x)) {
		return x
	}
	bits := math.Float32bits(x)
	return math.Float32frombits((bits + 0x7fff + bits>>16&1) &^ 0xffff)
}

// rounded compares a run that rounds each node's result with the run as it is, which is then the reference.
func (c *comparer) rounded(ctx context.Context, round rounding) error {
	return c.beside(ctx, c.Subject, func(r *nodeResult, output int) (changed bool) {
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
			if c.report.Overflow == nil && math.IsInf(float64(rounded), 0) {
				c.report.Overflow = &api.Difference{
					ValueID: r.id(output), Passes: r.Passes, Index: t.Shape().Index(i), Value: float64(rounded), Reference: x,
				}
			}
			if changed = true; t.DType() == tensor.Float32 {
				tensor.Data[float32](t)[i] = rounded
			} else {
				tensor.Data[float64](t)[i] = float64(rounded)
			}
		}
		return changed
	})
}
