// Package debugger steps one run of a graph, forwards and backwards, with no user interface.
//
// A run is a pure function of its feeds, seed and number, and of the values set
// along the way, which are logged. So going back is restoring a checkpoint and
// running on from there, and a value that was not kept can be computed again.
//
// Time is counted in the strides of an exec.Stepper. A step, as the user counts
// them, is a stride that starts one of the document's nodes.
package debugger

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// DefaultBudget is the memory that checkpoints may hold, unless the user says otherwise.
const DefaultBudget = 256 << 20

// Options says what to run, and how.
type Options struct {
	Device exec.Device
	// Run gives the seed and the number. Its Feeds are the checked graph's, if nil.
	Run exec.Run
	// Budget is the bytes that checkpoints may hold, or 0 for DefaultBudget.
	Budget int64
	// Optimized steps the plan that an ordinary run uses, in which a step may do the work of several nodes.
	// Only its results, the nodes that the document watches or has conditions on, and those in Keep can be read.
	Optimized bool
	// Keep may be from any check of the graph.
	Keep []*model.Entry
	// Lean drops each value after its last use, and computes it again when it is asked for.
	// A graph whose values do not all fit in memory is run so in any case.
	Lean bool
}

// Session is one run. It is safe for concurrent use. Calls wait for a move to
// end, apart from Pause, SetBreakpoints, Breakpoints, Runs, Keeps, LeastSteps and Options.
type Session struct {
	checked *model.Checked
	options Options
	// runs has the nodes of the run, and keeps those whose values the plan holds on to.
	runs, keeps map[*ops.Node]bool

	pausing     atomic.Bool
	breakpoints atomic.Pointer[armed]

	mutex   sync.Mutex
	closed  bool
	machine *exec.Stepper
	// sites describes each of the plan's steps, and then the end.
	sites []site
	cursor
	// last is the site of the stride just run, and finished says that it gave its node results.
	last     *site
	finished bool
	// hit is why the run stopped, if at a breakpoint.
	hit *Hit
	// cameFrom is the stop at which the move in progress began.
	cameFrom Stop
	// reported says that the user has seen this stop, so a breakpoint here is spent.
	reported bool
	// furthest is the latest point that the run has reached.
	furthest cursor

	past
	run   exec.Run
	edits []*edit
	activity
}

// cursor is a point in the run.
type cursor struct {
	strides, steps int
	// entered has the step at which each loop being run began. It is copied when it grows.
	entered []int
}

// ErrClosed is the error of a call on a session that has been closed.
var ErrClosed = errors.New("the run has been closed")

// Open compiles all of the graph that is Runnable, and stops before its first node.
// The document's own breakpoints apply once they are given to SetBreakpoints: see Saved.
func Open(checked *model.Checked, options Options) (*Session, error) {
	if options.Run.Feeds == nil {
		options.Run.Feeds = checked.Feeds
	}
	written := checked
	if options.Optimized {
		checked, options.Run.Feeds = prepare(written, options)
	}
	nodes, err := Runnable(checked)
	if err != nil {
		return nil, err
	}
	options.Lean = options.Lean || !options.Optimized && !allFit(nodes, options.Device)
	keep := keepList(written, checked, nodes, options)
	plan, err := exec.Compile(options.Device, exec.Options{Keep: keep, Feeds: options.Run.Feeds, Plain: !options.Optimized})
	if err != nil {
		return nil, err
	}
	s := &Session{checked: checked, options: options, machine: exec.NewStepper(plan), sites: sitesOf(checked, plan)}
	s.runs, s.keeps = make(map[*ops.Node]bool, len(nodes)), make(map[*ops.Node]bool, len(keep))
	for _, v := range keep {
		s.keeps[v.Node()] = true
	}
	for _, n := range nodes {
		s.runs[n] = true
	}
	s.budget, s.spacing = cmp.Or(options.Budget, DefaultBudget), checkpointSpacing
	s.breakpoints.Store(&armed{})
	if err := s.start(options.Run); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Checked returns the graph that runs, which the session's entries, values and feeds belong to.
// That of an optimised session is model.Checked.Prepare of the one that it was opened with.
func (s *Session) Checked() *model.Checked { return s.checked }

// Options returns those that the session was opened with, and whether it turned out Lean.
func (s *Session) Options() Options { return s.options }

// Runs reports whether a node of the session's graph is part of the run.
func (s *Session) Runs(e *model.Entry) bool { return s.runs[e.Op] }

// Keeps reports whether the plan holds on to a node's value. Any other is computed again, or in the optimised plan cannot be read.
func (s *Session) Keeps(e *model.Entry) bool { return s.keeps[e.Op] }

// LeastSteps counts the steps outside all loops and branches, which any whole run takes. more says that there are others.
func (s *Session) LeastSteps() (steps int, more bool) {
	for i := range s.sites {
		if at := &s.sites[i]; depth(at.entry) > 0 {
			more = true
		} else if at.starts && !at.continues {
			steps++
		}
	}
	return steps, more
}

// Pause ends the move in progress, or about to start, once its node has run.
func (s *Session) Pause() { s.pausing.Store(true) }

// Close frees the run's buffers.
func (s *Session) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.dropCheckpoints(0)
	s.machine.Close()
	s.closed = true
}

// Restart goes to the start of a run on the same plan, without the values that were set. The run's
// feeds must have the sizes of the first's. Restart and then Continue asks whether a batch hits any breakpoint.
func (s *Session) Restart(ctx context.Context, run exec.Run) (Stop, error) {
	return s.moving(ctx, func(context.Context) error { return s.start(run) })
}

func (s *Session) start(run exec.Run) error {
	if run.Feeds == nil {
		run.Feeds = s.checked.Feeds
	}
	if err := s.machine.Start(run); err != nil {
		return err
	}
	s.dropCheckpoints(0)
	s.run, s.edits, s.cursor, s.furthest = run, nil, cursor{}, cursor{}
	s.last, s.finished, s.reported = nil, false, false
	s.forgetTimes()
	s.breakpoints.Load().forgetAfter(-1)
	s.checkpoint()
	return nil
}

// locked does work that needs the machine.
func (s *Session) locked(work func() error) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed {
		return ErrClosed
	}
	return work()
}

// here returns the site about to run.
func (s *Session) here() *site { return &s.sites[s.machine.Position()] }

func (s *Session) ended() bool { return s.machine.Position() == len(s.sites)-1 }

// resting reports whether the run is where a step can stop: before one of the document's nodes, or at the end.
func (s *Session) resting() bool { return s.here().starts || s.ended() }
