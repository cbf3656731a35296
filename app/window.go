package app

import (
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/canvas"
	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/debugger"
	"github.com/gradwire/gradwire/internal/look"
	"github.com/gradwire/gradwire/internal/render"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// The panels' sizes to begin with.
const (
	paletteWidth = 200
	sideWidth    = 350
	bottomHeight = 170
)

// newEditor fills window with an editor of an empty document.
func newEditor(window fyne.Window) *editor {
	e := &editor{window: window, background: inBackground, device: engine.Default(), canvas: canvas.New(look.Dark), status: ui.NewStatusBar()}
	e.feeds = newFeedCache(e)
	e.toolbar, e.side, e.bottom = newToolbar(e), newSidePanel(e), newBottomPanel(e)
	e.breadcrumb = ui.NewBreadcrumb(func(crumb int) { e.leave(max(crumb-1, 0)) })
	e.palette = ui.NewPalette(paletteItems())
	for _, family := range []string{"Compare", "Trigonometry", "Gradient parts"} {
		e.palette.SetCollapsed(family, true)
	}
	e.connectPalette()
	e.connectCanvas()
	e.connectActions()
	e.canvas.OnViewport = func(view render.Viewport) { e.status.SetRight(fmt.Sprintf("%.0f%%", 100*view.Zoom)) }

	middle := ui.NewSplit(ui.Bottom, bottomHeight, e.bottom.content, container.NewBorder(e.breadcrumb, nil, nil, nil, e.canvas))
	panels := ui.NewSplit(ui.Left, paletteWidth, e.palette, ui.NewSplit(ui.Right, sideWidth, e.side.content, middle))
	window.SetPadded(false)
	window.SetContent(container.NewBorder(ui.Inset(12, 4, e.toolbar.content), e.status, nil, nil, panels))
	window.SetCloseIntercept(e.quit)
	window.SetOnDropped(e.dropFiles)
	e.show(&model.Document{}, "")
	return e
}

func paletteItems() (items []ui.Item) {
	for _, def := range ops.Defs() {
		items = append(items, ui.Item{Name: def.Name, Family: def.Family, Help: def.Help, Aliases: def.Aliases})
	}
	return items
}

// toolbar is the row of buttons over the panels.
type toolbar struct {
	*editor
	content                          fyne.CanvasObject
	play, back, over, into, out, end *ui.Button
	gradient, profile, again, fill   *ui.Button
}

const (
	runText      = "▶ Run"
	continueText = "▶ Continue"
	pauseText    = "❙❙ Pause"
)

func newToolbar(e *editor) *toolbar {
	button := func(text string, do func()) *ui.Button { return ui.NewButton(text, e.guarded(do)) }
	t := &toolbar{
		editor: e,
		play: ui.NewPrimaryButton(runText, e.guarded(func() {
			if e.run.moving {
				e.pause()
			} else {
				e.move(debugger.Continue)
			}
		})).Reserve(continueText, pauseText),
		back:     button("← Back", e.moving(debugger.Back)),
		over:     button("→ Step", e.moving(debugger.Over)),
		into:     button("↓ Into", e.moving(debugger.Into)),
		out:      button("↑ Out", e.moving(debugger.Out)),
		end:      button("■ Stop", e.stop),
		gradient: button("∇ Gradient", e.askGradient),
		profile:  button("◷ Profile", e.profile),
		again:    ui.NewOutlinedButton("Stale gradient: derive again", e.guarded(e.deriveAgain)),
		fill:     ui.NewOutlinedButton(fillText, e.guarded(e.fillInputs)),
	}
	t.content = container.NewHBox(t.play, t.back, t.over, t.into, t.out, t.end,
		ui.Inset(12, 0, container.NewHBox(t.gradient, t.profile, button("▦ Arrange", e.arrange))), t.again, t.fill, layout.NewSpacer(), deviceChooser(e))
	return t
}

func (t *toolbar) refresh() {
	run := &t.run
	switch {
	case run.moving:
		t.play.SetText(pauseText)
	case run.paused():
		t.play.SetText(continueText)
	default:
		t.play.SetText(runText)
	}
	idle := !run.busy()
	t.play.SetEnabled(idle || run.moving)
	t.back.SetEnabled(idle && run.session != nil && run.at.Steps > 0)
	t.over.SetEnabled(idle)
	t.into.SetEnabled(idle)
	t.out.SetEnabled(idle && run.paused() && run.at.At.Scope.Owner != nil)
	t.end.SetEnabled(!idle || run.session != nil)
	t.profile.SetEnabled(idle)
	// There is room for one of these at a time.
	stale := slices.ContainsFunc(t.checked.Top.Entries, func(entry *model.Entry) bool { return entry.Stale })
	if unfed := !stale && len(t.unfed()) > 0; stale != t.again.Visible() || unfed != t.fill.Visible() {
		t.again.Hidden, t.fill.Hidden = !stale, !unfed
		t.content.Refresh()
	}
}
