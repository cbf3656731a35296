package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debugger"
	"github.com/gradwire/gradwire/model"
)

// findCause answers "where did this NaN start?" for an output of a node. It starts a run if there
// is none, runs on if the node has yet to, lights the path, and stops just after the first node at fault.
func (e *editor) findCause(entry *model.Entry, output int) { e.findCauseAt(entry, output, nil) }

// findCauseAt is findCause for one element, or with a nil index for the whole value.
func (e *editor) findCauseAt(entry *model.Entry, output int, index []int) {
	if e.run.busy() {
		return
	}
	if err := entry.Err(); err != nil {
		e.complain(err)
		return
	}
	if e.run.session == nil {
		e.startThen(func() { e.findCauseAt(entry, output, index) })
		return
	}
	node := e.run.nodeFor(entry)
	if node == nil {
		e.complain(fmt.Errorf("%s is not part of this run", entry.Title()))
		return
	}
	var cause *debugger.Cause
	e.drive("Looking for the cause…", func(ctx context.Context, session *debugger.Session) (debugger.Stop, error) {
		var err error
		if cause, err = session.Why(ctx, node.Output(output)); errors.Is(err, exec.ErrNotComputed) {
			if _, err = session.Seek(ctx, debugger.End); err == nil {
				cause, err = session.Why(ctx, node.Output(output))
			}
		}
		if err != nil {
			stop, _ := session.Move(ctx, debugger.Stay) // the first error is the one to tell
			return stop, err
		}
		return session.SeekFault(ctx, cause.Faults[0])
	}, func(err error) {
		if e.run.cause = nil; err != nil {
			e.complain(err)
			return
		}
		e.run.cause, e.run.failure = cause, nil
		e.showFault(cause.Faults[0])
	})
}

func (e *editor) showFault(fault debugger.Fault) {
	e.goTo(fault.Entry)
	e.tell("It starts at %s: %v", fault.Where(), fault)
}
