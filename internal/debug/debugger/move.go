package debugger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/stopwatch"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Move says how far to run.
type Move uint8

// The moves. Those that go forward stop early at a breakpoint.
const (
	Continue Move = iota
	Over          // to the next node that is no deeper
	Into          // to the very next node
	Out           // to the next node outside this loop or branch
	Back          // to before the node that ran last
	Reverse       // to the hit before this one, or else to the start
	Stay          // nowhere: to look at where the run is
)

// Stop is the state of a run that is not moving. Its cost does not grow with the graph.
type Stop struct {
	// At is the node about to run, or the one that failed, or the one that has just run if After is set. It is nil at the end.
	At    *model.Entry
	After bool
	// Fused lists the other nodes that At's step works for, in the optimised plan.
	Fused []*model.Entry
	// Passes has the pass number of each loop around At, outermost first.
	Passes []int64
	// Steps counts the nodes run so far, and Furthest the most that it has been: the ends of a timeline.
	Steps, Furthest int
	// Hit is the breakpoint that caused the stop, or nil.
	Hit *Hit
	// Revision changes whenever any value may have.
	Revision int
}

// Frame is a loop or case around a node.
type Frame struct {
	Owner *model.Entry
	// Pass is a loop's, and Branch a case's. The other is -1.
	Pass   int64
	Branch int
}

// Stack returns the loops and cases around the stop, outermost first.
func (s Stop) Stack() (frames []Frame) {
	passes := s.Passes[:min(len(s.Passes), loopsAround(s.At))]
	for e := s.At; e != nil && e.Scope.Owner != nil; e = e.Scope.Owner {
		frame := Frame{e.Scope.Owner, -1, slices.Index(e.Scope.Owner.Bodies, e.Scope)}
		if last := len(passes) - 1; frame.Owner.Node.Is(ops.Loop) && last >= 0 {
			frame.Pass, frame.Branch, passes = passes[last], -1, passes[:last]
		}
		frames = append(frames, frame)
	}
	slices.Reverse(frames)
	return frames
}

func loopsAround(e *model.Entry) (count int) {
	for ; e != nil && e.Scope.Owner != nil; e = e.Scope.Owner {
		if e.Scope.Owner.Node.Is(ops.Loop) {
			count++
		}
	}
	return count
}

func (s *Session) stop() Stop {
	at, after := s.here(), s.hit != nil && s.hit.after
	if after {
		at = s.last
	}
	return Stop{at.entry, after, at.fused, s.machine.Passes(), s.steps, s.furthest.steps, s.hit, s.revision}
}

// moving does a move, and says where it stopped, also when it fails.
func (s *Session) moving(ctx context.Context, move func(context.Context) error) (stop Stop, err error) {
	err = s.locked(func() error {
		defer func() {
			s.pausing.Store(false)
			s.keepBudget()
			stop = s.stop()
		}()
		s.hit, s.cameFrom = nil, s.stop()
		return move(ctx)
	})
	return stop, err
}

// Move runs, and says where it stopped, also when it fails.
func (s *Session) Move(ctx context.Context, move Move) (Stop, error) {
	return s.moving(ctx, func(ctx context.Context) error {
		from := depth(s.cameFrom.At)
		switch move {
		case Stay:
			s.hit, s.reported = s.cameFrom.Hit, true
			return nil
		case Back:
			return s.seek(ctx, max(s.steps-1, 0))
		case Reverse:
			return s.reverse(ctx)
		}
		return s.forward(ctx, func(e *model.Entry) bool {
			return move == Into || move == Over && depth(e) <= from || move == Out && depth(e) < from
		})
	})
}

// RunUntil continues to the next node that arrived accepts, or to a breakpoint on the way. It must not call the session.
func (s *Session) RunUntil(ctx context.Context, arrived func(*model.Entry) bool) (Stop, error) {
	return s.moving(ctx, func(ctx context.Context) error { return s.forward(ctx, arrived) })
}

