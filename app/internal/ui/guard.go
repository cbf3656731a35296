package ui

import (
	"image"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"

	"github.com/gradwire/gradwire/app/internal/panics"
)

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
