package ui

import (
	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

// DrawnList scrolls any number of rows, which its owner draws as they come into view.
type DrawnList struct{ list *list }

// NewDrawnList returns an empty list. drawRow is given a box that leaves a Margin at each side.
func NewDrawnList(rowHeight float32, drawRow func(p *paint.Painter, row int, box paint.Box), tapped func(row int)) DrawnList {
	return DrawnList{newList(rowHeight, drawRow, func(row int, _ bool) { tapped(row) })}
}

// Widget returns what to place.
func (l DrawnList) Widget() fyne.Widget { return l.list }

// Restart shows the top of count new rows, or the text empty if there are none.
func (l DrawnList) Restart(count int, empty string) {
	l.list.empty = empty
	l.list.restart(count, -1)
}

// Select highlights a row and scrolls to it; -1 highlights none.
func (l DrawnList) Select(row int) { l.list.selectRow(row) }
