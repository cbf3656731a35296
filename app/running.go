package app

import (
	"context"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// forgetRun ends whatever is running, and drops its results. A run that was paused starts again, and returns to the same place.
func (e *editor) forgetRun() {
	resume := e.run.resume
	if e.run.session != nil {
		e.debug.previous = e.subject()
	}
	if r := &e.run; r.paused() && !r.borrowed {
		resume = &resumePoint{at: r.at, run: r.session.Options().Run, chased: r.chased}
	}
	e.dropRun()
	e.run.resume = resume
}

// dropRun is forgetRun for good.
func (e *editor) dropRun() {
	if e.run.cancel != nil {
		e.run.cancel()
	}
	if session := e.run.session; session != nil {
		go panics.GuardAside(session.Close) // it waits for the move that was cancelled
	}
	e.run = runState{number: e.run.number}
}

func (e *editor) stop() {
	e.dropRun()
	e.doc.Status.Text = ""
	e.Refresh()
}

func (e *editor) pause() {
	if e.run.moving && e.run.session != nil {
		e.run.session.Pause()
	}
}

// occupy runs work in the background until it ends or the run is forgotten. What it returns is called only in the first case.
func (e *editor) occupy(activity string, work func(ctx context.Context) (done func())) {
	ctx, cancel := context.WithCancel(context.Background())
	e.run.cancel, e.run.activity, e.doc.Status.Text = cancel, activity, ""
	e.RefreshControls()
	e.Background(func() func() {
		done := work(ctx)
		return func() {
			defer cancel()
			if ctx.Err() == nil {
				e.run.activity, e.run.moving = "", false
				done()
				e.Refresh()
			}
		}
	})
}

// whenFed calls do with the graph checked against its files as they are now, once those have been read.
func (e *editor) whenFed(do func()) {
	if e.doc.Recheck(); !e.doc.Feeds.Reading() {
		do()
		return
	}
	e.run.waiting, e.run.activity = do, "Reading data…"
	e.Refresh()
}

func (e *editor) resumeWaiting() {
	if do := e.run.waiting; do != nil && !e.doc.Feeds.Reading() {
		e.run.waiting, e.run.activity = nil, ""
		do()
		e.Refresh()
	}
}

func (e *editor) moving(move debugger.Move) func() { return func() { e.move(move) } }

// move steps the run, or starts one. The first step of a run only stops before its first node.
func (e *editor) move(move debugger.Move) {
	switch r := &e.run; {
	case r.busy():
	case move == debugger.Into && r.paused() && e.unfoldAtStop():
	case r.paused() || r.session != nil && (move == debugger.Back || move == debugger.Reverse):
		e.advance(move)
	case move == debugger.Continue:
		e.start(move)
	case move == debugger.Over || move == debugger.Into:
		e.start(debugger.Stay)
	}
}

func (e *editor) start(move debugger.Move) { e.startThen(func() { e.advance(move) }) }

// startThen opens a new run, and calls next with it before its first node.
func (e *editor) startThen(next func()) {
	e.dropRun()
	e.whenRunnable(func(checked *model.Checked, _ []*ops.Node, _ exec.Device, run exec.Run) {
		e.openRun(checked, run, next)
	})
}

// runThen makes a whole new run, past any breakpoint, and calls next unless it was paused. A failure shows, and next is still called.
func (e *editor) runThen(next func()) {
	e.startThen(func() {
		e.drive("Running…", func(ctx context.Context, session *debugger.Session) (debugger.Stop, error) {
			return session.Seek(ctx, debugger.End)
		}, func(err error) {
			if e.showStop(err); !e.run.paused() {
				next()
			}
		})
	})
}

// debugWith continues a new run on the given feeds and seed. checked must have the ids of the document, and may have other values.
func (e *editor) debugWith(checked *model.Checked, run exec.Run, breakOnNaN bool) {
	e.dropRun()
	e.run.borrowed, e.run.breakOnNaN = true, breakOnNaN
	e.openRun(checked, run, func() { e.advance(debugger.Continue) })
}

func (e *editor) openRun(checked *model.Checked, run exec.Run, next func()) {
	options := debugger.Options{Device: e.device, Run: run, Budget: e.budget(), Optimized: e.debug.optimized}
	if fault := e.run.chased; fault != nil {
		options.Optimized, options.Keep = true, fault.Keep
	}
	e.occupy("Compiling…", func(ctx context.Context) func() {
		session, err := debugger.Open(checked, options)
		if err != nil {
			return func() {
				e.run.checked = checked
				e.failed(checked, err)
			}
		}
		// If the run is stopped before the editor has the session, nothing else would close it.
		adopt := context.AfterFunc(ctx, func() { panics.GuardAside(session.Close) })
		checked := session.Checked()
		nodes, _ := debugger.Runnable(checked) // Open has asked the same
		return func() {
			adopt()
			e.run.session, e.run.checked, e.run.nodes = session, checked, nodes
			e.run.length, e.run.open = session.LeastSteps()
			e.shareBreakpoints()
			next()
		}
	})
}

// whenRunnable gives do all that a new run needs, once the data has been read, or says why nothing can run.
func (e *editor) whenRunnable(do func(checked *model.Checked, nodes []*ops.Node, device exec.Device, run exec.Run)) {
	e.whenFed(func() {
		run := e.nextRun()
		if nodes, err := debugger.Runnable(e.doc.Checked()); err != nil {
			e.Complain(err)
		} else {
			do(e.doc.Checked(), nodes, e.device, run)
		}
	})
}

func (e *editor) nextRun() exec.Run {
	e.run.number++
	return exec.Run{Feeds: e.doc.Checked().Feeds, Number: e.run.number - 1}
}
