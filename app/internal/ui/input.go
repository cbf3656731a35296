package ui

import (
	"image"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/panics"
)

func isEnter(key fyne.KeyName) bool { return key == fyne.KeyReturn || key == fyne.KeyEnter }

func isFunctionKey(key fyne.KeyName) bool {
	return len(key) > 1 && key[0] == 'F' && key[1] >= '1' && key[1] <= '9'
}

// focusedCanvas returns the canvas on which part has the focus, or nil. Fyne's
// CanvasForObject knows only objects that it has painted, and keys can come sooner.
func focusedCanvas(part fyne.Focusable) fyne.Canvas {
	for _, window := range fyne.CurrentApp().Driver().AllWindows() {
		if window.Canvas().Focused() == part {
			return window.Canvas()
		}
	}
	return nil
}

// passKey hands on a key that a focused part of c has no use for.
func passKey(c fyne.Canvas, event *fyne.KeyEvent) {
	if c == nil {
		return
	}
	if dialog := topModal(c); dialog != nil {
		dialog.TypedKey(event)
		return
	}
	if event.Name == fyne.KeyEscape {
		c.Unfocus()
	} else if handle := c.OnTypedKey(); handle != nil && isFunctionKey(event.Name) {
		handle(event)
	}
}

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

// Guarded returns do for a menu or button. Fyne fires those under a dialog,
// and while a field holds an edit that they should see.
func Guarded(c fyne.Canvas, do func()) func() {
	return func() {
		if !ModalOpen(c) {
			CommitField(c)
			panics.Guard(do)
		}
	}
}

// CommitField finishes the edit in whichever field has the keyboard.
func CommitField(c fyne.Canvas) {
	if field := FocusedEntry(c); field != nil {
		field.Commit()
	}
}

// GuardRasters puts a guard round the drawing of the rasters that widget gives every renderer. One that panics is blank.
func GuardRasters(widget fyne.Widget) {
	for _, object := range widget.CreateRenderer().Objects() {
		if raster, ok := object.(*canvas.Raster); ok {
			draw := raster.Generator
			raster.Generator = func(width, height int) image.Image {
				var drawn image.Image = image.NewRGBA(image.Rect(0, 0, 1, 1))
				panics.Guard(func() { drawn = draw(width, height) })
				return drawn
			}
		}
	}
}
