package app

import (
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/engine"
)

// newEditor makes the canvas and panels of one tab. It needs a document from show before any other use.
func newEditor(s *shell) *editor {
	e := &editor{shell: s, window: s.window, device: engine.Default(), status: ui.NewStatusBar()}
	e.background = func(work func() func()) { s.background(work, e.abandonWork) }
	e.feeds, e.wires = newFeedCache(e), &wireJudge{editor: e}
	e.canvas = e.newCanvas()
	e.features = newFeatures(e)
	e.toolbar, e.bottom = newToolbar(e), newBottomPanel(e)
	e.breadcrumb = ui.NewBreadcrumb(func(crumb int) { e.leave(max(crumb-1, 0)) })
	e.makePalette()
	panics.GuardCallbacks(e.palette)
	panics.GuardCallbacks(e.breadcrumb)

	e.pathRow = container.NewBorder(nil, nil, nil, e.toolbar.offerRow, e.breadcrumb)
	bottom := ui.NewSplit(ui.Bottom, 0, e.bottom.content, container.NewBorder(e.pathRow, nil, nil, nil, e.canvas))
	side := ui.NewSplit(ui.Right, 0, e.side.content, bottom)
	palette := ui.NewSplit(ui.Left, 0, e.palette, side)
	e.splits = [...]*ui.Split{palettePanel: palette, rightPanel: side, lowerPanel: bottom}
	for which, split := range e.splits {
		split.OnResized = func(extent float32) { s.changePanel(panel(which), func(p *prefs.Panel) { p.Size = extent }) }
	}
	e.layOutPanels()
	e.content = container.NewBorder(ui.Inset(12, 4, e.toolbar.content), e.status, nil, nil, palette)
	return e
}

// refreshCorner updates the right end of the status bar.
func (e *editor) refreshCorner() {
	text := fmt.Sprintf("%.0f%%", 100*e.canvas.Viewport().Zoom)
	if state := e.autosaveSummary(); state != "" {
		text = state + "  ·  " + text
	}
	if e.live.off != "" {
		text = "live values off  ·  " + text
	}
	e.status.SetRight(text)
}

// showTip shows a tooltip by the pointer after a moment, as for the canvas's OnHover. Empty text takes it away.
func (e *editor) showTip(pointer fyne.Position, text string) {
	const belowPointer = 14
	ui.ShowTip(e.window.Canvas(), pointer.AddXY(0, belowPointer), text)
}
