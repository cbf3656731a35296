package debugger

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/base/stopwatch"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/model"
)

const (
	// checkpointSpacing is how much work lies between checkpoints: what a step back may have to repeat.
	checkpointSpacing = 5 * time.Millisecond
	// mostCheckpoints keeps the choice of one to drop cheap.
	mostCheckpoints = 2048
	// bytesPerNanosecond is about how fast fresh memory is filled.
	bytesPerNanosecond = 2
)

// past is what lets a run go back.
type past struct {
	// checkpoints are in order. The first is the start, and is never dropped for the budget.
	checkpoints              []checkpoint
	budget                   int64
	spacing, sinceCheckpoint time.Duration
	// away says that the run is being looked through, and will come back: no checkpoint is added or dropped.
	away bool
}

// checkpoint is the state just after a tick, without the values that were set there.
type checkpoint struct {
	cursor
	passes []int64
	state  *exec.Checkpoint
}

// SetBudget implements api.Client.
func (s *Session) SetBudget(_ context.Context, bytes int64) error {
	return s.locked(func() error {
		s.budget = bytes
		s.keepBudget()
		return nil
	})
}

func (s *Session) overhead() (bytes int64) {
	for _, c := range s.checkpoints[min(1, len(s.checkpoints)):] {
		bytes += c.state.Size()
	}
	return bytes
}

// checkpointsBefore counts those taken before a tick.
func (s *Session) checkpointsBefore(ticks int) int {
	i, _ := slices.BinarySearchFunc(s.checkpoints, ticks, func(c checkpoint, ticks int) int { return cmp.Compare(c.ticks, ticks) })
	return i
}

func (s *Session) checkpoint() {
	began, copying := stopwatch.Now(), time.Duration(0)
	if i := s.checkpointsBefore(s.ticks); i == len(s.checkpoints) || s.checkpoints[i].ticks != s.ticks {
		state := s.machine.Checkpoint()
		copying = time.Duration(state.Copies() / bytesPerNanosecond)
		s.checkpoints = slices.Insert(s.checkpoints, i, checkpoint{s.cursor, s.machine.Passes(), state})
		s.keepBudget()
	}
	// On a large graph a checkpoint is itself work. This holds it to about a tenth of the run.
	const share = 10
	if s.sinceCheckpoint = 0; s.spacing > 0 {
		s.sinceCheckpoint = min(s.spacing-share*(stopwatch.Since(began)+copying), 0)
	}
}

// keepBudget drops checkpoints so that those left lie closer together the nearer they are to the run.
func (s *Session) keepBudget() {
	held := s.overhead()
	held += s.machine.Retained(s.budget - held)
	for len(s.checkpoints) > 1 && (held > s.budget || len(s.checkpoints) > mostCheckpoints) {
		cheapest, least := 0, math.Inf(1)
		for i := 1; i < len(s.checkpoints); i++ {
			next := max(s.furthest.ticks, s.checkpoints[i].ticks)
			if i+1 < len(s.checkpoints) {
				next = s.checkpoints[i+1].ticks
			}
			gap, distance := next-s.checkpoints[i-1].ticks, math.Abs(float64(s.checkpoints[i].ticks-s.ticks))
			if loss := float64(gap) / (distance + 1); loss < least {
				cheapest, least = i, loss
			}
		}
		state := s.checkpoints[cheapest].state
		held -= state.Size()
		held -= s.machine.Release(state)
		s.checkpoints = slices.Delete(s.checkpoints, cheapest, cheapest+1)
	}
}

func (s *Session) dropCheckpoints(from int) {
	for _, c := range s.checkpoints[from:] {
		s.machine.Release(c.state)
	}
	s.checkpoints = slices.Delete(s.checkpoints, from, len(s.checkpoints))
}

func (s *Session) restore(c checkpoint) error {
	from := s.machine.Position()
	s.machine.Restore(c.state)
	s.cursor, s.last, s.finished, s.sinceCheckpoint = c.cursor, nil, false, 0
	s.touchBetween(min(from, s.machine.Position()), max(from, s.machine.Position()))
	return cmp.Or(s.applyAssignments(true), s.applyAssignments(false))
}

// windTo restores the last checkpoint that early accepts, or the first, unless the run is itself early and further on.
func (s *Session) windTo(early func(at cursor, passes []int64) bool) error {
	i := len(s.checkpoints) - 1
	for i > 0 && !early(s.checkpoints[i].cursor, s.checkpoints[i].passes) {
		i--
	}
	if early(s.cursor, s.machine.Passes()) && s.ticks >= s.checkpoints[i].ticks {
		return nil
	}
	return s.restore(s.checkpoints[i])
}

