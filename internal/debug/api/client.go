// Package api is what passes between the debugger and its front ends: plain data, and one Client interface.
//
// Nothing here assumes that the run is in this process. Every argument and result survives encoding/gob, which unlike JSON
// keeps NaN and the infinities. Nodes go by their model.NodeID, and values are read by the summary or the slice.
package api

import (
	"context"
	"errors"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Client drives one run of a graph. It is safe for concurrent use. Calls wait for a move to end, apart from Info, Pause,
// SetBreakpoints, and Inspect of a value that was lately read at the same Revision.
//
// Every error is an *Error. A move says where it stopped also when it fails, and a comparison what it found until then.
type Client interface {
	Info(ctx context.Context) (Info, error)
	// SetBudget says how many bytes checkpoints may hold. With fewer, going back repeats more work.
	SetBudget(ctx context.Context, bytes int64) error
	// SetBreakpoints replaces them all, also in the middle of a move. Those that stay keep their
	// counts. One that cannot work is left out, and named in the error; the others still apply.
	SetBreakpoints(ctx context.Context, all Breakpoints) error
	// Pause ends the move in progress, or about to start, once its node has run.
	Pause()
	// Close frees the run's buffers.
	Close()

	Move(ctx context.Context, move Move) (Stop, error)
	// RunUntil continues to the next node that meets the goal, or to a breakpoint on the way.
	RunUntil(ctx context.Context, goal Goal) (Stop, error)
	// Seek goes to where so many steps have run, earlier or later, past any breakpoint.
	Seek(ctx context.Context, steps int) (Stop, error)
	// SeekPass goes to the start of a pass of a loop around the stop, past any breakpoint. If the loop ends sooner, so does the move.
	SeekPass(ctx context.Context, loop model.NodeID, pass int64) (Stop, error)
	// SeekNode goes to just before a node in one pass, past any breakpoint. That may be where a run of the graph stopped before an edit.
	// If the run does not reach it, it stays at the start, and the error is ErrNotReached.
	SeekNode(ctx context.Context, node model.NodeID, passes []int64) (Stop, error)
	// SeekFault goes to just after the node of a fault that Why has found, past any breakpoint. For a value that the user set, it stays.
	SeekFault(ctx context.Context, fault Fault) (Stop, error)
	// Restart goes to the start, and forgets the values that were set.
	Restart(ctx context.Context) (Stop, error)
	// Changes returns what may look different since the last call. That is only what lies near the moves since, however large the graph.
	Changes(ctx context.Context) (Changes, error)

	// Inspect answers a query about a value, which in a loop is from the latest pass that computed it.
	// The error for one that has not run is exec.ErrNotComputed.
	Inspect(ctx context.Context, value ValueID, query Query) (Answer, error)
	// History returns what a value has been in each pass so far. Of more passes than
	// most it returns evenly spaced ones, with the last, and the first that is not finite.
	History(ctx context.Context, value ValueID, most int) ([]Sample, error)
	// Set replaces a value, and forgets the run from here on. data has the value's shape, or is its elements in a flat list, or is
	// one number for them all. If the node has yet to run in this pass, data will replace its next result, and deferred says so.
	Set(ctx context.Context, value ValueID, data Tensor) (deferred bool, err error)
	// SetElement is Set for one element of a value that can be read.
	SetElement(ctx context.Context, value ValueID, index []int, element Tensor) (deferred bool, err error)

	// Trace returns the elements behind one element of a value, in the pass that last computed it.
	// A value that the user set has none. For an op that has no rule, the error is lineage.ErrNoRule.
	Trace(ctx context.Context, value ValueID, index []int) ([]Source, error)
	// Why finds where the NaN or infinity at an index started, in the first of the values that has one. With no index that
	// is the value's oldest NaN, or else its oldest infinity. If they are all finite, it looks for a zero that an overflow or an underflow
	// made. It runs again from the start, and leaves the run where it was.
	Why(ctx context.Context, values []ValueID, index []int) (*Cause, error)
	// FaultWhenOptimized runs the optimised plan from the start, and returns its first fault or nil.
	// Fusing changes rounding, so it is worth asking when the plain plan has made none.
	FaultWhenOptimized(ctx context.Context) (*OptimizedFault, error)
	// Compare measures how far each node of a fresh run on the plain plan is from a reference. It leaves this run where it is.
	Compare(ctx context.Context, against Reference, tolerance Tolerance) (*Comparison, error)
}

// Info describes a run.
type Info struct {
	// Optimized says that a step may do the work of several nodes, and Lean that values are computed again when they are asked for.
	Optimized, Lean bool
	// Budget is what the run was opened with.
	Budget int64
	// LeastSteps counts the steps outside all loops and branches, which any whole run takes. MoreSteps says that there are others.
	LeastSteps int
	MoreSteps  bool
	// Nodes has each node that is part of the run, and says whether the plan holds on to its value.
	Nodes map[model.NodeID]bool
	// Skipped counts the nodes that cannot run yet.
	Skipped int
}

// Runs reports whether a node is part of the run.
func (i Info) Runs(node model.NodeID) bool {
	_, runs := i.Nodes[node]
	return runs
}

// Keeps reports whether the plan holds on to a node's value. Any other is computed again, or in the optimised plan cannot be read.
func (i Info) Keeps(node model.NodeID) bool { return i.Nodes[node] }

// The causes that errors.Is finds in an Error, among others.
var (
	ErrClosed     = errors.New("the run has been closed")
	ErrFinite     = errors.New("holds no NaN or infinity")
	ErrNotReached = errors.New("the run no longer reaches")
	ErrMovedOn    = errors.New("the run has moved on since that value was read")
)

// Error is a failure, and where it lies.
type Error struct {
	Message string
	// Node is the one at fault, or zero. Detail is then the message without the node's name.
	Node   model.NodeID
	Detail string
	// Root is the message of the innermost cause, by which Is knows a sentinel from another process.
	Root string
}

func (e *Error) Error() string { return e.Message }

// Is serves errors.Is.
func (e *Error) Is(target error) bool { return target.Error() == e.Root }

// Locate turns an error from a run of a graph into an *Error, and leaves nil as it is.
func Locate(err error, in *model.Checked) error {
	if _, done := err.(*Error); done || err == nil { //nolint:errorlint // a wrapped one has more to say
		return err
	}
	located := &Error{Message: err.Error()}
	if inner, ok := errors.AsType[*Error](err); ok {
		located.Node, located.Detail, located.Root = inner.Node, inner.Detail, inner.Root
		return located
	}
	if at, ok := errors.AsType[*ops.Error](err); ok {
		located.Node, located.Detail = in.EntryOf(at.Node).ID(), at.Err.Error()
	}
	for ; err != nil; err = errors.Unwrap(err) {
		located.Root = err.Error()
	}
	return located
}
