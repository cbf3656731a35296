package inspect

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"
)

// display is the base of the table, the heat map, the images and the plot: a view, and the
// element of it that the user points at or last clicked.
type display struct {
	widget.BaseWidget
	view       *view // nil, or not empty
	positionAt func(fyne.Position) int
	onPointed  func()

	hovered, pinned int // positions; -1 for none
}

func (d *display) extend(self fyne.Widget, positionAt func(fyne.Position) int, pointed func()) {
	d.positionAt, d.onPointed, d.hovered, d.pinned = positionAt, pointed, -1, -1
	d.ExtendBaseWidget(self)
}

// setView reports whether v lays out as the last view did. If so the pinned
// element stays, which lets the user follow it from run to run.
func (d *display) setView(v *view) (alike bool) {
	alike = v != nil && d.view != nil && slices.Equal(v.Spans, d.view.Spans)
	if d.view = v; !alike {
		d.hovered, d.pinned = -1, -1
	}
	return alike
}

func (d *display) pointed() int {
	if d.hovered >= 0 {
		return d.hovered
	}
	return d.pinned
}

func (d *display) point(hovered, pinned int) {
	if hovered != d.hovered || pinned != d.pinned {
		d.hovered, d.pinned = hovered, pinned
		d.Refresh()
		d.onPointed()
	}
}

func (d *display) find(at fyne.Position) int {
	if d.view == nil {
		return -1
	}
	return d.positionAt(at)
}

func (d *display) MouseIn(event *desktop.MouseEvent)    { d.MouseMoved(event) }
func (d *display) MouseMoved(event *desktop.MouseEvent) { d.point(d.find(event.Position), d.pinned) }
func (d *display) MouseOut()                            { d.point(-1, d.pinned) }
func (d *display) Tapped(event *fyne.PointEvent)        { d.point(d.hovered, d.find(event.Position)) }

func displaySize() fyne.Size { return fyne.NewSize(120, 80) }
