package inspect

import (
	"image/color"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

const (
	lineHeight    = 24
	partnerHeight = 12
	cellPadding   = 5
	widestCell    = 110 // to which cells grow when there is room to spare
	scrollGutter  = 9
)

var partnerFont = paint.Font{Size: 9, Style: paint.Mono.Style}

// table shows a view's elements as heat-coloured text, and draws only those on screen.
type table struct {
	display
	format       cellFormat
	limit        float64
	down, across paint.Scroll
	dragging     bool
	// revealing asks the next drawing to scroll to the pinned element.
	revealing bool
	// A gradient's cells also show its partner, the value.
	partner    *Value
	isGradient bool
	onRead     func()

	body                  paint.Box // where the cells were last drawn
	cellWidth, cellHeight float32
}

func newTable(pointed, read func()) *table {
	t := &table{across: paint.Scroll{Horizontal: true}, onRead: read}
	t.extend(t, t.cellAt, pointed)
	return t
}

// show takes the statistics of the whole tensor, or nil until they are known.
func (t *table) show(v *view, s *api.Statistics) {
	if !t.setView(v) {
		t.down.To(0)
		t.across.To(0)
	}
	t.format, t.limit = cellFormat{}, 0
	if v != nil {
		t.format = newCellFormat(v.value, s)
	}
	if s != nil {
		t.limit = s.Limit()
	}
	t.Refresh()
}

func (t *table) cellAt(at fyne.Position) int {
	row := int((float64(at.Y-t.body.Y) + t.down.Offset()) / float64(t.cellHeight))
	col := int((float64(at.X-t.body.X) + t.across.Offset()) / float64(t.cellWidth))
	if !t.body.Has(at) || row >= t.view.Rows || col >= t.view.Cols {
		return -1
	}
	return row*t.view.Cols + col
}

func (t *table) Tapped(event *fyne.PointEvent) {
	if t.down.Jump(event.Position) || t.across.Jump(event.Position) {
		t.Refresh()
		return
	}
	t.display.Tapped(event)
}

func (t *table) Scrolled(event *fyne.ScrollEvent) {
	t.across.Wheel(event.Scrolled.DX)
	if t.down.Needed() {
		t.down.Wheel(event.Scrolled.DY)
	} else {
		t.across.Wheel(event.Scrolled.DY)
	}
	t.point(t.find(event.Position), t.pinned)
	t.Refresh()
}

// Dragged moves a scroll bar, or pans the cells.
func (t *table) Dragged(event *fyne.DragEvent) {
	if pressed := event.Position.Subtract(event.Dragged); !t.dragging {
		t.dragging = true
		if !t.down.Grab(pressed) {
			t.across.Grab(pressed)
		}
	}
	if !t.down.Drag(event.Position) && !t.across.Drag(event.Position) {
		t.down.To(t.down.Offset() - float64(event.Dragged.DY))
		t.across.To(t.across.Offset() - float64(event.Dragged.DX))
	}
	t.Refresh()
}

func (t *table) DragEnd() {
	t.dragging = false
	t.down.Release()
	t.across.Release()
	t.Refresh()
}

func (t *table) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(t, t.draw, displaySize)
}

func monoWidth(characters int) float32 { return paint.SmallMono.Width(strings.Repeat("0", characters)) }

// arrange sets the body, the cells' width and the scroll bars. The right of box
// is a gutter for the scroll bar, which lies in the panel's margin.
func (t *table) arrange(box paint.Box) {
	v, body := t.view, box
	body.CutRight(scrollGutter)
	characters := t.format.width
	if t.cellHeight = lineHeight; t.paired() {
		t.cellHeight, characters = lineHeight+partnerHeight, max(characters, len("-0.00123"))
	}
	if v.HasColumns() {
		body.CutTop(lineHeight - 2)
		characters = max(characters, len(strconv.Itoa(greatest(v.ColumnSpan()))))
	} else {
		body.CutTop(6)
	}
	if len(v.Kept) > 0 {
		body.CutLeft(min(monoWidth(v.longestRowLabel())+8, body.W/2))
	}
	// Cells stretch so that whole columns fill the width.
	least := monoWidth(characters) + 2*cellPadding
	fit := min(max(int(body.W/least), 1), v.Cols)
	t.cellWidth = max(min(float32(int(body.W)/fit), widestCell), least)
	body.W = min(body.W, t.cellWidth*float32(fit))
	if float64(v.Cols)*float64(t.cellWidth) > float64(body.W) {
		body.CutBottom(scrollGutter)
	}
	if body.H > t.cellHeight {
		body.H = t.cellHeight * float32(min(int(body.H/t.cellHeight), v.Rows))
	}
	t.body = body
	t.down.Fit(float64(v.Rows)*float64(t.cellHeight), paint.Box{Y: body.Y, W: body.X + body.W + scrollGutter + 1, H: body.H})
	t.across.Fit(float64(v.Cols)*float64(t.cellWidth), paint.Box{X: body.X, W: body.W, H: body.Y + body.H + scrollGutter + 1})
	if t.revealing && t.pinned >= 0 {
		top, left := float64(t.pinned/v.Cols)*float64(t.cellHeight), float64(t.pinned%v.Cols)*float64(t.cellWidth)
		t.down.Reveal(top, top+float64(t.cellHeight))
		t.across.Reveal(left, left+float64(t.cellWidth))
	}
	t.revealing = false
}

