package debugger

import (
	"context"
	"math"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// withFloat64 compares the run with one that starts from the same numbers and has float64 for every float that it computes in.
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

// rounded compares a run that rounds each node's result to a type with the run as it is, which is then the reference.
func (c *comparer) rounded(ctx context.Context, to tensor.DType) error {
	return c.beside(ctx, c.Subject, func(r *nodeResult, output int) (changed bool) {
		t := r.Values[output]
		if !t.DType().IsFloat() || !t.DType().HasArithmetic() {
			return false
		}
		for i := range t.Len() {
			x := t.Float(i)
			rounded := to.Float(to.FromFloat(x))
			if rounded == x || math.IsNaN(x) {
				continue
			}
			if c.report.Overflow == nil && isInf(rounded) {
				c.report.Overflow = &api.Difference{
					ValueID: r.id(output), Passes: r.Passes, Index: t.Shape().Index(i), Value: rounded, Reference: x, DType: to,
				}
			}
			t.SetBits(i, t.DType().FromFloat(rounded))
			changed = true
		}
		return changed
	})
}
