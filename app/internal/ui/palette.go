package ui

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

const itemHeight = 24

// Palette is a search field over items grouped in collapsible families, which
// keep the order in which they first appear. While the field has text it shows
// the matches instead, best first. Picking or dropping an item clears the field.
type Palette struct {
	widget.BaseWidget
	// OnPicked is called on Enter or a double click.
	OnPicked func(Item)
	// OnHover receives the item under the pointer, or the zero Item on leaving it.
	OnHover func(Item)
	// OnDrag and OnDrop receive the pointer's position in the window while an
	// item is dragged and when it is let go, which may be anywhere.
	OnDrag, OnDrop func(item Item, at fyne.Position)

	items     []Item
	collapsed map[string]bool
	rows      []Item // a row with no Name is its family's heading
	field     *Entry
	list      *list
	chip      *dragChip
}

// NewPalette returns a palette of items with every family open.
func NewPalette(items []Item) *Palette {
	p := &Palette{items: items, collapsed: map[string]bool{}, field: NewEntry("", nil)}
	p.ExtendBaseWidget(p)
	p.field.PlaceHolder = "Search operations"
	p.field.OnChanged = func(string) { p.filter() }
	p.field.intercept = p.typedKey
	p.list = newList(itemHeight, p.drawRow, p.tapped)
	p.list.empty = "Nothing matches"
	p.list.onHover, p.list.onDrag, p.list.onDrop = p.report, p.dragged, p.dropped
	p.filter()
	return p
}

// SetCollapsed closes or opens a family.
func (p *Palette) SetCollapsed(family string, collapsed bool) {
	p.collapsed[family] = collapsed
	if !p.searching() {
		p.rows, p.list.selected = p.tree(), -1
		p.list.setCount(len(p.rows))
	}
}

// Focus puts the keyboard focus in the search field.
func (p *Palette) Focus() {
	if c := p.canvas(); c != nil {
		c.Focus(p.field)
	}
}

// CreateRenderer implements fyne.Widget.
func (p *Palette) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(p, p.draw, fixedSize(150, 120))
}

func (p *Palette) canvas() fyne.Canvas { return fyne.CurrentApp().Driver().CanvasForObject(p) }

func (p *Palette) searching() bool { return strings.TrimSpace(p.field.Text()) != "" }

func (p *Palette) isItem(row int) bool { return row >= 0 && p.rows[row].Name != "" }

func (p *Palette) tree() []Item {
	var families []string
	for _, item := range p.items {
		if !slices.Contains(families, item.Family) {
			families = append(families, item.Family)
		}
	}
	var rows []Item
	for _, family := range families {
		rows = append(rows, Item{Family: family})
		for _, item := range p.items {
			if item.Family == family && !p.collapsed[family] {
				rows = append(rows, item)
			}
		}
	}
	return rows
}

func (p *Palette) filter() {
	p.list.hover(-1)
	if p.searching() {
		p.rows = Matching(p.items, p.field.Text())
		p.list.restart(len(p.rows), 0)
		return
	}
	p.rows = p.tree()
	p.list.restart(len(p.rows), -1)
}

func (p *Palette) report(row int) {
	var item Item
	if p.isItem(row) {
		item = p.rows[row]
	}
	top := float32(float64(row)*itemHeight - p.list.scroll.Offset())
	showTipOf(p.list, fyne.NewPos(p.list.Size().Width, top-8), item.tip())
	if p.OnHover != nil {
		p.OnHover(item)
	}
}

func (p *Palette) typedKey(key fyne.KeyName) bool {
	switch {
	case key == fyne.KeyEscape:
		p.finish()
	case isEnter(key):
		p.pick(p.list.selected)
	default:
		return p.list.arrow(key, p.isItem)
	}
	return true
}

func (p *Palette) tapped(row int, double bool) {
	switch family := p.rows[row].Family; {
	case !p.isItem(row):
		p.SetCollapsed(family, !p.collapsed[family])
	case double:
		p.pick(row)
	default:
		p.list.selectRow(row)
		p.Focus()
	}
}