// Seek implements api.Client.
func (s *Session) Seek(ctx context.Context, steps int) (api.Stop, error) {
	return s.moving(ctx, func(ctx context.Context) error { return s.seek(ctx, max(steps, 0)) })
}

func (s *Session) seek(ctx context.Context, steps int) error {
	if err := s.windTo(func(at cursor, _ []int64) bool { return at.steps < steps }); err != nil {
		return err
	}
	return s.replay(ctx, func() bool { return s.steps >= steps })
}

// SeekPass implements api.Client.
func (s *Session) SeekPass(ctx context.Context, loop model.NodeID, pass int64) (api.Stop, error) {
	return s.moving(ctx, func(ctx context.Context) error {
		level := loopsAround(s.checked.Entry(loop))
		if !slices.ContainsFunc(s.cameFrom.stack(), func(f api.Frame) bool { return f.Owner == loop && f.Pass >= 0 }) {
			s.hit = s.cameFrom.hit
			return fmt.Errorf("the run is not inside the loop %q", loop)
		}
		began := s.entered[level]
		inside := func(at cursor) bool { return len(at.entered) > level && at.entered[level] == began }
		early := func(at cursor, passes []int64) bool { return at.steps < began || inside(at) && passes[level] < pass }
		if err := s.windTo(early); err != nil {
			return err
		}
		return s.replay(ctx, func() bool { return s.steps >= began && (!inside(s.cursor) || s.machine.Passes()[level] >= pass) })
	})
}

// runTo goes forward to just after a tick.
func (s *Session) runTo(ctx context.Context, ticks int, look func() error) (err error) {
	for err == nil && s.ticks < ticks && !s.ended() {
		err = s.tick(ctx, look)
	}
	return err
}

// backwards offers search each stretch between checkpoints, the latest first, with the run at
// its start, until it is done. The last stretch ends at the tick end.
func (s *Session) backwards(end int, search func(end int) (done bool, err error)) error {
	for end > 0 {
		from := s.checkpoints[s.checkpointsBefore(end)-1]
		if err := s.restore(from); err != nil {
			return err
		}
		if done, err := search(end); done || err != nil {
			return err
		}
		end = from.ticks
	}
	return nil
}

func (s *Session) reverse(ctx context.Context) error {
	now := s.moment(s.cameFrom.after())
	var latest *hit
	note := func(hit *hit) {
		if hit != nil && hit.moment < now {
			latest = hit
		}
	}
	look := func() error {
		hit, err := s.hitAfter(false)
		note(hit)
		return err
	}
	goal := 0
	err := s.backwards(s.ticks, func(end int) (done bool, err error) {
		if s.breakpoints.Load().empty() {
			return true, nil
		}
		if s.pausing.Load() {
			err = s.runTo(ctx, end, nil)
			goal = s.steps
			return true, err
		}
		for err == nil && s.ticks < end {
			note(s.hitBefore(false))
			err = s.tick(ctx, look)
		}
		return latest != nil, err
	})
	s.pausing.Store(false)
	if err != nil || latest == nil {
		return cmp.Or(err, s.seek(ctx, goal))
	}
	return s.arriveAt(ctx, latest)
}

// arriveAt goes to a hit, earlier or later.
func (s *Session) arriveAt(ctx context.Context, hit *hit) error {
	if err := s.redo(ctx, hit.moment/2, nil); err != nil {
		return err
	}
	s.hit, s.reported = hit, true
	return nil
}

// redo winds the run so that a tick has just been made. look, which may be nil, sees the ticks on the way.
func (s *Session) redo(ctx context.Context, ticks int, look func() error) error {
	if err := s.windTo(func(at cursor, _ []int64) bool { return at.ticks < ticks }); err != nil {
		return err
	}
	return s.runTo(ctx, ticks, look)
}

// excursion lets work wind the run to and fro, and then puts it back as it was, even if work fails.
func (s *Session) excursion(work func() error) error {
	state, at, last, finished, watched, away := s.machine.Checkpoint(), s.cursor, s.last, s.finished, s.activity, s.away
	s.away = true
	defer func() {
		s.machine.Restore(state)
		s.machine.Release(state)
		s.cursor, s.last, s.finished, s.activity, s.away = at, last, finished, watched, away
	}()
	return work()
}

// review runs again from the start to here, and calls look each time that a node has its results.
func (s *Session) review(ctx context.Context, look func() error) error {
	end := s.ticks
	return s.excursion(func() error {
		if err := s.restore(s.checkpoints[0]); err != nil {
			return err
		}
		return s.runTo(ctx, end, look)
	})
}
