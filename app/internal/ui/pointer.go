package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"
)

// hoverWidget is the base of widgets whose parts light up under the pointer.
type hoverWidget struct {
	widget.BaseWidget
	partAt  func(fyne.Position) int // -1 for none; nil if the widget is all one part
	onHover func(part int)
	hovered int
}

func (h *hoverWidget) extend(self fyne.Widget, partAt func(fyne.Position) int) {
	h.partAt, h.hovered = partAt, -1
	h.ExtendBaseWidget(self)
}

// MouseIn implements desktop.Hoverable.
func (h *hoverWidget) MouseIn(event *desktop.MouseEvent) { h.MouseMoved(event) }

// MouseMoved implements desktop.Hoverable.
func (h *hoverWidget) MouseMoved(event *desktop.MouseEvent) {
	if h.partAt == nil {
		h.hover(0)
		return
	}
	h.hover(h.partAt(event.Position))
}

// MouseOut implements desktop.Hoverable.
func (h *hoverWidget) MouseOut() { h.hover(-1) }

func (h *hoverWidget) hover(part int) {
	if part == h.hovered {
		return
	}
	h.hovered = part
	h.Refresh()
	if h.onHover != nil {
		h.onHover(part)
	}
}
