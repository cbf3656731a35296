package ui

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
)

// NewPanel returns content on the background of a panel.
func NewPanel(content fyne.CanvasObject) *fyne.Container {
	return container.NewStack(canvas.NewRectangle(colors.Panel), content)
}

// Inset returns content with x of space at its sides, and y above and below.
func Inset(x, y float32, content fyne.CanvasObject) *fyne.Container {
	return container.New(layout.NewCustomPaddedLayout(y, y, x, x), content)
}

// NewForm returns rows of a caption and a field, given in turn.
func NewForm(captionsAndFields ...fyne.CanvasObject) *fyne.Container {
	cells := slices.Clone(captionsAndFields)
	for i := 0; i < len(cells); i += 2 {
		cells[i] = container.New(layout.NewCustomPaddedLayout(0, 0, 0, 8), cells[i])
	}
	return container.New(layout.NewFormLayout(), cells...)
}

func fixedSize(width, height float32) func() fyne.Size {
	return func() fyne.Size { return fyne.NewSize(width, height) }
}