func (p *Palette) pick(row int) {
	if !p.isItem(row) {
		return
	}
	item := p.rows[row]
	p.finish()
	if p.OnPicked != nil {
		p.OnPicked(item)
	}
}

// finish gives the keyboard back to the window, ready for the next search.
func (p *Palette) finish() {
	p.field.SetText("")
	p.list.selectRow(-1)
	if c := focusedCanvas(p.field); c != nil {
		c.Unfocus()
	}
}

func (p *Palette) dragged(row int, at fyne.Position) {
	if !p.isItem(row) {
		return
	}
	if p.chip == nil {
		p.chip = showDragChip(p.canvas(), p.rows[row])
	}
	p.chip.follow(at)
	if p.OnDrag != nil {
		p.OnDrag(p.rows[row], at)
	}
}

func (p *Palette) dropped(_ int, at fyne.Position) {
	if p.chip == nil {
		return
	}
	item := p.chip.item
	removeOverlay(p.chip.canvas, p.chip)
	p.chip = nil
	p.finish()
	if p.OnDrop != nil {
		p.OnDrop(item, at)
	}
}

func (p *Palette) draw(painter *paint.Painter, box paint.Box) {
	painter.Place(p.field, box.CutTop(controlHeight+12).Inset(10, 6))
	box.CutTop(3)
	painter.Place(p.list, box)
}

func (p *Palette) drawRow(painter *paint.Painter, row int, box paint.Box) {
	switch item := p.rows[row]; {
	case p.searching():
		drawMatch(painter, item, box)
	case p.isItem(row):
		box.CutLeft(12)
		drawItem(painter, item, box)
	default:
		arrow := "▾"
		if p.collapsed[item.Family] {
			arrow = "▸"
		}
		box.X -= 2
		painter.Text(box, arrow+" "+item.Family, paint.Body, colors.Muted)
	}
}

// tip is empty for the zero Item.
func (item Item) tip() string {
	if len(item.Aliases) == 0 {
		return item.Help
	}
	return item.Help + "\nAlso known as " + strings.Join(item.Aliases, ", ")
}

// drawItem paints an item's dot and name, and returns what is left of box.
func drawItem(p *paint.Painter, item Item, box paint.Box) paint.Box {
	const dot = 8
	p.Fill(box.CutLeft(dot).Inset(0, (box.H-dot)/2), dot, colors.Family(item.Family))
	box.CutLeft(8)
	box.CutLeft(p.Text(box, item.Name, paint.Body, colors.Text) + 8)
	return box
}

// drawMatch also names the family, since a match stands under no heading.
func drawMatch(p *paint.Painter, item Item, box paint.Box) {
	if rest := drawItem(p, item, box); paint.Caption.Width(item.Family) <= rest.W {
		p.TextRight(rest, item.Family, paint.Caption, colors.Muted)
	}
}

// dragChip is the chip that follows the pointer while an item is dragged. Being
// an overlay, it also keeps the drop's MouseUp from whatever lies below.
type dragChip struct {
	widget.BaseWidget
	canvas fyne.Canvas
	item   Item
	at     fyne.Position
}

func showDragChip(c fyne.Canvas, item Item) *dragChip {
	g := &dragChip{canvas: c, item: item}
	g.ExtendBaseWidget(g)
	addOverlay(c, g)
	return g
}

func (g *dragChip) follow(at fyne.Position) {
	g.at = at
	g.Refresh()
}

func (g *dragChip) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(g, func(p *paint.Painter, _ paint.Box) {
		chip := paint.Box{X: g.at.X + 10, Y: g.at.Y + 6, W: paint.Body.Width(g.item.Name) + 38, H: controlHeight}
		p.Frame(chip, controlRadius, colors.Card, colors.Accent)
		drawItem(p, g.item, chip.Inset(10, 0))
	}, fixedSize(0, 0))
}
