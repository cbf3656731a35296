// Package debugger steps one run of a graph, with no user interface.
//
// It runs a plain plan that keeps every value, so each node is a step and can
// be read afterwards. A run is a pure function of its feeds and seed, so going
// back is running again, less one step.
package debugger

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Move says how far to run.
type Move uint8

// The moves. Those that go forward stop early at a breakpoint.
const (
	Continue Move = iota
	Over          // to the next node that is no deeper
	Into          // to the very next node
	Out           // to the next node outside this loop or branch
	Back          // to the node before
	Stay          // nowhere: to look at where the run starts
)

// previewLength is how many elements of each value a Stop shows.
const previewLength = 16

// Stop is the state of a run that is not moving.
type Stop struct {
	// Next is the node about to run, or the one that failed. It is nil at the end.
	Next   *ops.Node
	Passes []int64
	Steps  int
	// Times has each node's own time so far, over all passes, and Calls how often it has run.
	Times    map[*ops.Node]time.Duration
	Calls    map[*ops.Node]int
	Previews map[*ops.Node][]float64
}

// Session is one run. It is safe for concurrent use: calls wait for a move to end, apart from Pause.
type Session struct {
	pausing     atomic.Bool
	breakpoints atomic.Pointer[map[*ops.Node]bool]

	mutex   sync.Mutex
	machine *exec.Machine
	run     exec.Run
	nodes   map[*ops.Node]bool
	steps   int
	// moved says that the session has reported a stop, so a breakpoint there is spent.
	moved bool
	times map[*ops.Node]time.Duration
	calls map[*ops.Node]int
}

// Start compiles nodes, which may lie in bodies, and stops before the first.
func Start(device exec.Device, nodes []*ops.Node, run exec.Run) (*Session, error) {
	var keep []ops.Value
	listed := make(map[*ops.Node]bool, len(nodes))
	for _, n := range nodes {
		keep, listed[n] = append(keep, n.Outputs()...), true
	}
	plan, err := exec.Compile(device, exec.Options{Keep: keep, Feeds: run.Feeds, Plain: true})
	if err != nil {
		return nil, err
	}
	s := &Session{machine: exec.NewMachine(plan), run: run, nodes: listed}
	s.SetBreakpoints(nil)
	return s, s.restart()
}

func (s *Session) restart() error {
	s.steps, s.times, s.calls = 0, map[*ops.Node]time.Duration{}, map[*ops.Node]int{}
	return s.machine.Start(s.run)
}

// SetBreakpoints says which nodes to stop before, also in the middle of a move. The map must not change.
func (s *Session) SetBreakpoints(nodes map[*ops.Node]bool) { s.breakpoints.Store(&nodes) }

// Pause ends the move in progress, or about to start, once its node has run.
func (s *Session) Pause() { s.pausing.Store(true) }

// Close frees the run's buffers.
func (s *Session) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.machine.Close()
}

// Value returns a copy of a value as it is now.
func (s *Session) Value(v ops.Value) (*tensor.Tensor, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.machine.Value(v)
}

// Move runs, and says where it stopped, also when it fails.
func (s *Session) Move(ctx context.Context, move Move) (Stop, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var err error
	switch {
	case move == Back:
		err = s.replay(ctx, max(s.steps-1, 0))
	case move != Stay && (s.moved || !s.atBreakpoint()):
		err = s.forward(ctx, move)
	}
	s.moved = true
	s.pausing.Store(false)

	stop := Stop{s.machine.Next(), s.machine.Passes(), s.steps, maps.Clone(s.times), maps.Clone(s.calls), map[*ops.Node][]float64{}}
	for n := range s.nodes {
		if sample := s.machine.Sample(n.Output(0), previewLength); sample != nil {
			stop.Previews[n] = sample
		}
	}
	return stop, err
}

func (s *Session) atBreakpoint() bool { return (*s.breakpoints.Load())[s.machine.Next()] }

func (s *Session) forward(ctx context.Context, move Move) error {
	from := depth(s.machine.Next())
	for s.machine.Next() != nil {
		if err := s.step(ctx); err != nil {
			return err
		}
		now := depth(s.machine.Next())
		if move == Into || move == Over && now <= from || move == Out && now < from || s.atBreakpoint() || s.pausing.Load() {
			break
		}
	}
	return nil
}

func (s *Session) replay(ctx context.Context, steps int) error {
	err := s.restart()
	for s.steps < steps && err == nil && !s.pausing.Load() {
		err = s.step(ctx)
	}
	return err
}

func (s *Session) step(ctx context.Context) error {
	n, began := s.machine.Next(), time.Now()
	if err := s.machine.Step(ctx); err != nil {
		return err
	}
	s.times[n] += time.Since(began)
	s.calls[n]++
	// The checked graph has nodes of its own that hand a loop's state to a branch inside it.
	if next := s.machine.Next(); next != nil && !s.nodes[next] && (next.Op() == "carry" || next.Op() == "iteration") {
		return s.step(ctx)
	}
	s.steps++
	return nil
}

// depth counts the bodies around n, which may be nil.
func depth(n *ops.Node) (count int) {
	if n != nil {
		for body := n.Parent(); body != nil; body = body.Outer() {
			count++
		}
	}
	return count
}
