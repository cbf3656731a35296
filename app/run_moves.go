package app

import (
	"cmp"
	"context"
	"errors"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

func (e *editor) advance(move debugger.Move) {
	if move == debugger.Continue {
		e.run.cause = nil
	}
	arrived := e.arrivalOf(move)
	e.run.failure = nil
	e.drive("Running…", func(ctx context.Context, session *debugger.Session) (debugger.Stop, error) {
		if arrived != nil {
			return session.RunUntil(ctx, arrived)
		}
		return session.Move(ctx, move)
	}, func(err error) {
		if e.showStop(err); err == nil && move == debugger.Continue && e.run.at.At == nil {
			e.searchOptimized()
		}
	})
}

// runMove is something to do with the session, off the UI thread.
type runMove func(context.Context, *debugger.Session) (debugger.Stop, error)

// goOn makes a move, and shows where it stopped.
func (e *editor) goOn(move runMove) {
	e.run.failure = nil
	e.drive("Running…", move, e.showStop)
}

// goToPass takes the run to just after a node in one pass, if the node is in a loop, and then calls done.
func (e *editor) goToPass(entry *model.Entry, passes []int64, done func(error)) {
	if len(passes) == 0 || e.run.busy() {
		done(nil)
		return
	}
	e.run.failure = nil
	e.drive("Running…", func(ctx context.Context, session *debugger.Session) (debugger.Stop, error) {
		stop, err := session.Resume(ctx, debugger.Stop{At: entry, Passes: passes})
		if err != nil {
			return stop, err
		}
		return session.Seek(ctx, stop.Steps+1)
	}, done)
}

func (e *editor) showStop(err error) {
	switch at := e.run.at.At; {
	case err != nil:
		e.failed(e.run.checked, err)
	case at == nil:
		e.finished()
	case e.run.at.After:
		e.view.GoTo(at)
		e.view.RevealCallout(at)
	default:
		e.view.Enter(at.Scope.Place)
		e.view.Reveal(at.Node.ID)
	}
}

// drive makes a move in the background, takes in all that it has changed, and then calls done with its error.
func (e *editor) drive(activity string, move runMove, done func(error)) {
	session := e.run.session
	e.run.moving = true
	e.occupy(activity, func(ctx context.Context) func() {
		stop, err := move(ctx, session)
		changes, hits := session.Changes(), map[model.NodeID]int{}
		keys := make([]model.NodeID, len(changes))
		for i, change := range changes {
			keys[i] = change.Entry.ID()
		}
		for entry, count := range session.Hits() {
			hits[entry.ID()] = count
		}
		return func() {
			e.run.at, e.run.hits = stop, hits
			e.run.catchUp(keys, changes)
			e.run.suspect, e.run.seenEnd = e.run.findSuspect(), e.run.seenEnd || stop.At == nil
			e.run.metNaN = e.run.metNaN || stop.Hit != nil && stop.Hit.NonFinite != ""
			done(err)
		}
	})
}

// changeRun lets change work on the session in the background, as to set a value, and then shows the run as it is.
func (e *editor) changeRun(change func(*debugger.Session) error) {
	if e.run.session == nil || e.run.busy() {
		e.Complain(errors.New("only a run that is paused or has ended can be changed"))
		return
	}
	e.drive("Changing the run…", func(ctx context.Context, session *debugger.Session) (debugger.Stop, error) {
		refused := change(session)
		stop, err := session.Move(ctx, debugger.Stay)
		return stop, cmp.Or(refused, err)
	}, func(err error) {
		if err != nil {
			e.Complain(err)
		} else {
			e.run.failure, e.run.cause, e.run.comparison, e.run.seenEnd = nil, nil, nil, e.run.at.At == nil
		}
	})
}

// finished shows a result, and by choice one that is not finite, if the user was not looking at any node.
func (e *editor) finished() {
	if outputs := e.doc.Checked().Outputs(); len(e.view.Canvas.Selection()) == 0 && len(e.doc.Place()) == 0 && len(outputs) > 0 {
		e.view.Choose(cmp.Or(e.run.suspect, outputs[0].Entry).Node.ID)
		e.SelectPage(host.ValuePage)
	}
}

// failed shows an error on the node that it names.
func (e *editor) failed(checked *model.Checked, err error) {
	located, ok := errors.AsType[*ops.Error](err)
	if !ok || checked.EntryOf(located.Node) == nil {
		e.Complain(err)
		return
	}
	entry := checked.EntryOf(located.Node)
	e.run.failure = &runFailure{entry.ID(), located.Err.Error(), entry}
	e.view.GoTo(entry)
}
