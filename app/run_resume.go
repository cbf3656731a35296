package app

import (
	"context"
	"errors"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/model"
)

// resumePoint is where a run was paused when an edit ended it.
type resumePoint struct {
	at     debugger.Stop
	run    exec.Run
	chased *debugger.OptimizedFault
	// tried is the last document on which a run set out for the place, so that a failure is not repeated.
	tried *model.Document
}

// resumeAfterEdit runs the edited graph to where the run was paused, with the same random numbers. The view stays
// as it is. While the graph does not reach that place, as between cutting a wire and drawing the next, each edit tries again.
func (e *editor) resumeAfterEdit() {
	point := e.run.resume
	if point == nil || point.tried == e.doc.Current() || e.run.busy() || e.run.session != nil || e.doc.Feeds.Reading() {
		return
	}
	point.tried = e.doc.Current()
	if goal := e.doc.Checked().Entry(point.at.At.ID()); goal == nil || goal.Err() != nil {
		return
	}
	if _, err := debugger.Runnable(e.doc.Checked()); err != nil {
		return
	}
	note := e.doc.Status.Text
	e.run.chased = point.chased
	e.openRun(e.doc.Checked(), exec.Run{Feeds: e.doc.Checked().Feeds, Seed: point.run.Seed, Number: point.run.Number}, func() {
		e.drive("Returning to "+point.at.At.Title()+"…", func(ctx context.Context, session *debugger.Session) (debugger.Stop, error) {
			return session.Resume(ctx, point.at)
		}, func(err error) {
			switch {
			case errors.Is(err, debugger.ErrNotReached):
				e.dropRun()
				e.run.resume = point
			case err != nil:
				e.failed(e.run.checked, err)
			default:
				e.run.resume = nil
				e.doc.Status.Text = note
			}
		})
	})
}
