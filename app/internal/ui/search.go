package ui

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

const (
	searchWidth = 320
	searchRows  = 10
	helpLines   = 2
)

// ShowSearch opens a small search over items at a position in the window. Enter
// or a click picks an item, after the search has closed; Escape or a click
// outside only closes it.
func ShowSearch(c fyne.Canvas, at fyne.Position, placeholder string, items []Item, picked func(Item)) {
	s := &searchPopUp{canvas: c, at: at, items: items, picked: picked, field: NewEntry("", nil)}
	s.ExtendBaseWidget(s)
	s.field.PlaceHolder = placeholder
	s.field.OnChanged = s.filter
	s.field.intercept = s.typedKey
	s.list = newList(itemHeight,
		func(p *paint.Painter, row int, box paint.Box) { drawMatch(p, s.found[row], box) },
		func(row int, _ bool) { s.pick(row) })
	s.list.empty = "Nothing matches"
	s.list.onHover = func(int) { s.Refresh() }
	s.filter("")
	addOverlay(c, s)
	c.Focus(s.field)
}

// searchPopUp covers the window, to catch clicks outside its card. It is
// focusable so that Fyne leaves the focus in its field whatever is clicked.
type searchPopUp struct {
	widget.BaseWidget
	canvas       fyne.Canvas
	at           fyne.Position
	items, found []Item
	picked       func(Item)
	field        *Entry
	list         *list
	card         paint.Box
}

func (s *searchPopUp) filter(query string) {
	s.list.hover(-1)
	s.found = search(s.items, query)
	s.list.restart(len(s.found), 0)
	s.Refresh()
}

func (s *searchPopUp) typedKey(key fyne.KeyName) bool {
	switch {
	case key == fyne.KeyEscape:
		s.close()
	case isEnter(key):
		s.pick(s.list.selected)
	case s.list.arrow(key, func(int) bool { return true }):
		s.list.hover(-1)
		s.Refresh()
	default:
		return isFunctionKey(key)
	}
	return true
}

func (s *searchPopUp) pick(row int) {
	if row >= 0 {
		s.close()
		s.picked(s.found[row])
	}
}

func (s *searchPopUp) close() {
	s.field.FocusLost() // stops the cursor's animation
	removeOverlay(s.canvas, s)
}

func (s *searchPopUp) Tapped(event *fyne.PointEvent) {
	if !s.card.Has(event.Position) {
		s.close()
	}
}

func (s *searchPopUp) TappedSecondary(event *fyne.PointEvent) { s.Tapped(event) }
func (s *searchPopUp) FocusGained()                           {}
func (s *searchPopUp) FocusLost()                             {}
func (s *searchPopUp) TypedRune(r rune)                       { s.field.TypedRune(r) }
func (s *searchPopUp) TypedKey(event *fyne.KeyEvent)          { s.field.TypedKey(event) }

func (s *searchPopUp) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(s, s.draw, fixedSize(0, 0))
}

func (s *searchPopUp) draw(p *paint.Painter, window paint.Box) {
	const fieldHeight, edge = controlHeight + 16, 8
	helpHeight := helpLines*paint.Small.LineHeight() + 16
	height := func(rows int) float32 {
		return fieldHeight + float32(min(max(rows, 2), searchRows))*itemHeight + edge + helpHeight
	}
	// The card is placed for its greatest height, so that the field stays still during typing.
	s.card = paint.Box{
		X: max(min(s.at.X, window.W-searchWidth-edge), 0),
		Y: max(min(s.at.Y, window.H-height(len(s.items))-edge), 0),
		W: searchWidth, H: height(len(s.found)),
	}
	card := s.card
	drawCard(p, card)
	p.Place(s.field, card.CutTop(fieldHeight).Inset(edge, edge))
	help := card.CutBottom(helpHeight)
	card.CutBottom(edge)
	p.Place(s.list, card)
	p.Fill(help.CutTop(1).Inset(1, 0), 0, colors.Border)
	s.drawHelp(p, help.Inset(Margin, 7))
}

func (s *searchPopUp) drawHelp(p *paint.Painter, box paint.Box) {
	row := s.list.hovered
	if row < 0 {
		row = s.list.selected
	}
	if row < 0 || row >= len(s.found) {
		return
	}
	lines := paint.Small.Wrap(s.found[row].Help, box.W)
	if len(lines) > helpLines {
		lines = append(lines[:helpLines-1], strings.Join(lines[helpLines-1:], " "))
	}
	for _, line := range lines {
		p.Text(box.CutTop(paint.Small.LineHeight()), line, paint.Small, colors.Muted)
	}
}
