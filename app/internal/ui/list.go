package ui

import (
	"time"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/draw/doubleclick"
)

// doubleClickTime is measured here because fyne.DoubleTappable delays single taps.
const doubleClickTime = 500 * time.Millisecond

// list scrolls rows of one height and draws only those in view.
type list struct {
	hoverWidget
	rowHeight float32
	drawRow   func(p *paint.Painter, row int, box paint.Box)
	onTap     func(row int, double bool)
	onDrag    func(row int, at fyne.Position) // at is absolute
	onDrop    func(row int, at fyne.Position) // row is -1 if the rows changed meanwhile
	empty     string

	count, selected int
	scroll          paint.Scroll
	lastTap         time.Time
	lastTapped      int
	dragging        bool
	dragged         int
	draggedTo       fyne.Position
}

func newList(rowHeight float32, drawRow func(*paint.Painter, int, paint.Box), onTap func(int, bool)) *list {
	l := &list{rowHeight: rowHeight, drawRow: drawRow, onTap: onTap, selected: -1, dragged: -1}
	l.extend(l, l.rowAt)
	return l
}

// setCount keeps the scroll position, and clears a selection that is past the end.
func (l *list) setCount(count int) {
	l.count, l.dragged = count, -1
	if l.selected >= count {
		l.selected = -1
	}
	if l.hovered >= count {
		l.hover(-1)
	}
	l.Refresh()
}

// restart shows the top of a new set of rows.
func (l *list) restart(count, selected int) {
	l.selected, l.lastTap = selected, time.Time{}
	l.scroll.To(0)
	l.hover(-1)
	l.setCount(count)
}

func (l *list) selectRow(row int) {
	l.selected = row
	if row >= 0 {
		top := float64(row) * float64(l.rowHeight)
		l.scroll.Reveal(top, top+float64(l.rowHeight))
	}
	l.Refresh()
}

// arrow moves the selection to the next row that can have it if key is Up or
// Down, and reports whether it is.
func (l *list) arrow(key fyne.KeyName, selectable func(row int) bool) bool {
	step := 1
	if key == fyne.KeyUp {
		step = -1
	} else if key != fyne.KeyDown {
		return false
	}
	for row := l.selected + step; row >= 0 && row < l.count; row += step {
		if selectable(row) {
			l.selectRow(row)
			break
		}
	}
	return true
}

func (l *list) rowAt(at fyne.Position) int {
	row := int((float64(at.Y) + l.scroll.Offset()) / float64(l.rowHeight))
	if at.Y < 0 || row >= l.count || l.scroll.OnBar(at) {
		return -1
	}
	return row
}

func (l *list) Tapped(event *fyne.PointEvent) {
	if l.scroll.Jump(event.Position) {
		l.Refresh()
		return
	}
	row := l.rowAt(event.Position)
	if row < 0 {
		return
	}
	now := doubleclick.Now()
	double := row == l.lastTapped && now.Sub(l.lastTap) < doubleClickTime
	l.lastTapped, l.lastTap = row, now
	if double {
		l.lastTap = time.Time{}
	}
	panics.Guard(func() { l.onTap(row, double) })
}

func (l *list) Scrolled(event *fyne.ScrollEvent) {
	l.scroll.Wheel(event.Scrolled.DY)
	l.hover(l.rowAt(event.Position))
	l.Refresh()
}

func (l *list) Dragged(event *fyne.DragEvent) {
	if !l.dragging {
		pressed := event.Position.Subtract(event.Dragged)
		l.dragging, l.dragged = true, l.rowAt(pressed)
		l.scroll.Grab(pressed)
	}
	l.draggedTo = event.AbsolutePosition
	if l.scroll.Drag(event.Position) {
		l.Refresh()
	} else if l.dragged >= 0 && l.onDrag != nil {
		l.onDrag(l.dragged, l.draggedTo)
	}
}

func (l *list) DragEnd() {
	row := l.dragged
	l.dragging, l.dragged = false, -1
	l.scroll.Release()
	l.Refresh()
	if l.onDrop != nil {
		l.onDrop(row, l.draggedTo)
	}
}

func (l *list) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(l, l.draw, fixedSize(100, 2*l.rowHeight))
}

func (l *list) draw(p *paint.Painter, box paint.Box) {
	height := float64(l.rowHeight)
	l.scroll.Fit(float64(l.count)*height, box)
	if l.count == 0 {
		p.Notice(box.Inset(Margin, 0), l.empty, colors.Muted)
	}
	for row := int(l.scroll.Offset() / height); row < l.count; row++ {
		strip := paint.Box{Y: float32(float64(row)*height - l.scroll.Offset()), W: box.W, H: l.rowHeight}
		if strip.Y >= box.H {
			break
		}
		switch row {
		case l.selected:
			p.Fill(strip.Inset(8, 1), 4, chosen())
		case l.hovered:
			p.Fill(strip.Inset(8, 1), 4, colors.Hover)
		}
		l.drawRow(p, row, strip.Inset(Margin, 0))
	}
	l.scroll.Draw(p)
}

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
