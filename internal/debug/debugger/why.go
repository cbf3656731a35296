package debugger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// ErrFinite is the cause of Why's error for a value with nothing to explain.
var ErrFinite = errors.New("holds no NaN or infinity")

// Cause is where a NaN or an infinity came from.
type Cause struct {
	// Faults has the node at which it started. Before a NaN that was made of an infinity comes the node that made that.
	Faults []Fault
	// Path has each node once, from the first fault to the value that was asked about.
	Path []*model.Entry
	// Asked is that value's node, and Flaw is "NaN" or "Inf".
	Asked *model.Entry
	Flaw  string
	// Others has the nodes at which other flawed elements of the value started.
	Others []Fault
}

// Fault is a node making a NaN or an infinity.
type Fault struct {
	Entry  *model.Entry
	Passes []int64
	// Forward is the node that a part of a gradient differentiates, or nil. ForwardPasses are that node's.
	Forward       *model.Entry
	ForwardPasses []int64
	// Step is what Seek takes to go to just before the node. One more shows its result.
	Step int
	// Fused lists the other nodes that the step works for, in the optimised plan.
	Fused []*model.Entry
	// Index is the element at fault, and Result what it holds. Index is nil where the optimised plan lays the elements out its own way.
	Index  []int
	Result float64
	// Operands has an element of each input behind it: one that is not finite, or else the largest.
	Operands []Operand
	// Supplied says that the value was not computed, but stored, fed or set.
	Supplied bool

	strides int
}

// Operand is one element of a node's input.
type Operand struct {
	Port  int
	Index []int
	Value float64
	// Among is how many of that input's elements lie behind the result.
	Among int
	// From is the node that the input comes from, or nil if the plan does not tell.
	From *model.Entry

	offset int
}

// Why finds where the oldest NaN in a value started, or its oldest infinity if it has no NaN.
// It runs again from the start, following each flaw forwards, and leaves the run where it was.
func (s *Session) Why(ctx context.Context, v ops.Value) (*Cause, error) { return s.WhyAt(ctx, v, nil) }

// WhyAny is Why for the first of the values that is not finite.
func (s *Session) WhyAny(ctx context.Context, values []ops.Value) (*Cause, error) {
	var unreadable, finite error
	for _, v := range values {
		cause, err := s.Why(ctx, v)
		switch {
		case err == nil || ctx.Err() != nil:
			return cause, err
		case errors.Is(err, ErrFinite):
			finite = err
		default:
			unreadable = cmp.Or(unreadable, err)
		}
	}
	return nil, cmp.Or(unreadable, finite, ErrFinite)
}

// WhyAt is Why for one element, unless index is nil.
func (s *Session) WhyAt(ctx context.Context, v ops.Value, index []int) (cause *Cause, err error) {
	err = s.locked(func() error {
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
				made = t.stainOf(held).made
			}
			return err
		})
		if err != nil {
			return err
		}
		asked := s.checked.EntryOf(v.Node())
		if made.link(kind) == nil || s.wasSet(v, made.strides) {
			given := t.origin(asked, value, at, nil)
			given.fault.Supplied, given.fault.strides = true, 0
			cause = given.cause()
		} else if cause, err = t.explain(ctx, made, value, at, kind, index == nil); err != nil {
			return err
		}
		cause.Asked, cause.Flaw = asked, kind.String()
		return nil
	})
	return cause, err
}

// flawedResult returns the last of the last stride's results that is not finite, if there is one.
func (s *Session) flawedResult() (found exec.Held) {
	for _, h := range s.machine.Results() {
		if has, _ := flawsIn(h); has != [2]bool{} { // the search for the cause reports a result that cannot be read
			found = h
		}
	}
	return found
}

func (t *tracker) explain(ctx context.Context, made *making, value *tensor.Tensor, at int, kind flaw, whole bool) (cause *Cause, err error) {
	if oldest := made.known[kind]; whole && oldest >= 0 && oldest < value.Len() && kind.is(value.Float(oldest)) {
		at = oldest
	}
	err = t.excursion(func() error {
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
		} else if at, err = Offset(value.Shape(), index); err != nil {
			return 0, kind, err
		}
		if at >= 0 && kind.is(value.Float(at)) {
			return at, kind, nil
		}
	}
	return 0, kind, fmt.Errorf("%w%s", ErrFinite, AtIndex(index))
}

// SeekFault goes to just after the node of a fault that Why has found, past any breakpoint. For a value that the user set, it stays.
func (s *Session) SeekFault(ctx context.Context, f Fault) (Stop, error) {
	return s.moving(ctx, func(ctx context.Context) error {
		if f.strides == 0 {
			s.hit = s.cameFrom.Hit
			return nil
		}
		kind := flawInf
		if math.IsNaN(f.Result) {
			kind = flawNaN
		}
		return s.arriveAt(ctx, &Hit{NonFinite: kind.String(), after: true, moment: 2 * f.strides})
	})
}
