// Package debugger steps one run of a graph, forwards and backwards, with no user interface.
//
// A run is a pure function of its feeds, seed and number, and of the values set
// along the way, which are logged. So going back is restoring a checkpoint and
// running on from there, and a value that was not kept can be computed again.
//
// Time is counted in the ticks of an exec.Stepper. A step, as the user counts
// them, is a tick that starts one of the document's nodes.
//
// A comparison runs two sessions side by side, so loops are compared pass by pass.
package debugger

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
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
	Keep      []model.NodeID
	// Lean drops each value after its last use, and computes it again when it is asked for.
	// A graph whose values do not all fit in memory is run so in any case.
	Lean bool
	// Devices and Earlier find what an api.Reference of their kind names. They may be nil, and are called from any goroutine.
	Devices func(name string) (exec.Device, error)
	Earlier func(name string) Subject
}

var _ api.Client = (*Session)(nil)

// Session is one run in this process. Front ends know it only as an api.Client, whose comments describe its methods.
type Session struct {
	// subject is the run as it was asked for, and checked the graph that runs, which the optimised plan has prepared.
	subject Subject
	checked *model.Checked
	options Options
	// runs has the nodes of the run, and keeps those whose values the plan holds on to.
	runs, keeps map[*ops.Node]bool
	*operators

	pausing     atomic.Bool
	breakpoints atomic.Pointer[armed]
	// recent has the values last inspected, which are one on show and its gradient. So
	// a view can be scrolled without another copy from the device, and while the run moves on.
	recent [2]atomic.Pointer[recentValue]

	mutex   sync.Mutex
	closed  bool
	machine *exec.Stepper
	// sites describes each of the plan's steps, and then the end.
	sites []site
	cursor
	// last is the site of the tick just run, and finished says that it gave its node results.
	last     *site
	finished bool
	// hit is why the run stopped, if at a breakpoint.
	hit *hit
	// cameFrom is the stop at which the move in progress began.
	cameFrom position
	// reported says that the user has seen this stop, so a breakpoint here is spent.
	reported bool
	// furthest is the latest point that the run has reached.
	furthest cursor

	past
	run         exec.Run
	assignments []*assignment
	activity
}

// cursor is a point in the run.
type cursor struct {
	ticks, steps int
	// entered has the step at which each loop being run began. It is copied when it grows.
	entered []int
}

// Open compiles all of the graph that is Runnable, and stops before its first node.
// The document's own breakpoints apply once they are given to SetBreakpoints: see api.Saved.
func Open(checked *model.Checked, options Options) (*Session, error) {
	if options.Run.Feeds == nil {
		options.Run.Feeds = checked.Feeds
	}
	subject := Subject{checked, options.Device, options.Run}
	if options.Optimized {
		checked, options.Run.Feeds = prepare(checked, options)
	}
	nodes, err := Runnable(checked)
	if err != nil {
		return nil, err
	}
	options.Lean = options.Lean || !options.Optimized && !allFit(nodes, options.Device)
	keep := keepList(subject.Checked, checked, nodes, options)
	plan, err := exec.Compile(options.Device, exec.Options{Keep: keep, Feeds: options.Run.Feeds, Plain: !options.Optimized})
	if err != nil {
		return nil, err
	}
	s := &Session{subject: subject, checked: checked, options: options, machine: exec.NewStepper(plan), sites: sitesOf(checked, plan)}
	s.operators = &operators{checked: checked}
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

// Info implements api.Client.
func (s *Session) Info(context.Context) (api.Info, error) {
	info := api.Info{Optimized: s.options.Optimized, Lean: s.options.Lean, Budget: s.options.Budget}
	info.Nodes, info.Skipped = make(map[model.NodeID]bool, len(s.runs)), len(s.checked.Entries)-len(s.runs)
	for _, e := range s.checked.Entries {
		if s.runs[e.Op] {
			info.Nodes[e.ID()] = s.keeps[e.Op]
		}
	}
	for i := range s.sites {
		if at := &s.sites[i]; depth(at.entry) > 0 {
			info.MoreSteps = true
		} else if at.starts && !at.continues {
			info.LeastSteps++
		}
	}
	return info, nil
}

// Pause implements api.Client.
func (s *Session) Pause() { s.pausing.Store(true) }

// Close implements api.Client.
func (s *Session) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.dropCheckpoints(0)
	s.machine.Close()
	s.closed = true
	s.recent[0].Store(nil)
	s.recent[1].Store(nil)
}

// Restart implements api.Client.
func (s *Session) Restart(ctx context.Context) (api.Stop, error) {
	return s.moving(ctx, func(context.Context) error { return s.start(s.run) })
}

func (s *Session) start(run exec.Run) error {
	if run.Feeds == nil {
		run.Feeds = s.checked.Feeds
	}
	if err := s.machine.Start(run); err != nil {
		return err
	}
	s.dropCheckpoints(0)
	s.run, s.assignments, s.cursor, s.furthest = run, nil, cursor{}, cursor{}
	s.last, s.finished, s.hit, s.reported = nil, false, nil, false
	s.forgetTimes()
	s.breakpoints.Load().forgetAfter(-1)
	s.checkpoint()
	return nil
}

// locked does work that needs the machine, and returns its error as an api.Error.
func (s *Session) locked(work func() error) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed {
		return api.Locate(api.ErrClosed, s.checked)
	}
	return api.Locate(work(), s.checked)
}

// here returns the site about to run.
func (s *Session) here() *site { return &s.sites[s.machine.Position()] }

func (s *Session) ended() bool { return s.machine.Position() == len(s.sites)-1 }

// resting reports whether the run is where a step can stop: before one of the document's nodes, or at the end.
func (s *Session) resting() bool { return s.here().starts || s.ended() }
