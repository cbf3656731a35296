package debugger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// CheckCondition says what is wrong with a condition for a breakpoint at a node, or returns nil.
func CheckCondition(at *model.Entry, text string) error {
	test, err := parseCondition(text, loopsAround(at))
	if test != nil && at.Op != nil && len(at.Op.Outputs()) == 1 {
		return test.suits(at.Output(0).Type().DType)
	}
	return err
}

// hit is an api.Hit, and when it happened.
type hit struct {
	api.Hit
	after  bool
	moment int
}

// trap is a Breakpoint in a session.
type trap struct {
	api.Breakpoint
	entry *model.Entry
	test  *condition
	// hits has the moment of each, in order. Only a move touches it.
	hits []int
}

// armed is Breakpoints made ready for one plan.
type armed struct {
	nan   bool
	traps map[api.Breakpoint]*trap
	// at has the traps of each site, and is nil if there are none.
	at [][]*trap
}

func (a *armed) empty() bool { return a.at == nil && !a.nan }

func (a *armed) forgetAfter(moment int) {
	for _, t := range a.traps {
		kept, _ := slices.BinarySearch(t.hits, moment+1)
		t.hits = t.hits[:kept]
	}
}

// SetBreakpoints implements api.Client.
func (s *Session) SetBreakpoints(_ context.Context, given api.Breakpoints) error {
	old, next := s.breakpoints.Load(), &armed{nan: given.NaN, traps: map[api.Breakpoint]*trap{}}
	byEntry := map[*model.Entry][]*trap{}
	var faults []error
	for _, b := range given.List {
		e := s.checked.Entry(b.Node)
		if e == nil || next.traps[b] != nil {
			continue
		}
		test, err := parseCondition(b.Condition, loopsAround(e))
		if err == nil && test != nil && test.readsValue && s.runs[e.Op] {
			if err = e.Output(b.Output).Err(); err == nil && s.options.Optimized && !s.keeps[e.Op] {
				err = errFused
			} else if err == nil {
				err = test.suits(e.Output(b.Output).Type().DType)
			}
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("the breakpoint at %q: %w", e.Title(), err))
			continue
		}
		if next.traps[b] = old.traps[b]; next.traps[b] == nil {
			next.traps[b] = &trap{Breakpoint: b, entry: e, test: test}
		}
		byEntry[e] = append(byEntry[e], next.traps[b])
	}
	if len(byEntry) > 0 {
		next.at = make([][]*trap, len(s.sites))
		for i := range s.sites {
			next.at[i] = byEntry[s.sites[i].entry]
			for _, e := range s.sites[i].fused {
				next.at[i] = slices.Concat(next.at[i], byEntry[e])
			}
		}
	}
	s.breakpoints.Store(next)
	return api.Locate(errors.Join(faults...), s.checked)
}

func (s *Session) hits() (counts map[model.NodeID]int) {
	traps, now := s.breakpoints.Load().traps, s.moment(s.hit != nil && s.hit.after)
	if len(traps) > 0 {
		counts = map[model.NodeID]int{}
	}
	for b, t := range traps {
		met, _ := slices.BinarySearch(t.hits, now+1)
		counts[b.Node] += met
	}
	return counts
}

// moment orders the stops: just after a tick, and then before the next.
func (s *Session) moment(after bool) int {
	if after {
		return 2 * s.ticks
	}
	return 2*s.ticks + 1
}

// hit returns the hit of a trap whose test has passed, unless it is one to skip.
func (t *trap) hit(moment int, after, counting bool) *hit {
	earlier, known := slices.BinarySearch(t.hits, moment)
	if !known && counting {
		t.hits, known = slices.Insert(t.hits, earlier, moment), true
	}
	if earlier < t.Skip {
		return nil
	}
	h := &hit{api.Hit{Breakpoint: new(t.Breakpoint)}, after, moment}
	if known {
		h.Count = earlier + 1
	}
	return h
}

func (s *Session) hitBefore(counting bool) (first *hit) {
	a, at := s.breakpoints.Load(), s.here()
	if a.at == nil || !at.starts {
		return nil
	}
	for _, t := range a.at[at.index] {
		if t.test != nil {
			continue
		}
		if met := t.hit(s.moment(false), false, counting); first == nil {
			first = met
		}
	}
	return first
}

func (s *Session) hitAfter(counting bool) (first *hit, err error) {
	a := s.breakpoints.Load()
	for i := 0; a.at != nil && i < len(a.at[s.last.index]); i++ {
		t := a.at[s.last.index][i]
		if t.test == nil {
			continue
		}
		var value *tensor.Tensor
		if t.test.readsValue {
			held := s.result(t.entry.Output(t.Output))
			if !held.Exists() {
				continue
			}
			if value, err = held.Tensor(); err != nil {
				return nil, t.entry.Op.Errorf("%w", err)
			}
		}
		if !t.test.holds(value, s.machine.Passes()) {
			continue
		}
		if met := t.hit(s.moment(true), true, counting); first == nil && met != nil {
			if first = met; value != nil {
				first.Seen = t.test.describe(value)
			}
		}
	}
	if first != nil || !a.nan {
		return first, nil
	}
	made, err := s.madeNonFinite()
	if made == "" {
		return nil, err
	}
	return &hit{api.Hit{NonFinite: made}, true, s.moment(true)}, nil
}
