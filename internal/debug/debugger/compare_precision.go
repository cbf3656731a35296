package debugger

import (
	"context"
	"slices"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// rewritten returns the same run of the graph that write gives, which is to show it each checked node's copy.
func (s Subject) rewritten(write func(also func(*model.Entry, *model.Node)) *model.Body) (Subject, error) {
	fed := map[*model.Node]*tensor.Tensor{}
	doc, other := *s.Checked.Document, s
	doc.Body = *write(func(e *model.Entry, n *model.Node) { fed[n] = s.Run.Feeds[e.Output(0)] })
	data := func(n *model.Node) (*tensor.Tensor, error) { return fed[n], nil }
	other.Checked, other.Run.Feeds = doc.Check(model.Options{Dims: s.Checked.Sizes, Data: data}), nil
	for _, e := range other.Checked.Entries {
		if old := s.Checked.Entry(e.ID()); e.Cause != nil && old != nil && old.Cause == nil {
			return other, e.Cause
		}
	}
	return other, nil
}

// withFloat64 compares the run with one that starts from the same numbers and has float64 for every float that it computes in.
func (c *comparer) withFloat64(ctx context.Context) error {
	wide, err := c.rewritten(func(also func(*model.Entry, *model.Node)) *model.Body { return edit.Widen(c.Checked, also) })
	if err != nil {
		return err
	}
	return c.beside(ctx, c.Subject, wide, nil)
}

// narrowed compares a run in a narrow type with the graph as it is. If that has
// narrow floats itself, the reference has float32 for them, or it would share their faults.
func (c *comparer) narrowed(ctx context.Context, to tensor.DType) error {
	narrow, reference := narrowing(c.operators, to), c.Subject
	judged, err := c.rewritten(narrow.body)
	if err == nil && slices.ContainsFunc(c.Checked.Entries, givesHalf) {
		reference, err = c.rewritten(retyping{c.operators, halvesTo(tensor.Float32), halvesTo(tensor.Float32)}.body)
		c.report.Notes = append(c.report.Notes, "the graph has 16-bit floats, so the reference has float32 in their place")
	}
	if err != nil {
		return err
	}
	return c.beside(ctx, judged, reference, &narrow)
}

func givesHalf(e *model.Entry) bool {
	return e.Op != nil && slices.ContainsFunc(e.Op.Call().Outputs, func(t ops.Operand) bool { return t.DType.IsHalf() })
}
