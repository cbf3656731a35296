// Package run holds a document's run in the debugger, and whatever else is using its device. It knows no Fyne.
//
// These hold between any two calls:
//   - At most one piece of work is under way, and Busy says so. What it has found is dropped if the run is.
//   - The run is known only as an api.Client, and its nodes by their ids, so it outlives edits that change no result.
//   - An edit that may change results ends the run. If that was paused, another returns to the same place.
//   - The Controller belongs to the UI thread. A move is made in the background.
package run

import (
	"context"
	"errors"
	"sync"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/model"
)

// Frontend is whatever shows a run. Its methods are those of document.Frontend.
type Frontend interface {
	Background(work func() (done func()))
	Refresh()
	RefreshControls()
}

// Controller is the run of one document.
type Controller struct {
	// OnStop is called when a move that the user asked for has ended, and OnFailure when something has failed at a node.
	OnStop, OnFailure func()

	doc    *document.Controller
	front  Frontend
	device exec.Device
	budget int64
	// optimized is the plan that the user has chosen.
	optimized bool
	// number counts the runs, so that each draws new random numbers.
	number uint64
	// earlier has a debugger.Subject by the name of each run to compare with. A run can be repeated exactly, so these hold no values.
	earlier sync.Map
	state
}

// New returns a controller with no run, which follows the document's edits. budget is as for SetBudget.
func New(doc *document.Controller, front Frontend, budget int64) *Controller {
	c := &Controller{OnStop: func() {}, OnFailure: func() {}, doc: doc, front: front, device: engine.Default(), budget: budget}
	doc.Observe(document.Observer{Outdating: c.forget, Checked: c.shareBreakpoints, DataRead: c.stopWaiting, Closing: c.Drop})
	return c
}

// Device returns the one on which the document runs.
func (c *Controller) Device() exec.Device { return c.device }

// SetDevice chooses another. A paused run goes to the same place there.
func (c *Controller) SetDevice(device exec.Device) {
	c.device = device
	c.forget()
	c.front.Refresh()
}

// WantsOptimized reports whether new runs step the optimised plan.
func (c *Controller) WantsOptimized() bool { return c.optimized }

// SetOptimized chooses the plan. A paused run goes to the same place in the other.
func (c *Controller) SetOptimized(on bool) {
	if on != c.optimized {
		c.optimized = on
		c.forget()
		c.front.Refresh()
	}
}

// SetBudget says how many bytes this run and later ones may hold for going back.
func (c *Controller) SetBudget(bytes int64) {
	if c.budget = bytes; c.Active() {
		client := c.client
		c.front.Background(func() func() {
			_ = client.SetBudget(context.Background(), bytes) // it fails only for a run that has been closed
			return func() {}
		})
	}
}

// forget ends whatever is running, and drops its results. A run that was paused starts again, and returns to the same place.
func (c *Controller) forget() {
	resume := c.resume
	if c.Active() {
		c.earlier.Store(PreviousRun, c.subject)
	}
	if c.Paused() && !c.borrowed {
		resume = &resumePoint{at: c.at, run: c.subject.Run, chased: c.chased}
	}
	c.Drop()
	c.resume = resume
}

// Drop ends whatever is running, and drops its results for good. It refreshes nothing.
func (c *Controller) Drop() {
	if c.cancel != nil {
		c.cancel()
	}
	if c.Active() {
		go panics.GuardAside(c.client.Close) // it waits for the move that was cancelled
	}
	c.state = state{}
}

// End is Drop at the user's wish.
func (c *Controller) End() {
	c.Drop()
	c.doc.Status.Text = ""
	c.front.Refresh()
}

// Occupy runs work in the background until it ends or the run is dropped. What it returns is called only in the first case.
func (c *Controller) Occupy(activity string, work func(ctx context.Context) (done func())) {
	ctx, cancel := context.WithCancel(context.Background())
	c.cancel, c.activity, c.doc.Status.Text = cancel, activity, ""
	c.front.RefreshControls()
	c.front.Background(func() func() {
		done := work(ctx)
		return func() {
			defer cancel()
			if ctx.Err() == nil {
				c.activity, c.moving = "", false
				done()
				c.front.Refresh()
			}
		}
	})
}

