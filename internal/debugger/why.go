package debugger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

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
	Entry *model.Entry
	// Forward is the node that a part of a gradient differentiates, or nil.
	Forward *model.Entry
	Passes  []int64
	// Step is what Seek takes to go to just before the node. One more shows its result.
	Step int
	// Index is the first element at fault, and Result what it holds.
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

// String words the fault as "log of -0.74 at [3, 7] gives NaN".
func (f Fault) String() string {
	place := AtIndex(f.Index)
	if f.Supplied {
		return fmt.Sprintf("it was given %v%s", f.Result, place)
	}
	var operands []string
	for _, o := range f.Operands {
		text := fmt.Sprintf("%.6g", o.Value)
		if o.Among > 1 && (math.IsNaN(o.Value) || isInf(o.Value)) {
			text = fmt.Sprintf("%d elements that include %s", o.Among, text)
		} else if o.Among > 1 {
			text = fmt.Sprintf("%d elements as large as %s", o.Among, text)
		}
		operands = append(operands, text)
	}
	of := ""
	if len(operands) > 0 {
		of = " of " + strings.Join(operands, " and ")
	}
	return fmt.Sprintf("%s%s%s gives %v", f.Entry.Node.Op, of, place, f.Result)
}

// Why finds where the first NaN in a value started, or its first infinity if it has no NaN.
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
		if err != nil {
			return err
		}
		at, kind, err := flawedElement(value, index)
		if err != nil {
			return v.Node().Errorf("%w", err)
		}
		t := &tracker{Session: s, byPlace: map[exec.Identity]stain{}, byMemory: map[exec.Identity]stain{}, origins: map[*model.Entry]bool{}}
		var made *making
		err = s.review(ctx, func() error {
			err := t.look()
			if held := s.result(v); held.Exists() {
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

func (t *tracker) explain(ctx context.Context, made *making, value *tensor.Tensor, at int, kind flaw, withOthers bool) (cause *Cause, err error) {
	err = t.excursion(func() error {
		way, err := t.wayOf(ctx, made, at, kind)
		if err != nil {
			return err
		}
		if cause = way.cause(); withOthers {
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
