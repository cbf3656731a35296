package debugger

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/stopwatch"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// position is where a run that is not moving is.
type position struct {
	*site
	passes []int64
	// hit is why it stopped, or nil. The site is that of the tick just run if the hit follows its node.
	hit *hit
}

func (p position) after() bool { return p.hit != nil && p.hit.after }

// stack returns the loops and cases around the position, outermost first.
func (p position) stack() (frames []api.Frame) {
	passes := p.passes[:min(len(p.passes), loopsAround(p.entry))]
	for e := p.entry; e != nil && e.Scope.Owner != nil; e = e.Scope.Owner {
		owner := e.Scope.Owner
		frame := api.Frame{Owner: owner.ID(), Pass: -1, Branch: slices.Index(owner.Bodies, e.Scope)}
		if last := len(passes) - 1; owner.Node.Is(ops.Loop) && last >= 0 {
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

func (s *Session) position() position {
	p := position{s.here(), s.machine.Passes(), s.hit}
	if p.after() {
		p.site = s.last
	}
	return p
}

func (s *Session) stop() api.Stop {
	p := s.position()
	stop := api.Stop{
		At: p.entry.ID(), After: p.after(), Fused: idsOf(p.fused), Passes: p.passes, Stack: p.stack(),
		Steps: s.steps, Furthest: s.furthest.steps, Revision: s.revision,
	}
	if p.hit != nil {
		stop.Hit = &p.hit.Hit
	}
	if p.entry != nil {
		s.describe(&stop, p.entry)
	}
	return stop
}

func idsOf(entries []*model.Entry) (ids []model.NodeID) {
	for _, e := range entries {
		ids = append(ids, e.ID())
	}
	return ids
}

// moving does a move, and says where it stopped, also when it fails.
func (s *Session) moving(ctx context.Context, move func(context.Context) error) (stop api.Stop, err error) {
	err = s.locked(func() error {
		defer func() {
			s.pausing.Store(false)
			s.keepBudget()
			stop = s.stop()
		}()
		s.hit, s.cameFrom = nil, s.position()
		return move(ctx)
	})
	return stop, err
}

// Move implements api.Client.
func (s *Session) Move(ctx context.Context, move api.Move) (api.Stop, error) {
	return s.moving(ctx, func(ctx context.Context) error {
		from := depth(s.cameFrom.entry)
		switch move {
		case api.Stay:
			s.hit, s.reported = s.cameFrom.hit, true
			return nil
		case api.Back:
			return s.seek(ctx, max(s.steps-1, 0))
		case api.Reverse:
			return s.reverse(ctx)
		}
		return s.forward(ctx, func(e *model.Entry) bool {
			return move == api.Into || move == api.Over && depth(e) <= from || move == api.Out && depth(e) < from
		})
	})
}

// RunUntil implements api.Client.
func (s *Session) RunUntil(ctx context.Context, goal api.Goal) (api.Stop, error) {
	only, except := s.entrySet(goal.Only), s.entrySet(goal.Except)
	isOutside := func(*model.Entry) bool { return true }
	if scope := s.checked.At(goal.Place); scope != nil && goal.Outside != "" {
		isOutside = outside(scope, goal.Outside)
	}
	return s.moving(ctx, func(ctx context.Context) error {
		from := depth(s.cameFrom.entry)
		return s.forward(ctx, func(e *model.Entry) bool {
			return (len(only) == 0 || only[e]) && !except[e] && (!goal.NoDeeper || depth(e) <= from) && isOutside(e)
		})
	})
}

func (s *Session) entrySet(ids []model.NodeID) map[*model.Entry]bool {
	set := make(map[*model.Entry]bool, len(ids))
	for _, id := range ids {
		set[s.checked.Entry(id)] = true
	}
	return set
}

// outside returns a test that steps over or out of a group: a path in one body.
func outside(scope *model.Scope, group string) func(*model.Entry) bool {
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

// SeekNode implements api.Client.
func (s *Session) SeekNode(ctx context.Context, node model.NodeID, passes []int64) (api.Stop, error) {
	return s.moving(ctx, func(ctx context.Context) error {
		goal := s.checked.Entry(node)
		if goal == nil {
			return fmt.Errorf("%w %q: the graph has no such node", api.ErrNotReached, node)
		}
		if err := s.seek(ctx, 0); err != nil {
			return err
		}
		err := s.replay(ctx, func() bool { return s.here().serves(goal) && slices.Equal(s.machine.Passes(), passes) })
		if err == nil && s.ended() {
			if err = s.seek(ctx, 0); err == nil {
				err = fmt.Errorf("%w %q%s", api.ErrNotReached, goal.Title(), api.PassText(passes))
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
	fresh, moved := !s.reported, s.cameFrom.after()
	s.reported = true
	for ; !s.ended(); moved = true {
		if at := s.here(); at.starts && (moved || fresh) {
			if s.hit = s.hitBefore(true); s.hit != nil || moved && (arrived(at.entry) || s.pausing.Load()) {
				return nil
			}
		}
		err := s.tick(ctx, func() (err error) {
			s.hit, err = s.hitAfter(true)
			return err
		})
		if err != nil || s.hit != nil {
			return err
		}
	}
	return nil
}

// tick is the one way in which the run goes forward. look, which may be nil, sees what the
// tick computed: that is, before the values that the user set once it had run.
func (s *Session) tick(ctx context.Context, look func() error) error {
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
	if err := s.applyAssignments(true); err != nil {
		return err
	}
	if look != nil && s.finished {
		err = look()
	}
	if failed := s.applyAssignments(false); failed != nil {
		return failed
	}
	return err
}

func (s *Session) count(at *site) {
	s.ticks++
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
		if err := s.tick(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}