// WhenFed calls do with the graph checked against its files as they are now, once those have been read.
func (c *Controller) WhenFed(do func()) {
	if c.doc.Recheck(); !c.doc.Feeds.Reading() {
		do()
		return
	}
	c.waiting, c.activity = do, "Reading data…"
	c.front.Refresh()
}

func (c *Controller) stopWaiting() {
	if do := c.waiting; do != nil && !c.doc.Feeds.Reading() {
		c.waiting, c.activity = nil, ""
		do()
		c.front.Refresh()
	}
}

// WhenRunnable gives do all that a new run needs, once the data has been read, or says why nothing can run.
func (c *Controller) WhenRunnable(do func(*model.Checked, exec.Run)) {
	c.WhenFed(func() {
		run := c.NextRun()
		if _, err := debugger.Runnable(c.doc.Checked()); !c.doc.Status.Report(err) {
			do(c.doc.Checked(), run)
		}
	})
}

// NextRun returns the feeds of the document, and a number that no run of it has had.
func (c *Controller) NextRun() exec.Run {
	c.number++
	return exec.Run{Feeds: c.doc.Checked().Feeds, Number: c.number - 1}
}

// startThen opens a new run, and calls next with it before its first node.
func (c *Controller) startThen(next func()) {
	c.Drop()
	c.WhenRunnable(func(checked *model.Checked, run exec.Run) { c.open(checked, run, next) })
}

// DebugWith continues a new run on the given feeds and seed. checked must have the ids of the document, and may have other values.
func (c *Controller) DebugWith(checked *model.Checked, run exec.Run, breakOnNaN bool) {
	c.Drop()
	c.borrowed, c.breakOnNaN = true, breakOnNaN
	c.open(checked, run, func() { c.advance(api.Continue) })
}

// open is the one place that knows where the run is: in this process.
func (c *Controller) open(checked *model.Checked, run exec.Run, next func()) {
	options := debugger.Options{
		Device: c.device, Run: run, Budget: c.budget, Optimized: c.optimized, Devices: openDevice, Earlier: c.earlierRun,
	}
	if c.chased != nil {
		options.Optimized, options.Keep = true, c.chased.Keep
	}
	c.Occupy("Compiling…", func(ctx context.Context) func() {
		session, err := debugger.Open(checked, options)
		if err != nil {
			return func() { c.Fail(checked, err) }
		}
		// If the run is stopped before the controller has the session, nothing else would close it.
		adopt := context.AfterFunc(ctx, func() { panics.GuardAside(session.Close) })
		info, err := session.Info(ctx)
		return func() {
			if !c.doc.Status.Report(err) {
				adopt()
				c.client, c.info, c.subject = session, info, debugger.Subject{Checked: checked, Device: options.Device, Run: run}
				c.shareBreakpoints()
				next()
			}
		}
	})
}

// Fail shows an error from running a graph on the node that it names, or else in the status bar.
func (c *Controller) Fail(ran *model.Checked, err error) {
	located, _ := errors.AsType[*api.Error](api.Locate(err, ran))
	if entry := ran.Entry(located.Node); entry != nil {
		c.failure = &Failure{entry, located.Detail}
		c.OnFailure()
	} else {
		c.doc.Status.Complain(err)
	}
}

// BreaksOnNaN reports whether the run stops after a node that makes a NaN or an infinity.
func (c *Controller) BreaksOnNaN() bool { return c.doc.Current().BreakOnNaN || c.breakOnNaN }

// SetBreakOnNaN changes that, in the document too.
func (c *Controller) SetBreakOnNaN(on bool) {
	if c.breakOnNaN = false; on != c.doc.Current().BreakOnNaN {
		doc := *c.doc.Current()
		doc.BreakOnNaN = on
		c.doc.ApplyToView("break on NaN", &doc)
	}
	c.shareBreakpoints()
	c.front.RefreshControls()
}

// ApplyMark saves a watch or a condition. The optimised plan must be compiled again to keep the value that it needs.
func (c *Controller) ApplyMark(label string, doc *model.Document) {
	if c.info.Optimized && !c.borrowed {
		c.forget()
	}
	c.doc.ApplyToView(label, doc)
}

// shareBreakpoints tells the run of the document's breakpoints.
func (c *Controller) shareBreakpoints() {
	if c.Active() {
		saved := api.Saved(c.doc.Checked())
		saved.NaN = c.BreaksOnNaN()
		c.doc.Status.Report(c.client.SetBreakpoints(context.Background(), saved))
	}
}
