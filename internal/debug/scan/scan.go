// Package scan answers an api.Query from a tensor in memory: its statistics, and any slice of it as elements, pictures or a plot.
//
// It runs where the tensor is, and never copies or changes it. If the context ends, it stops soon.
package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/tensor"
)

// Tensor is the api.Inspector of a tensor in this process.
type Tensor struct{ *tensor.Tensor }

// Inspect implements api.Inspector.
func (t Tensor) Inspect(ctx context.Context, q api.Query) (api.Answer, error) {
	v, err := viewFor(t.Shape(), q)
	if err != nil {
		return api.Answer{}, err
	}
	if t.DType() == tensor.String && (q.Shrink != api.Shrink{} || q.Stretches > 0) {
		return api.Answer{}, errors.New("strings cannot be drawn")
	}
	a := api.Answer{DType: t.DType(), Shape: t.Shape(), Elements: elements(t.Tensor, v, q.Runs)}
	if q.Summary {
		a.Summary = Summarize(t.Tensor)
	}
	if q.StatisticsUpTo >= max(t.Len(), 1) {
		a.Statistics = statistics(ctx, t.Tensor)
	}
	for i := range q.Shrink.Planes.Count {
		plane, _ := v.Plane(q.Shrink.Planes.Start + i)
		a.Grids = append(a.Grids, *shrink(ctx, t.Tensor, plane, q.Shrink.Source, q.Shrink.Target))
	}
	if a.Grids == nil && q.Shrink.Target != (api.Size{}) {
		a.Grids = append(a.Grids, *shrink(ctx, t.Tensor, v, q.Shrink.Source, q.Shrink.Target))
	}
	if q.Stretches > 0 {
		a.Envelope = *envelope(ctx, t.Tensor, v, q.Stretches)
	}
	if q.FindFault {
		a.Fault = findFault(ctx, t.Tensor, v, q.From)
	}
	// A mapped file may have changed while it was read.
	return a, cmp.Or(ctx.Err(), t.Verify())
}

// viewFor refuses a query that reaches outside the shape, as one made for another value may.
func viewFor(shape tensor.Shape, q api.Query) (*View, error) {
	spans := q.Slice
	if len(spans) == 0 {
		spans = WholeSpans(shape)
	}
	within := func(s api.Span, size int) bool {
		last := s.Start + (s.Count-1)*s.Step
		return s.Count == 0 || s.Count > 0 && min(s.Start, last) >= 0 && max(s.Start, last) < size
	}
	if !slices.EqualFunc(spans, shape, within) {
		return nil, fmt.Errorf("the slice %v does not fit the shape %v", spans, shape)
	}
	v, from, to := NewView(shape, spans), q.Shrink.Source, q.Shrink.Target
	if to.Rows > from.Rows || to.Cols > from.Cols || min(to.Rows, to.Cols, q.From) < 0 || q.Stretches > v.Len() ||
		q.Shrink.Planes.Count > 0 && (len(v.Kept) < 2 || v.Len() == 0) || (to.Rows == 0) != (to.Cols == 0) {
		return nil, fmt.Errorf("the slice %v cannot be shown as %+v", spans, q)
	}
	return v, nil
}

func elements(t *tensor.Tensor, v *View, runs []api.Run) api.Tensor {
	picked, whole := api.Pick(t), slices.Equal(v.Spans, WholeSpans(t.Shape()))
	for _, run := range runs {
		start, stop := max(run.Start, 0), min(run.Start+run.Count, v.Len())
		if whole && start < stop {
			picked.Append(t, start, stop)
			continue
		}
		for position := start; position < stop; position++ {
			offset := v.Offset(position)
			picked.Append(t, offset, offset+1)
		}
	}
	return picked
}
