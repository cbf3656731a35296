package app

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
)

// toolbar is the features' buttons over the panels, and their offers over the canvas.
type toolbar struct {
	*editor
	content  fyne.CanvasObject
	offerRow *fyne.Container
	offers   []offer
	offered  int // the index of the one that shows, or -1
}

func newToolbar(e *editor) *toolbar {
	t := &toolbar{editor: e, offerRow: container.NewStack(), offered: -1}
	var groups [][]fyne.CanvasObject
	for _, f := range e.features {
		if t.offers = append(t.offers, f.offers...); len(f.buttons) > 0 {
			groups = append(groups, f.buttons)
		}
	}
	t.content = ui.NewToolbar(groups, deviceChooser(e))
	return t
}

// button returns a toolbar button for an action, whose label and key are its tooltip.
func (e *editor) button(text string, a action) *ui.Button {
	return ui.NewButton(text, e.guarded(a.do)).WithTip(a.tip())
}

func (t *toolbar) refresh() {
	t.notify(func(f feature) func() { return f.refreshButtons })
	first := slices.IndexFunc(t.offers, func(o offer) bool { return o.applies() })
	if first == t.offered {
		return
	}
	t.offered, t.offerRow.Objects = first, nil
	if first >= 0 {
		t.offerRow.Add(ui.Inset(8, 1, ui.NewOutlinedButton(t.offers[first].text, t.guarded(t.offers[first].do))))
	}
	t.pathRow.Refresh()
}
