package debugger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Why implements api.Client.
func (s *Session) Why(ctx context.Context, values []api.ValueID, index []int) (*api.Cause, error) {
	var unreadable, finite error
	for _, ask := range []func(context.Context, ops.Value, []int) (*api.Cause, error){s.whyNonFinite, s.whyZero, s.whyFinite} {
		for _, id := range values {
			var cause *api.Cause
			err := s.withValue(id, func(v ops.Value) (err error) {
				if cause, err = ask(ctx, v, index); err == nil {
					cause.Asked = id.Node
					err = s.complete(ctx, cause)
				}
				return err
			})
			switch {
			case err == nil || ctx.Err() != nil:
				return cause, err
			case errors.Is(err, api.ErrFinite):
				finite = err
			default:
				unreadable = cmp.Or(unreadable, err)
			}
		}
		if unreadable != nil { // it may hold a NaN
			break
		}
	}
	return nil, api.Locate(cmp.Or(unreadable, finite, api.ErrFinite), s.checked)
}

// whyNonFinite runs again from the start, following each flaw forwards.
func (s *Session) whyNonFinite(ctx context.Context, v ops.Value, index []int) (cause *api.Cause, err error) {
	value, err := s.value(ctx, v)
	result := func() exec.Held { return s.result(v) }
	if errors.Is(err, errFused) && index == nil && s.hit != nil && s.hit.NonFinite != "" && s.last.serves(s.checked.EntryOf(v.Node())) {
		// The value cannot be read, but what its step has just made can.
		result = s.flawedResult
		if held := result(); held.Exists() {
			value, err = held.Tensor()
		}
	}
	if err != nil {
		return nil, err
	}
	at, kind, err := flawedElement(value, index)
	if err != nil {
		return nil, v.Node().Errorf("%w", err)
	}
	t := newTracker(s)
	var made *making
	err = s.review(ctx, func() error {
		err := t.look()
		if held := result(); held.Exists() {
			made = t.taintOf(held).made
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if made.link(kind) == nil || s.wasSet(v, made.ticks) {
		given := t.newFault(s.checked.EntryOf(v.Node()), value, at, nil)
		given.fault.Supplied, given.fault.Tick = true, 0
		cause = given.cause()
	} else if cause, err = t.explain(ctx, made, value, at, kind, index == nil); err != nil {
		return nil, err
	}
	cause.Flaw = kind.String()
	return cause, nil
}

// complete goes back to each fault to see what its type has to do with it, and then puts the cause in the terms of the user's model.
func (s *Session) complete(ctx context.Context, cause *api.Cause) error {
	end := s.ticks
	each := func(faults []api.Fault, work func(*api.Fault) error) error {
		for i := range faults {
			err := s.excursion(func() error {
				if faults[i].Tick > 0 {
					if err := s.redo(ctx, faults[i].Tick, nil); err != nil {
						return err
					}
				}
				return work(&faults[i])
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	report := func(f *api.Fault) error { return s.atOperator(ctx, f, end) }
	measure := func(f *api.Fault) error {
		s.findOverflow(ctx, f)
		return report(f)
	}
	zeros := newZeroSearch(ctx, s)
	err := each(cause.Faults, func(f *api.Fault) error {
		zeros.behindFault(*f)
		return measure(f)
	})
	cause.Zeros = append(cause.Zeros, zeros.lost...)
	err = cmp.Or(err, each(cause.Others, measure), each(cause.Zeros, report), ctx.Err())
	cause.Faults = slices.CompactFunc(cause.Faults, func(a, b api.Fault) bool { return a.Where() == b.Where() && a.String() == b.String() })
	s.reportPath(cause)
	return err
}

// findOverflow gives a fault its Exact result, if that is beyond the range of its type. The run is just after the fault's tick.
func (s *Session) findOverflow(ctx context.Context, f *api.Fault) {
	if f.Supplied || f.Tick == 0 || f.Result == 0 || !f.DType.IsFloat() || s.last.fused != nil {
		return
	}
	inputs, err := tensorsOf(s.inputs())
	v := s.last.entry.Output(0)
	if err != nil || len(inputs) == 0 || v.Type().DType != f.DType {
		return
	}
	if exact := s.unrounded(ctx, v, inputs); exact != nil {
		lowest, highest := f.DType.Range()
		if at, err := api.Offset(exact.Shape(), f.Index); err == nil && scan.IsFinite(exact.Float(at)) &&
			(exact.Float(at) > highest || exact.Float(at) < lowest) {
			f.Exact = exact.Float(at)
		}
	}
}

// flawedResult returns the last of the last tick's results that is not finite, if there is one.
func (s *Session) flawedResult() (found exec.Held) {
	for _, h := range s.machine.Results() {
		if has, _ := flawsIn(h); has != [2]bool{} { // the search for the cause reports a result that cannot be read
			found = h
		}
	}
	return found
}

func (t *tracker) explain(ctx context.Context, made *making, value *tensor.Tensor, at int, kind flaw, whole bool) (*api.Cause, error) {
	var cause *api.Cause
	if oldest := made.known[kind]; whole && oldest >= 0 && oldest < value.Len() && kind.is(value.Float(oldest)) {
		at = oldest
	}
	err := t.excursion(func() error {
		way, err := t.wayOf(ctx, made, at, kind)
		if err != nil {
			return err
		}
		if cause = way.cause(); whole {
			cause.Others, err = t.otherFaults(ctx, made, value, kind, cause)
		}
		return err
	})
	return cause, err
}

// flawedElement returns the offset of the element at index, or with none of the first NaN, or else of the first infinity.
func flawedElement(value *tensor.Tensor, index []int) (at int, kind flaw, err error) {
	for _, kind = range []flaw{flawNaN, flawInf} {
		if index == nil {
			at = firstElement(value, kind.is)
		} else if at, err = api.Offset(value.Shape(), index); err != nil {
			return 0, kind, err
		}
		if at >= 0 && kind.is(value.Float(at)) {
			return at, kind, nil
		}
	}
	return 0, kind, fmt.Errorf("%w%s", api.ErrFinite, api.AtIndex(index))
}

// SeekFault implements api.Client.
func (s *Session) SeekFault(ctx context.Context, f api.Fault) (api.Stop, error) {
	return s.moving(ctx, func(ctx context.Context) error {
		if f.Tick == 0 {
			s.hit = s.cameFrom.hit
			return nil
		}
		kind := flawInf.String()
		switch {
		case math.IsNaN(f.Result):
			kind = flawNaN.String()
		case f.Underflowed():
			kind = api.Zero
		case !isInf(f.Result):
			kind = api.Overflow
		}
		return s.arriveAt(ctx, &hit{api.Hit{NonFinite: kind}, true, 2 * f.Tick})
	})
}
