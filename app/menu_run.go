package app

import (
	"fyne.io/fyne/v2"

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

func runFeature(e *editor) feature {
	var (
		run   = action{"Run or continue", key{0, fyne.KeyF5}, e.moving(debugger.Continue)}
		pause = action{"Pause", key{0, fyne.KeyF6}, e.pause}
		stop  = action{"Stop", key{shift, fyne.KeyF5}, e.stop}
		over  = action{"Step over", key{0, fyne.KeyF10}, e.moving(debugger.Over)}
		into  = action{"Step into", key{0, fyne.KeyF11}, e.moving(debugger.Into)}
		out   = action{"Step out", key{shift, fyne.KeyF11}, e.moving(debugger.Out)}
		back  = action{"Step back", key{shift, fyne.KeyF10}, e.moving(debugger.Back)}

		reverse  = action{"Continue backwards", key{ctrl, fyne.KeyF5}, e.moving(debugger.Reverse)}
		runTo    = action{"Run to the selected node", key{ctrl, fyne.KeyF10}, func() { e.runTo(e.inFocus()...) }}
		settings = action{label: "Debugger settings…", do: e.askDebugSettings}
	)
	b := &runButtons{
		editor: e,
		play: ui.NewPrimaryButton(runText, e.guarded(func() {
			if e.run.moving {
				pause.do()
			} else {
				run.do()
			}
		})).Reserve(continueText, pauseText).WithTip(run.tip() + "\n" + pause.tip()),
		back: e.button("← Back", back),
		over: e.button("→ Step", over),
		into: e.button("↓ Into", into),
		out:  e.button("↑ Out", out),
		end:  e.button("■ Stop", stop),
	}
	b.onNaN = ui.NewCheck(onNaNText, false, func(on bool) {
		if on != b.breaksOnNaN() {
			e.guarded(func() { e.setBreakOnNaN(on) })()
			e.window.Canvas().Focus(e.canvas)
		}
	})
	e.debug.timeline = newTimelineBar(e)
	return feature{
		menus:          []menu{{title: "Run", actions: []action{run, pause, stop, {}, over, into, out, runTo, {}, back, reverse, {}, settings}}},
		buttons:        []fyne.CanvasObject{b.play, b.back, b.over, b.into, b.out, b.end, b.onNaN},
		refreshButtons: b.refresh,
		footer:         e.debug.timeline.content,
		offers:         []offer{{optimizedText, func() bool { return e.run.onlyOptimized != nil && !e.run.busy() }, e.stepOptimized}},
		refresh:        e.resumeAfterEdit,
		closing:        e.dropRun,
		nodeMenu: func(box *diagram.Box, _ *model.Entry) []action {
			return []action{{label: "Run to here", do: func() { e.runTo(e.diagram.Members(box.ID)...) }}}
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

func (e *editor) breaksOnNaN() bool { return e.doc.BreakOnNaN || e.run.breakOnNaN }
