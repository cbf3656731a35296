package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/model"
)

// findCause answers "where did this NaN start?" for an output of a node. It starts a run if there
// is none, runs on if the node has yet to, lights the path, and stops just after the first node at fault.
func (e *editor) findCause(entry *model.Entry, output int) { e.findCauseAt(entry, output, nil) }

// findCauseAt is findCause for one element, or with a nil index for the whole value.
func (e *editor) findCauseAt(entry *model.Entry, output int, index []int) {
	e.explainNode(entry, func(ctx context.Context, session *debugger.Session, own *model.Entry) (*debugger.Cause, error) {
		return session.WhyAt(ctx, own.Output(output), index)
	})
}

// findCauseIn is findCause for whichever of a node's outputs is not finite.
func (e *editor) findCauseIn(entry *model.Entry) {
	e.explainNode(entry, func(ctx context.Context, session *debugger.Session, own *model.Entry) (*debugger.Cause, error) {
		return session.WhyAny(ctx, own.Op.Outputs())
	})
}

// findAnyCause explains the selected node if it is not finite, or else whatever the run has found.
func (e *editor) findAnyCause() {
	switch chosen := e.view.Selected(); {
	case e.run.busy():
	case e.run.session == nil:
		e.runThen(e.findAnyCause)
	case chosen != nil && e.run.flaws[chosen.ID()] != flaws{}:
		e.findCauseIn(chosen)
	case e.run.suspect != nil:
		e.findCauseIn(e.run.suspect)
	case chosen != nil && e.run.paused():
		e.findCauseIn(chosen)
	default:
		e.Tell("No result holds a NaN or Inf. To ask about another node, select it")
	}
}

// explainNode gives why the session's own entry for a node.
func (e *editor) explainNode(entry *model.Entry, why func(context.Context, *debugger.Session, *model.Entry) (*debugger.Cause, error)) {
	if e.run.busy() {
		return
	}
	if e.run.session == nil {
		e.startThen(func() { e.explainNode(entry, why) })
		return
	}
	own := e.run.checked.Entry(entry.ID())
	if own == nil || !e.run.session.Runs(own) {
		e.Complain(fmt.Errorf("%s is not part of this run", entry.Title()))
		return
	}
	var cause *debugger.Cause
	e.drive("Looking for the cause…", func(ctx context.Context, session *debugger.Session) (stop debugger.Stop, err error) {
		if cause, err = why(ctx, session, own); errors.Is(err, exec.ErrNotComputed) {
			if _, err = session.Seek(ctx, debugger.End); err == nil {
				cause, err = why(ctx, session, own)
			}
		}
		if err != nil {
			stop, _ = session.Move(ctx, debugger.Stay) // the first error is the one to tell
			return stop, err
		}
		return session.SeekFault(ctx, cause.Faults[0])
	}, func(err error) {
		if e.run.cause = nil; err != nil {
			e.Complain(err)
			return
		}
		e.run.cause, e.run.failure = cause, nil
		e.ShowPage(causeTab)
		e.showFault(cause.Faults[0])
	})
}

// seekFault goes to one of the cause's faults, and then calls show.
func (e *editor) seekFault(fault debugger.Fault, show func()) {
	if e.run.busy() {
		return
	}
	e.drive("Running…", func(ctx context.Context, session *debugger.Session) (debugger.Stop, error) {
		return session.SeekFault(ctx, fault)
	}, func(err error) {
		if err != nil {
			e.failed(e.run.checked, err)
			return
		}
		e.run.fault = &fault
		show()
	})
}

func (e *editor) showFault(fault debugger.Fault) {
	e.run.fault = &fault
	e.showElement(fault.Entry, fault.Index)
	e.view.RevealCallout(fault.Entry)
}

// showElement selects a node of the run, and in the Value panel one of its elements. A node with several results is only selected.
func (e *editor) showElement(entry *model.Entry, index []int) {
	e.view.GoTo(entry)
	e.SelectPage(host.ValuePage)
	if shape := entry.Output(0).Type().Shape; len(index) > 0 && len(entry.Op.Outputs()) == 1 && shape.Known() {
		if offset, err := debugger.Offset(shape, index); err == nil {
			e.side.visit(element{model.Target{Entry: entry}, offset})
		}
	}
}

// showForward goes to the forward node of a part of a gradient, in the pass that the fault belongs to.
func (e *editor) showForward(fault debugger.Fault) {
	e.goToPass(fault.Forward, fault.ForwardPasses, func(err error) {
		if e.view.GoTo(fault.Forward); err != nil {
			e.Complain(err)
		}
	})
}

// findSuspect returns the node whose NaN or infinity calls for an explanation at the present
// stop, or nil: the one that the run has stopped for, or at the end a result, with NaN before Inf.
func (r *runState) findSuspect() *model.Entry {
	if r.at.After && r.flaws[r.at.At.ID()] != (flaws{}) || r.at.Hit != nil && r.at.Hit.NonFinite != "" {
		return r.at.At
	}
	if r.at.At != nil || len(r.flaws) == 0 {
		return nil
	}
	results := r.checked.Outputs()
	for _, has := range []func(flaws) bool{func(f flaws) bool { return f.nan }, func(f flaws) bool { return f.inf }} {
		if i := slices.IndexFunc(results, func(result model.Target) bool { return has(r.flaws[result.Entry.ID()]) }); i >= 0 {
			return results[i].Entry
		}
	}
	return nil
}

// suspectFlaw names what is wrong with the suspect, or is empty if there is none to be explained.
func (r *runState) suspectFlaw() string {
	switch {
	case r.suspect == nil || r.cause != nil || r.busy():
		return ""
	case r.at.Hit != nil && r.at.Hit.NonFinite != "":
		return r.at.Hit.NonFinite
	case r.flaws[r.suspect.ID()].nan:
		return "NaN"
	}
	return "Inf"
}

// searchOptimized finds out whether the NaN that the user is waiting for shows only in the optimised plan.
func (e *editor) searchOptimized() {
	run := &e.run
	session := run.session
	if run.metNaN || run.suspect != nil || session.Options().Optimized || !session.Breakpoints().NaN {
		return
	}
	run.metNaN = true
	e.occupy("Looking for NaN in the optimised plan…", func(ctx context.Context) func() {
		fault, _ := session.FaultWhenOptimized(ctx) // the search is a courtesy, so its failure is not the run's
		return func() { run.onlyOptimized = fault }
	})
}
