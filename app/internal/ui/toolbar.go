package ui

import (
	"slices"

	"fyne.io/fyne/v2"
)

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
