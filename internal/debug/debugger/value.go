package debugger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

var errFused = errors.New("is not kept by the optimised plan: watch it, or step the plain plan")

// withValue is locked for work on one value.
func (s *Session) withValue(id api.ValueID, work func(ops.Value) error) error {
	return s.locked(func() error {
		e := s.checked.Entry(id.Node)
		if e == nil {
			return fmt.Errorf("%s is not part of this run", id.Node)
		}
		v, err := model.Target{Entry: e, Output: id.Output}.Value()
		if err != nil {
			return err
		}
		return work(v)
	})
}

// recentValue is the host's copy of a value that has been inspected.
type recentValue struct {
	id       api.ValueID
	revision int
	// dequantized says that data has the numbers which the value stands for.
	dequantized bool
	data        *tensor.Tensor
}

// Inspect implements api.Client.
func (s *Session) Inspect(ctx context.Context, id api.ValueID, query api.Query) (api.Answer, error) {
	var found recentValue
	for i := range s.recent {
		if v := s.recent[i].Load(); v != nil && v.id == id && v.revision == query.Revision && v.dequantized == query.Dequantized {
			found = *v
		}
	}
	var losses *api.Losses
	var stored *api.Limits
	var scale string
	if found.data == nil || query.Losses {
		err := s.withValue(id, func(v ops.Value) error {
			if query.Revision != 0 && query.Revision != s.revision {
				return api.ErrMovedOn
			}
			data, err := s.value(ctx, v)
			if err == nil && query.Losses {
				losses, scale = s.losses(ctx, v, data), s.scaleText(ctx, v)
			}
			if err == nil && query.Losses && query.Dequantized {
				var whole api.Answer
				whole, err = scan.Tensor{Tensor: data}.Inspect(ctx, api.Query{StatisticsUpTo: data.Len()})
				stored, losses = &api.Limits{DType: data.DType(), Statistics: whole.Statistics, Losses: losses}, nil
			}
			if err == nil && query.Dequantized {
				data, err = s.dequantize(ctx, v, data)
			}
			known := found.data != nil
			if found = (recentValue{id, s.revision, query.Dequantized, data}); err == nil && query.Revision != 0 && !known {
				s.recent[1].Store(s.recent[0].Swap(new(found)))
			}
			return err
		})
		if err != nil {
			return api.Answer{}, err
		}
	}
	answer, err := scan.Tensor{Tensor: found.data}.Inspect(ctx, query)
	answer.Revision, answer.Losses, answer.Stored, answer.Scale = found.revision, losses, stored, scale
	return answer, api.Locate(err, s.checked)
}

// value returns v as it is now, which the caller must not change.
func (s *Session) value(ctx context.Context, v ops.Value) (t *tensor.Tensor, err error) {
	if err := v.Err(); err != nil {
		return nil, err
	}
	if waiting := s.waiting(v); waiting != nil {
		return waiting.data, nil
	}
	switch held, kept := s.machine.Kept(v); {
	case !s.runs[v.Node()]:
		err = errors.New("is not part of the run: a variable that it needs has no data")
	case held.Exists():
		t, err = held.Tensor()
	case !kept && !s.options.Optimized:
		t, err = s.recompute(ctx, v)
	case !kept && s.given(v) == nil:
		err = errFused
	}
	if t == nil && err == nil {
		if t = s.given(v); t == nil {
			err = exec.ErrNotComputed
		} else {
			err = t.Verify()
		}
	}
	if err != nil {
		return nil, v.Node().Errorf("%w", err)
	}
	return t, nil
}

// given returns a variable's or constant's data, which needs no run to be seen, or nil.
func (s *Session) given(v ops.Value) *tensor.Tensor {
	if data := s.run.Feeds[v]; data != nil {
		return data
	}
	if stored := v.Node().Stored(); stored != nil && stored.Shape().Equal(v.Type().Shape) {
		return stored
	}
	return nil
}

// recompute finds the latest value of a node that a lean run has dropped, or nil if it has not run.
func (s *Session) recompute(ctx context.Context, v ops.Value) (t *tensor.Tensor, err error) {
	made, now := -1, s.ticks
	err = s.excursion(func() error {
		return s.backwards(now, func(end int) (bool, error) {
			err := s.runTo(ctx, end, func() (err error) {
				if held := s.result(v); held.Exists() {
					made = s.ticks
					t, err = held.Tensor()
				}
				return err
			})
			return t != nil, err
		})
	})
	for _, e := range s.assignments {
		if e.value == v && e.at >= made && e.at <= now {
			t = e.data
		}
	}
	return t, err
}

// result returns v if the last tick computed it.
func (s *Session) result(v ops.Value) exec.Held {
	results := s.machine.Results()
	if !s.finished || len(results) == 0 || !s.last.serves(s.checked.EntryOf(v.Node())) {
		return exec.Held{}
	}
	held, kept := s.machine.Kept(v)
	switch {
	case kept && slices.ContainsFunc(results, func(r exec.Held) bool { return samePlace(r, held) }):
		return held
	case kept || s.options.Optimized:
		return exec.Held{}
	}
	return results[len(results)-1]
}

func samePlace(a, b exec.Held) bool {
	first, _ := a.Identity()
	second, _ := b.Identity()
	return first == second
}

// History implements api.Client.
func (s *Session) History(ctx context.Context, id api.ValueID, most int) (samples []api.Sample, err error) {
	err = s.withValue(id, func(v ops.Value) error {
		samples, err = s.history(ctx, v, most)
		return err
	})
	return samples, err
}

func (s *Session) history(ctx context.Context, v ops.Value, most int) (samples []api.Sample, err error) {
	if v.Type().DType == tensor.String {
		return nil, v.Node().Errorf("holds strings, which have no range to follow")
	}
	if s.options.Optimized && !s.keeps[v.Node()] {
		return nil, v.Node().Errorf("%w", errFused)
	}
	var last api.Sample
	var firstBad []api.Sample
	seen, every := 0, 1
	look := func() error {
		held := s.result(v)
		if !held.Exists() {
			return nil
		}
		t, err := held.Tensor()
		if err != nil {
			return v.Node().Errorf("%w", err)
		}
		last = api.Sample{Passes: s.machine.Passes(), Step: s.steps, Summary: scan.Summarize(t)}
		if firstBad == nil && last.NaNs+last.Infs > 0 {
			firstBad = []api.Sample{last}
		}
		if seen%every == 0 {
			samples = append(samples, last)
		}
		if seen++; len(samples) > max(most, 2) {
			for i := 0; i < len(samples); i += 2 {
				samples[i/2] = samples[i]
			}
			samples, every = samples[:(len(samples)+1)/2], 2*every
		}
		return nil
	}
	if err := s.review(ctx, look); err != nil || seen == 0 {
		return nil, err
	}
	samples = append(append(samples, firstBad...), last)
	slices.SortFunc(samples, func(a, b api.Sample) int { return a.Step - b.Step })
	return slices.CompactFunc(samples, func(a, b api.Sample) bool { return a.Step == b.Step }), nil
}