// Outside returns a test for RunUntil that steps over or out of a group: a path in one body.
func Outside(scope *model.Scope, group string) func(*model.Entry) bool {
	// A variable or constant may run just before its first use, in the midst of a group that it is not part of.
	inside := map[*ops.Node]bool{}
	for _, e := range scope.Entries {
		if e.Op == nil || !strings.HasPrefix(e.Node.Group+"/", group+"/") {
			continue
		}
		inside[e.Op] = true
		for _, v := range e.Op.Operands() {
			inside[v.Node()] = inside[v.Node()] || len(v.Node().Operands()) == 0
		}
	}
	return func(e *model.Entry) bool {
		for e != nil && e.Scope != scope {
			e = e.Scope.Owner
		}
		return e == nil || !inside[e.Op]
	}
}

// ErrNotReached is the cause of Resume's error for a place that the run does not come to.
var ErrNotReached = errors.New("the run no longer reaches")

// Resume goes to where another session stopped, which may have run the graph before an edit. It passes
// breakpoints by. If the run no longer reaches that node in that pass, it stays at the start with an error.
func (s *Session) Resume(ctx context.Context, from Stop) (Stop, error) {
	return s.moving(ctx, func(ctx context.Context) error {
		var goal *model.Entry
		if from.At != nil {
			if goal = s.checked.Entry(from.At.ID()); goal == nil {
				return fmt.Errorf("%w %q: the graph has no such node", ErrNotReached, from.At.Title())
			}
		}
		if err := s.seek(ctx, 0); err != nil {
			return err
		}
		err := s.replay(ctx, func() bool { return s.here().serves(goal) && slices.Equal(s.machine.Passes(), from.Passes) })
		if err == nil && goal != nil && s.ended() {
			if err = s.seek(ctx, 0); err == nil {
				err = fmt.Errorf("%w %q%s", ErrNotReached, goal.Title(), PassText(from.Passes))
			}
		}
		return err
	})
}

func (at *site) serves(e *model.Entry) bool { return at.entry == e || slices.Contains(at.fused, e) }

func depth(e *model.Entry) int {
	if e == nil {
		return 0
	}
	return len(e.Scope.Place)
}

func (s *Session) forward(ctx context.Context, arrived func(*model.Entry) bool) (err error) {
	// After a hit that follows its node, the run has yet to arrive before the next.
	fresh, moved := !s.reported, s.cameFrom.After
	s.reported = true
	for ; !s.ended(); moved = true {
		if at := s.here(); at.starts && (moved || fresh) {
			if s.hit = s.hitBefore(true); s.hit != nil || moved && (arrived(at.entry) || s.pausing.Load()) {
				return nil
			}
		}
		err := s.stride(ctx, func() (err error) {
			s.hit, err = s.hitAfter(true)
			return err
		})
		if err != nil || s.hit != nil {
			return err
		}
	}
	return nil
}

// stride is the one way in which the run goes forward. look, which may be nil, sees what the
// stride computed: that is, before the values that the user set once it had run.
func (s *Session) stride(ctx context.Context, look func() error) error {
	at, began := s.here(), stopwatch.Now()
	finished, err := s.machine.Stride(ctx)
	if err != nil {
		return err
	}
	took := stopwatch.Since(began)
	s.last, s.finished = at, finished && at.entry != nil
	s.count(at)
	s.record(at, took)
	if s.sinceCheckpoint += took; s.sinceCheckpoint >= s.spacing && !s.away {
		s.checkpoint()
	}
	if err := s.applyEdits(true); err != nil {
		return err
	}
	if look != nil && s.finished {
		err = look()
	}
	if failed := s.applyEdits(false); failed != nil {
		return failed
	}
	return err
}

func (s *Session) count(at *site) {
	s.strides++
	if at.starts {
		s.steps++
	}
	if loops := s.machine.Depth(); loops > len(s.entered) {
		s.entered = append(slices.Clip(s.entered), s.steps)
	} else {
		s.entered = s.entered[:loops]
	}
}

// replay goes forward, past any breakpoint, until the run rests where arrived says, or it is paused.
func (s *Session) replay(ctx context.Context, arrived func() bool) error {
	s.reported = true
	for !s.ended() && (!s.resting() || !arrived() && !s.pausing.Load()) {
		if err := s.stride(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}
