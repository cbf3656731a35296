package debugger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Why implements api.Client.
func (s *Session) Why(ctx context.Context, values []api.ValueID, index []int) (*api.Cause, error) {
	var unreadable, finite error
	for _, id := range values {
		cause, err := s.why(ctx, id, index)
		switch {
		case err == nil || ctx.Err() != nil:
			return cause, err
		case errors.Is(err, api.ErrFinite):
			finite = err
		default:
			unreadable = cmp.Or(unreadable, err)
		}
	}
	return nil, api.Locate(cmp.Or(unreadable, finite, api.ErrFinite), s.checked)
}

// why runs again from the start, following each flaw forwards.
func (s *Session) why(ctx context.Context, id api.ValueID, index []int) (cause *api.Cause, err error) {
	err = s.withValue(id, func(v ops.Value) error {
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
			return err
		}
		at, kind, err := flawedElement(value, index)
		if err != nil {
			return v.Node().Errorf("%w", err)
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
			return err
		}
		asked := s.checked.EntryOf(v.Node())
		if made.link(kind) == nil || s.wasSet(v, made.ticks) {
			given := t.newFault(asked, value, at, nil)
			given.fault.Supplied, given.fault.Tick = true, 0
			cause = given.cause()
		} else if cause, err = t.explain(ctx, made, value, at, kind, index == nil); err != nil {
			return err
		}
		cause.Asked, cause.Flaw = id.Node, kind.String()
		return nil
	})
	return cause, err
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
		kind := flawInf
		if math.IsNaN(f.Result) {
			kind = flawNaN
		}
		return s.arriveAt(ctx, &hit{api.Hit{NonFinite: kind.String()}, true, 2 * f.Tick})
	})
}
