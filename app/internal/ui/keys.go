package ui

import (
	"fyne.io/fyne/v2"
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
