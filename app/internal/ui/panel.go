package ui

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
)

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

// NewTable returns rows of a name and a text, given in turn. Unlike in a form, the
// names have a fixed width and stand at the top of their rows, so the texts may wrap.
func NewTable(nameWidth float32, namesAndTexts ...fyne.CanvasObject) *fyne.Container {
	table := container.NewVBox()
	for pair := range slices.Chunk(namesAndTexts, 2) {
		name := container.NewGridWrap(fyne.NewSize(nameWidth, pair[0].MinSize().Height+1), pair[0])
		table.Add(container.NewBorder(nil, nil, name, nil, pair[1]))
	}
	return table
}

// Scrolled returns content for a dialog, as high as it needs to be at a width, up to tallest.
func Scrolled(content fyne.CanvasObject, width, tallest float32) fyne.CanvasObject {
	// Wrapped text knows its height only once it has its width.
	content.Resize(fyne.NewSize(width, tallest))
	scroll := container.NewVScroll(content)
	scroll.SetMinSize(fyne.NewSize(0, min(content.MinSize().Height, tallest)))
	return scroll
}

// ShowOnly hides all of a stack's objects but one.
func ShowOnly(stack *fyne.Container, wanted fyne.CanvasObject) {
	for _, object := range stack.Objects {
		if object != wanted {
			object.Hide()
		}
	}
	wanted.Show()
}
