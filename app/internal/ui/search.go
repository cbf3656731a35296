package ui

import (
	"cmp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"
	"github.com/sahilm/fuzzy"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

const (
	searchWidth   = 320
	commandsWidth = 540
	searchRows    = 10
	helpLines     = 2
)

// ShowSearch opens a small search over items at a position in the window. Enter
// or a click picks an item, after the search has closed; Escape or a click
// outside only closes it.
func ShowSearch(c fyne.Canvas, at fyne.Position, placeholder string, items []Item, picked func(Item)) {
	Query{Placeholder: placeholder, At: at, Find: among(items), Picked: func(_ int, item Item) { picked(item) }}.Show(c)
}

// Query is a search whose rows are worked out from what is typed.
type Query struct {
	Placeholder string
	// At is a position in the window. With none, the search is wide and at the top.
	At fyne.Position
	// Columns shows each item's Family, Name and Key side by side.
	Columns bool
	// Find is called at the start, and after each change of the text.
	Find   func(text string) []Item
	Picked func(row int, item Item)
}

// Show opens the search, which closes as that of ShowSearch does.
func (q Query) Show(c fyne.Canvas) { q.show(c, true) }

func among(items []Item) func(string) []Item {
	return func(text string) []Item { return Matching(items, text) }
}

// ShowCommands is ShowSearch for actions, each with its menu as its Family and its Key, at the top of the window.
func ShowCommands(c fyne.Canvas, items []Item, picked func(Item)) {
	Query{
		Placeholder: "Search every action", Columns: true, Find: among(items), Picked: func(_ int, item Item) { picked(item) },
	}.show(c, false)
}

func drawCommand(p *paint.Painter, item Item, box paint.Box) {
	p.Text(box.CutLeft(96), item.Family, paint.Small, colors.Muted)
	box.CutRight(p.TextRight(box, item.Key, paint.SmallMono, colors.Muted) + 8)
	p.Text(box, item.Name, paint.Body, colors.Text)
}

func (q Query) show(c fyne.Canvas, hasHelp bool) {
	s := &searchPopUp{query: q, canvas: c, width: searchWidth, drawItem: drawMatch, hasHelp: hasHelp}
	if q.At.IsZero() {
		s.query.At, s.width = fyne.NewPos((c.Size().Width-commandsWidth)/2, 64), commandsWidth
	}
	if q.Columns {
		s.drawItem = drawCommand
	}
	s.field = NewEntry("", nil)
	s.ExtendBaseWidget(s)
	s.field.PlaceHolder = q.Placeholder
	s.field.OnChanged = s.filter
	s.field.intercept = s.typedKey
	s.list = newList(itemHeight,
		func(p *paint.Painter, row int, box paint.Box) { s.drawItem(p, s.found[row], box) },
		func(row int, _ bool) { s.pick(row) })
	s.list.empty = "Nothing matches"
	s.list.onHover = func(int) { s.Refresh() }
	s.filter("")
	s.mostFound = len(s.found)
	addOverlay(c, s)
	c.Focus(s.field)
}

// searchPopUp covers the window, to catch clicks outside its card. It is
// focusable so that Fyne leaves the focus in its field whatever is clicked.
type searchPopUp struct {
	widget.BaseWidget
	canvas    fyne.Canvas
	query     Query
	width     float32
	hasHelp   bool
	drawItem  func(*paint.Painter, Item, paint.Box)
	found     []Item
	mostFound int
	field     *Entry
	list      *list
	card      paint.Box
}

func (s *searchPopUp) filter(query string) {
	s.list.hover(-1)
	s.found = s.query.Find(query)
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
	if row >= 0 && !s.found[row].Inert {
		s.close()
		panics.Guard(func() { s.query.Picked(row, s.found[row]) })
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
	mostRows, helpHeight := 2*searchRows-4, float32(0)
	if s.hasHelp {
		mostRows, helpHeight = searchRows, helpLines*paint.Small.LineHeight()+16
	}
	height := func(rows int) float32 {
		return fieldHeight + float32(min(max(rows, 2), mostRows))*itemHeight + edge + helpHeight
	}
	// The card is placed for its greatest height, so that the field stays still during typing.
	s.card = paint.Box{
		X: max(min(s.query.At.X, window.W-s.width-edge), 0),
		Y: max(min(s.query.At.Y, window.H-height(s.mostFound)-edge), 0),
		W: s.width, H: height(len(s.found)),
	}
	card := s.card
	drawCard(p, card)
	p.Place(s.field, card.CutTop(fieldHeight).Inset(edge, edge))
	help := card.CutBottom(helpHeight)
	card.CutBottom(edge)
	p.Place(s.list, card)
	if s.hasHelp {
		p.Fill(help.CutTop(1).Inset(1, 0), 0, colors.Border)
		s.drawHelp(p, help.Inset(Margin, 7))
	}
}

func (s *searchPopUp) drawHelp(p *paint.Painter, box paint.Box) {
	row := s.list.hovered
	if row < 0 {
		row = s.list.selected
	}
	if row < 0 || row >= len(s.found) {
		return
	}
	p.Paragraph(box, s.found[row].Help, helpLines, paint.Small, colors.Muted)
}

// Item is something that can be found by name and picked.
type Item struct {
	Name    string
	Family  string // groups items, and gives their colour
	Help    string
	Aliases []string // other names that find the item
	Key     string   // of a command
	Inert   bool     // it only informs, and cannot be picked
}

// How well a name answers a query, best first. An alias ranks just below a
// name that matches in the same way.
const (
	exactMatch = 2 * iota
	prefixMatch
	innerMatch
	fuzzyMatch
	helpMatch
	noMatch
)

type match struct {
	item        Item
	rank, score int
}

func (m match) compare(other match) int {
	return cmp.Or(cmp.Compare(m.rank, other.rank), cmp.Compare(other.score, m.score))
}

// Matching returns the items that answer query, best first; all of them if it is blank.
func Matching(items []Item, query string) []Item {
	query = strings.ToLower(strings.TrimSpace(query))
	if query == "" {
		return items
	}
	var matches []match
	for _, item := range items {
		if best := matchItem(item, query); best.rank < noMatch {
			matches = append(matches, best)
		}
	}
	slices.SortStableFunc(matches, match.compare)
	found := make([]Item, len(matches))
	for i, m := range matches {
		found[i] = m.item
	}
	return found
}

func matchItem(item Item, query string) match {
	best := matchName(item.Name, query)
	for _, alias := range item.Aliases {
		other := matchName(alias, query)
		if other.rank++; other.compare(best) < 0 {
			best = other
		}
	}
	// Shorter queries would match the start of some word in nearly every help text.
	const shortestHelpQuery = 3
	about := strings.ToLower(" " + item.Family + " " + item.Help)
	if best.rank >= noMatch && len(query) >= shortestHelpQuery && strings.Contains(about, " "+query) {
		best = match{rank: helpMatch}
	}
	best.item = item
	return best
}

func matchName(name, query string) match {
	switch lower := strings.ToLower(name); {
	case lower == query:
		return match{rank: exactMatch}
	case strings.HasPrefix(lower, query):
		return match{rank: prefixMatch, score: -len(name)}
	case strings.Contains(lower, query):
		return match{rank: innerMatch, score: -len(name)}
	}
	if found := fuzzy.Find(strings.ReplaceAll(query, " ", ""), []string{name}); len(found) > 0 {
		return match{rank: fuzzyMatch, score: found[0].Score}
	}
	return match{rank: noMatch}
}
