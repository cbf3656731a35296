package app

import (
	"context"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/model"
)

// editor is one tab's run, and what the features that show it share.
type editor struct {
	host.Host
	doc    *document.Controller
	view   *view.View
	device exec.Device
	run    runState
	debug  debugState
	side   *sidePanel
}

func newEditor(h host.Host) host.Run {
	e := &editor{Host: h, doc: h.Document(), view: h.View(), device: engine.Default()}
	e.doc.Observe(document.Observer{Outdating: e.forgetRun, Checked: e.shareBreakpoints, DataRead: e.resumeWaiting, Closing: e.dropRun})
	return e
}

func ofRun(newFeature func(*editor) host.Feature) host.NewFeature {
	return func(h host.Host) host.Feature { return newFeature(h.Run().(*editor)) }
}

func (e *editor) Busy() bool          { return e.run.busy() }
func (e *editor) Active() bool        { return e.run.session != nil }
func (e *editor) Device() exec.Device { return e.device }
func (e *editor) NextRun() exec.Run   { return e.nextRun() }
func (e *editor) WhenFed(do func())   { e.whenFed(do) }
func (e *editor) Drop()               { e.dropRun() }
func (e *editor) Continue()           { e.move(debugger.Continue) }

func (e *editor) Occupy(activity string, work func(context.Context) func()) { e.occupy(activity, work) }

func (e *editor) DebugWith(checked *model.Checked, run exec.Run, onNaN bool) {
	e.debugWith(checked, run, onNaN)
}
