package app

import (
	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/debug/debugger"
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
	*editor
	play, back, over, into, out, end *ui.Button
	onNaN                            *ui.Check
}

func runFeature(e *editor) host.Feature {
	var (
		run   = host.Action{Label: "Run or continue", Key: host.Plain(fyne.KeyF5), Do: e.moving(debugger.Continue)}
		pause = host.Action{Label: "Pause", Key: host.Plain(fyne.KeyF6), Do: e.pause}
		stop  = host.Action{Label: "Stop", Key: host.Shift(fyne.KeyF5), Do: e.stop}
		over  = host.Action{Label: "Step over", Key: host.Plain(fyne.KeyF10), Do: e.moving(debugger.Over)}
		into  = host.Action{Label: "Step into", Key: host.Plain(fyne.KeyF11), Do: e.moving(debugger.Into)}
		out   = host.Action{Label: "Step out", Key: host.Shift(fyne.KeyF11), Do: e.moving(debugger.Out)}
		back  = host.Action{Label: "Step back", Key: host.Shift(fyne.KeyF10), Do: e.moving(debugger.Back)}

		reverse  = host.Action{Label: "Continue backwards", Key: host.Ctrl(fyne.KeyF5), Do: e.moving(debugger.Reverse)}
		runTo    = host.Action{Label: "Run to the selected node", Key: host.Ctrl(fyne.KeyF10), Do: func() { e.runTo(e.view.InFocus()...) }}
		settings = host.Action{Label: "Debugger settings…", Do: e.askDebugSettings}
	)
	b := &runButtons{
		editor: e,
		play: ui.NewPrimaryButton(runText, e.Guarded(func() {
			if e.run.moving {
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
		if on != b.breaksOnNaN() {
			e.Guarded(func() { e.setBreakOnNaN(on) })()
			e.view.Focus()
		}
	})
	e.debug.timeline = newTimelineBar(e)
	return host.Feature{
		Menus:          []host.Menu{{Title: "Run", Actions: []host.Action{run, pause, stop, {}, over, into, out, runTo, {}, back, reverse, {}, settings}}},
		Buttons:        []fyne.CanvasObject{b.play, b.back, b.over, b.into, b.out, b.end, b.onNaN},
		RefreshButtons: b.refresh,
		Footer:         e.debug.timeline.content,
		Offers:         []host.Offer{{Text: optimizedText, Applies: func() bool { return e.run.onlyOptimized != nil && !e.run.busy() }, Do: e.stepOptimized}},
		Refresh:        e.resumeAfterEdit,
		Trailing:       deviceChooser(e),
		Decorate:       e.decorateRun,
		Status:         func() (string, bool) { return e.run.summary(), e.run.failure != nil },
		Problems: func() []host.Problem {
			if f := e.run.failure; f != nil {
				return []host.Problem{{Entry: f.entry, Message: f.message}}
			}
			return nil
		},
		NodeMenu: func(box *diagram.Box, _ *model.Entry) []host.Action {
			return []host.Action{{Label: "Run to here", Do: func() { e.runTo(e.doc.Diagram().Members(box.ID)...) }}}
		},
	}
}

func (b *runButtons) refresh() {
	run := &b.run
	switch {
	case run.moving:
		b.play.SetText(pauseText)
	case run.paused():
		b.play.SetText(continueText)
	default:
		b.play.SetText(runText)
	}
	idle := !run.busy()
	b.play.SetEnabled(idle || run.moving)
	b.back.SetEnabled(idle && run.session != nil && run.at.Steps > 0)
	b.over.SetEnabled(idle)
	b.into.SetEnabled(idle)
	b.out.SetEnabled(idle && run.paused() && (run.at.At.Scope.Owner != nil || run.at.At.Node.Group != ""))
	b.end.SetEnabled(!idle || run.session != nil || run.resume != nil)
	b.onNaN.SetChecked(b.breaksOnNaN())
	b.debug.timeline.refresh()
}

func (e *editor) breaksOnNaN() bool { return e.doc.Current().BreakOnNaN || e.run.breakOnNaN }