func (t *table) paired() bool { return t.isGradient && t.partner != nil }

// eachVisible calls visit with the index and place of each row or column that shows.
func eachVisible(scroll *paint.Scroll, count int, pitch, start, length float32, visit func(index int, at float32)) {
	for i := int(scroll.Offset() / float64(pitch)); i < count; i++ {
		at := float32(float64(i)*float64(pitch) - scroll.Offset())
		if at >= length {
			return
		}
		visit(i, start+at)
	}
}

func (t *table) draw(p *paint.Painter, box paint.Box) {
	if t.view == nil {
		return
	}
	t.arrange(box)
	t.view.value.beginDrawing()
	t.partner.beginDrawing()
	defer t.readMissing(t.view.value)
	v, body := t.view, t.body
	rows := func(visit func(int, float32)) { eachVisible(&t.down, v.Rows, t.cellHeight, body.Y, body.H, visit) }
	cols := func(visit func(int, float32)) { eachVisible(&t.across, v.Cols, t.cellWidth, body.X, body.W, visit) }
	rows(func(row int, y float32) {
		cols(func(col int, x float32) {
			t.drawCell(p, row*v.Cols+col, paint.Box{X: x, Y: y, W: t.cellWidth - 1, H: t.cellHeight - 1})
		})
	})

	// The headings and margins cover the cells that are partly scrolled out.
	right, bottom := body.X+body.W, body.Y+body.H
	p.Fill(paint.Box{W: body.X, H: box.H}, 0, colors.Panel)
	rows(func(row int, y float32) {
		p.TextRight(paint.Box{Y: y, W: body.X - 7, H: lineHeight}, v.rowLabel(row), paint.SmallMono, colors.Muted)
	})
	p.Fill(paint.Box{W: box.W, H: body.Y}, 0, colors.Panel)
	cols(func(col int, x float32) {
		p.TextCentre(paint.Box{X: x, W: t.cellWidth, H: body.Y}, v.columnLabel(col), paint.SmallMono, colors.Muted)
	})
	p.Fill(paint.Box{W: body.X, H: body.Y}, 0, colors.Panel)
	p.Fill(paint.Box{X: right, W: box.W - right, H: box.H}, 0, colors.Panel)
	p.Fill(paint.Box{Y: bottom, W: box.W, H: box.H - bottom}, 0, colors.Panel)
	t.down.Draw(p)
	t.across.Draw(p)
}

// readMissing has the elements that could not be drawn read. The panel's readout may be waiting for them too.
func (t *table) readMissing(shown *Value) {
	for _, v := range []*Value{shown, t.partner} {
		if v != nil {
			v.readMissing(t.onRead)
		}
	}
}

func (t *table) drawCell(p *paint.Painter, position int, cell paint.Box) {
	flat := t.view.Offset(position)
	value := t.view.value.float(flat)
	ink := colors.Text
	var outline color.NRGBA
	if !scan.IsFinite(value) {
		ink = colors.Bar
	}
	if position == t.hovered || position == t.pinned {
		outline = colors.Text
	}
	// The colour stops short of its brightest, on which light text is hard to read.
	fill := colors.Heat(value*0.8, t.limit)
	p.Frame(cell, 0, fill, outline)
	if t.paired() {
		cell.CutBottom(3)
		p.TextRight(cell.CutBottom(partnerHeight).Inset(cellPadding-1, 0), t.partner.brief(flat), partnerFont, theme.Mix(ink, fill, 0.3))
	}
	if t.view.value.isText() {
		p.Text(cell.Inset(cellPadding-1, 0), t.format.text(flat), paint.SmallMono, ink)
		return
	}
	p.TextRight(cell.Inset(cellPadding-1, 0), t.format.text(flat), paint.SmallMono, ink)
}
