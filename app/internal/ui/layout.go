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

// NewToolbar returns groups of controls in a row, with last at its right end. Where the row
// is short of room, the flat buttons of one group after another show only their glyphs.
func NewToolbar(groups [][]fyne.CanvasObject, last fyne.CanvasObject) *fyne.Container {
	return &fyne.Container{Layout: toolbarLayout{groups, last}, Objects: append(slices.Concat(groups...), last)}
}

type toolbarLayout struct {
	groups [][]fyne.CanvasObject
	last   fyne.CanvasObject
}

// walk gives place the spot of each control while so many groups are brief, and returns the size of the row.
func (l toolbarLayout) walk(brief int, place func(control fyne.CanvasObject, x, width float32)) fyne.Size {
	const gap, groupGap = 4, 3
	x, end := float32(0), l.last.MinSize()
	for i, group := range l.groups {
		x += groupGap
		for _, control := range group {
			if !control.Visible() {
				continue
			}
			size := control.MinSize()
			if button, isButton := control.(*Button); isButton && button.kind == flatButton && i < brief {
				size.Width = controlHeight
			}
			if place != nil {
				place(control, x, size.Width)
			}
			x, end.Height = x+size.Width+gap, max(end.Height, size.Height)
		}
		x += groupGap
	}
	return end.AddWidthHeight(x, 0)
}

func (l toolbarLayout) MinSize([]fyne.CanvasObject) fyne.Size { return l.walk(len(l.groups), nil) }

func (l toolbarLayout) Layout(_ []fyne.CanvasObject, size fyne.Size) {
	place := func(control fyne.CanvasObject, x, width float32) {
		control.Move(fyne.NewPos(x, 0))
		control.Resize(fyne.NewSize(width, size.Height))
	}
	brief := 0
	for brief < len(l.groups) && l.walk(brief, nil).Width > size.Width {
		brief++
	}
	l.walk(brief, place)
	width := l.last.MinSize().Width
	place(l.last, size.Width-width, width)
}
