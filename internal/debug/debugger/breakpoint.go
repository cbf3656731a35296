package debugger

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// Breakpoint says when to stop at a node.
type Breakpoint struct {
	// Entry may be from any check of the graph: the node is found by its place and id.
	Entry *model.Entry
	// Output is the one that the condition looks at.
	Output int
	// Condition is tested just after the node has run. With none, the stop is before it runs.
	Condition string
	// Skip is how many hits go by before the first stop.
	Skip int
}

// Breakpoints is all that stops a run.
type Breakpoints struct {
	List []Breakpoint
	// NaN stops after each node that makes a NaN or an infinity, and after a variable or constant that holds a NaN.
	NaN bool
}

// Saved returns the breakpoints that a document holds.
func Saved(checked *model.Checked) Breakpoints {
	saved := Breakpoints{NaN: checked.Document.BreakOnNaN}
	for _, e := range checked.Entries {
		if b := e.Node.Breakpoint; b != nil {
			saved.List = append(saved.List, Breakpoint{Entry: e, Condition: b.Condition, Skip: b.Skip})
		}
	}
	return saved
}

// Check says what is wrong with the breakpoint's condition, or returns nil.
func (b Breakpoint) Check() error {
	_, err := b.parse()
	return err
}

func (b Breakpoint) parse() (*condition, error) {
	if b.Condition == "" {
		return nil, nil
	}
	return parseCondition(b.Condition, loopsAround(b.Entry))
}

// Hit is a stop that a breakpoint caused.
type Hit struct {
	// Breakpoint is nil for a NaN or an infinity, which NonFinite then names.
	Breakpoint *Breakpoint
	NonFinite  string
	// Count says which of the breakpoint's hits this is, from 1, among those met going forward. It is 0 for any other.
	Count int
	// Seen describes the value that met a condition, or is empty.
	Seen string

	after  bool
	moment int
}

// trap is a Breakpoint in a session.
type trap struct {
	Breakpoint
	test *condition
	// hits has the moment of each, in order. Only a move touches it.
	hits []int
}

// armed is Breakpoints made ready for one plan.
type armed struct {
	given Breakpoints
	traps map[Breakpoint]*trap
	// at has the traps of each site, and is nil if there are none.
	at [][]*trap
}

func (a *armed) empty() bool { return a.at == nil && !a.given.NaN }

func (a *armed) forgetAfter(moment int) {
	for _, t := range a.traps {
		kept, _ := slices.BinarySearch(t.hits, moment+1)
		t.hits = t.hits[:kept]
	}
}

// Breakpoints returns what SetBreakpoints was last given.
func (s *Session) Breakpoints() Breakpoints {
	given := s.breakpoints.Load().given
	given.List = slices.Clone(given.List)
	return given
}

// SetBreakpoints replaces them all, also in the middle of a move. Those that stay keep their
// counts. One that cannot work is left out, and named in the error; the others still apply.
func (s *Session) SetBreakpoints(given Breakpoints) error {
	given.List = slices.Clone(given.List)
	old, next := s.breakpoints.Load(), &armed{given: given, traps: map[Breakpoint]*trap{}}
	byEntry := map[*model.Entry][]*trap{}
	var faults []error
	for _, b := range given.List {
		if b.Entry = s.checked.Entry(b.Entry.ID()); b.Entry == nil || next.traps[b] != nil {
			continue
		}
		test, err := b.parse()
		if err == nil && test != nil && test.readsValue && s.Runs(b.Entry) {
			if err = b.Entry.Output(b.Output).Err(); err == nil && s.options.Optimized && !s.keeps[b.Entry.Op] {
				err = errFused
			}
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("the breakpoint at %q: %w", b.Entry.Title(), err))
			continue
		}
		if next.traps[b] = old.traps[b]; next.traps[b] == nil {
			next.traps[b] = &trap{Breakpoint: b, test: test}
		}
		byEntry[b.Entry] = append(byEntry[b.Entry], next.traps[b])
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
	return errors.Join(faults...)
}

// Hits returns how many times each node's breakpoints have been met up to here, skipped ones included.
func (s *Session) Hits() map[*model.Entry]int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	counts, now := map[*model.Entry]int{}, s.moment(s.hit != nil && s.hit.after)
	for b, t := range s.breakpoints.Load().traps {
		met, _ := slices.BinarySearch(t.hits, now+1)
		counts[b.Entry] += met
	}
	return counts
}

// moment orders the stops: just after a stride, and then before the next.
func (s *Session) moment(after bool) int {
	if after {
		return 2 * s.strides
	}
	return 2*s.strides + 1
}

// spring returns the hit of a trap whose test has passed, unless it is one to skip.
func (t *trap) spring(moment int, after, counting bool) *Hit {
	earlier, known := slices.BinarySearch(t.hits, moment)
	if !known && counting {
		t.hits, known = slices.Insert(t.hits, earlier, moment), true
	}
	if earlier < t.Skip {
		return nil
	}
	hit := &Hit{Breakpoint: &t.Breakpoint, after: after, moment: moment}
	if known {
		hit.Count = earlier + 1
	}
	return hit
}

func (s *Session) hitBefore(counting bool) (hit *Hit) {
	a, at := s.breakpoints.Load(), s.here()
	if a.at == nil || !at.starts {
		return nil
	}
	for _, t := range a.at[at.index] {
		if t.test != nil {
			continue
		}
		if sprung := t.spring(s.moment(false), false, counting); hit == nil {
			hit = sprung
		}
	}
	return hit
}

func (s *Session) hitAfter(counting bool) (hit *Hit, err error) {
	a := s.breakpoints.Load()
	for i := 0; a.at != nil && i < len(a.at[s.last.index]); i++ {
		t := a.at[s.last.index][i]
		if t.test == nil {
			continue
		}
		var value *tensor.Tensor
		if t.test.readsValue {
			held := s.result(t.Entry.Output(t.Output))
			if !held.Exists() {
				continue
			}
			if value, err = held.Tensor(); err != nil {
				return nil, t.Entry.Op.Errorf("%w", err)
			}
		}
		if !t.test.holds(value, s.machine.Passes()) {
			continue
		}
		if sprung := t.spring(s.moment(true), true, counting); hit == nil && sprung != nil {
			if hit = sprung; value != nil {
				hit.Seen = t.test.describe(value)
			}
		}
	}
	if hit != nil || !a.given.NaN {
		return hit, nil
	}
	made, err := s.madeNonFinite()
	if made == "" {
		return nil, err
	}
	return &Hit{NonFinite: made, after: true, moment: s.moment(true)}, nil
}
