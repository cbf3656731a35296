// Package stepping runs and steps a graph: the buttons, the timeline, the marks on the canvas, breakpoints and watches.
package stepping

import (
	"cmp"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/run"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/model"
)

const (
	runText      = "▶ Run"
	continueText = "▶ Continue"
	pauseText    = "❙❙ Pause"
	onNaNText    = "Break on NaN"
)

// runButtons are the toolbar's buttons for running and stepping.
type runButtons struct {
	*tab
	play, back, over, into, out, end *ui.Button
	onNaN                            *ui.Check
	timeline                         *timelineBar
}

// New gives the controls of a run, and shows it on the canvas.
func New(h host.Host) host.Feature {
	e := newTab(h)
	var (
		run   = host.Action{Label: "Run or continue", Key: host.Plain(fyne.KeyF5), Do: e.moving(api.Continue)}
		pause = host.Action{Label: "Pause", Key: host.Plain(fyne.KeyF6), Do: e.run.Pause}
		stop  = host.Action{Label: "Stop", Key: host.Shift(fyne.KeyF5), Do: e.run.End}
		over  = host.Action{Label: "Step over", Key: host.Plain(fyne.KeyF10), Do: e.moving(api.Over)}
		into  = host.Action{Label: "Step into", Key: host.Plain(fyne.KeyF11), Do: e.moving(api.Into)}
		out   = host.Action{Label: "Step out", Key: host.Shift(fyne.KeyF11), Do: e.moving(api.Out)}
		back  = host.Action{Label: "Step back", Key: host.Shift(fyne.KeyF10), Do: e.moving(api.Back)}

		reverse  = host.Action{Label: "Continue backwards", Key: host.Ctrl(fyne.KeyF5), Do: e.moving(api.Reverse)}
		runTo    = host.Action{Label: "Run to the selected node", Key: host.Ctrl(fyne.KeyF10), Do: func() { e.runTo(e.view.InFocus()...) }}
		settings = host.Action{Label: "Debugger settings…", Do: e.askDebugSettings}
	)
	b := &runButtons{
		tab: e,
		play: ui.NewPrimaryButton(runText, e.Guarded(func() {
			if e.run.Moving() {
				pause.Do()
			} else {
				run.Do()
			}
		})).Reserve(continueText, pauseText).WithTip(run.Tip() + "\n" + pause.Tip()),
		back: host.Button(e, "← Back", back),
		over: host.Button(e, "→ Step", over),
		into: host.Button(e, "↓ Into", into),
		out:  host.Button(e, "↑ Out", out),
		end:  host.Button(e, "■ Stop", stop),
	}
	b.onNaN = ui.NewCheck(onNaNText, false, func(on bool) {
		if on != e.run.BreaksOnNaN() {
			e.Guarded(func() { e.run.SetBreakOnNaN(on) })()
			e.view.Focus()
		}
	})
	b.timeline = newTimelineBar(e)
	e.run.OnStop, e.run.OnFailure = e.showStop, func() { e.view.GoTo(e.run.Failure().Entry) }
	actions := []host.Action{run, pause, stop, {}, over, into, out, runTo, {}, back, reverse, {}, settings}
	foundOptimized := func() bool { return e.run.OnlyOptimized() != nil && !e.run.Busy() }
	return host.Feature{
		Menus:          []host.Menu{{Title: "Run", Actions: actions}},
		Buttons:        []fyne.CanvasObject{b.play, b.back, b.over, b.into, b.out, b.end, b.onNaN},
		RefreshButtons: b.refresh,
		Footer:         b.timeline.content,
		Offers:         []host.Offer{{Text: optimizedText, Applies: foundOptimized, Do: e.run.StepOptimized}},
		Refresh:        e.run.ResumeAfterEdit,
		Decorate:       e.decorateRun,
		Status:         func() (string, bool) { return e.run.Summary(), e.run.Failure() != nil },
		Problems: func() []host.Problem {
			if f := e.run.Failure(); f != nil {
				return []host.Problem{{Entry: f.Entry, Message: f.Message}}
			}
			return nil
		},
		NodeMenu: func(box *diagram.Box, _ *model.Entry) []host.Action {
			return []host.Action{{Label: "Run to here", Do: func() { e.runTo(e.doc.Diagram().Members(box.ID)...) }}}
		},
	}
}

func (b *runButtons) refresh() {
	run := b.run
	switch {
	case run.Moving():
		b.play.SetText(pauseText)
	case run.Paused():
		b.play.SetText(continueText)
	default:
		b.play.SetText(runText)
	}
	idle := !run.Busy()
	b.play.SetEnabled(idle || run.Moving())
	b.back.SetEnabled(idle && run.Active() && run.Stop().Steps > 0)
	b.over.SetEnabled(idle)
	b.into.SetEnabled(idle)
	at := run.Entry(run.Stop().At)
	b.out.SetEnabled(idle && run.Paused() && at != nil && (at.Scope.Owner != nil || at.Node.Group != ""))
	b.end.SetEnabled(!idle || run.Active() || run.Resuming())
	b.onNaN.SetChecked(run.BreaksOnNaN())
	b.timeline.refresh()
}

// tab is what the package's parts share.
type tab struct {
	host.Host
	doc  *document.Controller
	view *view.View
	run  *run.Controller
}

func newTab(h host.Host) *tab { return &tab{h, h.Document(), h.View(), h.Run()} }

func (e *tab) moving(move api.Move) func() {
	return func() {
		if move != api.Into || !e.unfoldAtStop() {
			e.run.Move(move)
		}
	}
}

// unfoldAtStop is a step into a folded group. It reports whether the run is paused in one.
func (e *tab) unfoldAtStop() bool {
	at := e.run.Entry(e.run.Stop().At)
	if at == nil || e.run.Busy() || !e.run.Paused() || !slices.Equal(at.Scope.Place, e.doc.Place()) {
		return false
	}
	box := e.doc.Diagram().Showing(at.Node.ID)
	if box == nil || box.Group == "" {
		return false
	}
	e.view.Unfold(box, box.Group)
	e.view.GoTo(at)
	return true
}

// runTo takes ids in the body on the canvas.
func (e *tab) runTo(ids ...string) {
	var nodes []model.NodeID
	for _, id := range ids {
		nodes = append(nodes, e.doc.Scope().Resolve(id).ID())
	}
	e.run.RunTo(nodes...)
}

func (e *tab) showStop() {
	stop := e.run.Stop()
	switch at := e.run.Entry(stop.At); {
	case stop.Ended():
		e.showResult()
	case stop.After && at != nil:
		e.view.GoTo(at)
		e.view.RevealCallout(at)
	default:
		e.view.Enter(stop.At.Place())
		e.view.Reveal(stop.At.Name)
	}
}

// showResult shows one, and by choice one that is not finite, if the user was not looking at any node.
func (e *tab) showResult() {
	if outputs := e.doc.Checked().Outputs(); len(e.view.Canvas.Selection()) == 0 && len(e.doc.Place()) == 0 && len(outputs) > 0 {
		e.view.Choose(cmp.Or(e.run.Suspect(), outputs[0].Entry.ID()).Name)
		e.SelectPage(host.ValuePage)
	}
}
