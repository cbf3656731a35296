package debugger

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// ErrFinite is the cause of Why's error for a value with nothing to explain.
var ErrFinite = errors.New("holds no NaN or infinity")

// Cause is where a NaN or an infinity came from.
type Cause struct {
	// Faults has the node at which it started. Before a NaN that was made of an infinity comes the node that made that.
	Faults []Fault
	// Path has each node once, from the first fault to the value that was asked about.
	Path []*model.Entry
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

// Why finds where the NaN in a value started, or its infinity if it has no NaN. It runs
// again from the start, following each flaw forwards, and leaves the run where it was.
func (s *Session) Why(ctx context.Context, v ops.Value) (cause *Cause, err error) {
	err = s.locked(func() error {
		t, err := s.value(ctx, v)
		if err != nil {
			return err
		}
		kind := flawNaN
		if firstElement(t, kind.is) < 0 {
			if kind = flawInf; firstElement(t, kind.is) < 0 {
				return v.Node().Errorf("%w", ErrFinite)
			}
		}
		tracker := &tracker{Session: s, byPlace: map[any]stain{}, byMemory: map[any]stain{}}
		var found *link
		err = s.review(ctx, func() error {
			err := tracker.look()
			if held := s.result(v); held.Exists() {
				found = tracker.stainOf(held).links[kind]
			}
			return err
		})
		if found == nil {
			found = tracker.origin(s.checked.EntryOf(v.Node()), t, firstElement(t, kind.is), nil)
			found.fault.Supplied, found.fault.strides = true, 0
		}
		cause = found.cause()
		return err
	})
	return cause, err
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
