package debugger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

var errFused = errors.New("is not kept by the optimised plan: watch it, or step the plain plan")

// Value returns a value as it is now, which in a loop is from the latest pass that computed
// it. The caller must not change it. The cause of the error for one that has not run is exec.ErrNotComputed.
func (s *Session) Value(ctx context.Context, v ops.Value) (t *tensor.Tensor, err error) {
	err = s.locked(func() error {
		t, err = s.value(ctx, v)
		return err
	})
	return t, err
}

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
	made, now := -1, s.strides
	err = s.excursion(func() error {
		return s.backwards(now, func(end int) (bool, error) {
			err := s.runTo(ctx, end, func() (err error) {
				if held := s.result(v); held.Exists() {
					made = s.strides
					t, err = held.Tensor()
				}
				return err
			})
			return t != nil, err
		})
	})
	for _, e := range s.edits {
		if e.value == v && e.at >= made && e.at <= now {
			t = e.data
		}
	}
	return t, err
}

// result returns v if the last stride computed it.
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

// Sample is a node's value in one pass.
type Sample struct {
	Passes []int64
	// Step is what Seek takes to go to just after it was computed.
	Step int
	Summary
}

// History returns what a value has been in each pass so far. Of more passes than
// most it returns evenly spaced ones, with the last, and the first that is not finite.
func (s *Session) History(ctx context.Context, v ops.Value, most int) (samples []Sample, err error) {
	if err := v.Err(); err != nil {
		return nil, err
	}
	if s.options.Optimized && !s.keeps[v.Node()] {
		return nil, v.Node().Errorf("%w", errFused)
	}
	var last Sample
	var firstBad []Sample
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
		if last = (Sample{s.machine.Passes(), s.steps, Summarize(t)}); firstBad == nil && last.NaNs+last.Infs > 0 {
			firstBad = []Sample{last}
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
	if err := s.locked(func() error { return s.review(ctx, look) }); err != nil || seen == 0 {
		return nil, err
	}
	samples = append(append(samples, firstBad...), last)
	slices.SortFunc(samples, func(a, b Sample) int { return a.Step - b.Step })
	return slices.CompactFunc(samples, func(a, b Sample) bool { return a.Step == b.Step }), nil
}

// Result is what a node computed in one pass.
type Result struct {
	Entry  *model.Entry
	Passes []int64
	// Values has each output, or nil for a stack, and for one that is not wanted or not kept.
	Values []*tensor.Tensor
}

// Alteration may change one of a result's Values in place. The run then goes on from that, but cannot be gone back through.
type Alteration func(r *Result, output int) (changed bool)

// NextResult runs, past any breakpoint, until a node has its results. At the end it returns nil. alter may be nil.
func (s *Session) NextResult(ctx context.Context, wanted func(*model.Entry) bool, alter Alteration) (r *Result, err error) {
	look := func() error {
		e := s.last.entry
		r = &Result{e, s.machine.Passes(), make([]*tensor.Tensor, len(e.Op.Call().Outputs))}
		for i, v := range e.Op.Outputs() {
			held := s.result(v)
			if !held.Exists() || held.Type().Stack > 0 || !wanted(e) {
				continue
			}
			var err error
			if r.Values[i], err = held.Tensor(); err == nil && alter != nil && alter(r, i) {
				err = s.machine.Set(held, r.Values[i])
			}
			if err != nil {
				return fmt.Errorf("%v: %w", e.Op, err)
			}
		}
		return nil
	}
	err = s.locked(func() (err error) {
		for s.hit = nil; err == nil && r == nil && !s.ended(); {
			err = s.stride(ctx, look)
		}
		return err
	})
	return r, err
}
