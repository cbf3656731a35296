package ui

import (
	"image/color"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

const (
	rowHeight = 26
	columnGap = 12
)

// Column describes one column of a RowList.
type Column struct {
	Title string
	// Width is the room for the column. With none, it takes what the others
	// leave and is set as prose.
	Width float32
}

func (c Column) font() paint.Font {
	if c.Width == 0 {
		return paint.Small
	}
	return paint.Mono
}

// Row is one line of a RowList.
type Row struct {
	Cells []string
	Color color.NRGBA // of the text; the zero value is the ordinary colour
}

// RowList is a table of text that draws only the rows in view. It has its own margins.
type RowList struct {
	widget.BaseWidget
	OnTapped func(row int)

	columns []Column
	rows    []Row
	list    *list
}

// NewRowList returns a list that shows the text empty while it has no rows.
func NewRowList(empty string, columns ...Column) *RowList {
	r := &RowList{columns: columns}
	r.list = newList(rowHeight, r.drawRow, func(row int, _ bool) {
		if r.OnTapped != nil {
			r.OnTapped(row)
		}
	})
	r.list.empty, r.list.onHover = empty, r.showCutText
	r.ExtendBaseWidget(r)
	return r
}

// RowListHeight returns the height that shows so many rows under the titles.
func RowListHeight(rows int) float32 { return float32(rows+1) * rowHeight }

// Rows returns the rows last set.
func (r *RowList) Rows() []Row { return r.rows }

// SetRows replaces the rows, keeping the scroll position.
func (r *RowList) SetRows(rows []Row) {
	r.rows = rows
	r.list.setCount(len(rows))
	r.Refresh()
}

// Select highlights a row and scrolls to it; -1 highlights none.
func (r *RowList) Select(row int) { r.list.selectRow(row) }

// CreateRenderer implements fyne.Widget.
func (r *RowList) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(r, r.draw, fixedSize(200, 3*rowHeight))
}

// cells divides a line among the columns, narrowing them all if they do not fit.
func (r *RowList) cells(line paint.Box) (cells []paint.Box) {
	var fixed, flexible float32
	for _, column := range r.columns {
		if fixed += column.Width; column.Width == 0 {
			flexible++
		}
	}
	room, scale := line.W, float32(1)
	if flexible > 0 {
		room *= 0.8
	}
	if fixed > 0 && fixed > room {
		scale = room / fixed
	}
	share := (line.W - fixed*scale) / max(flexible, 1)
	for _, column := range r.columns {
		width := column.Width * scale
		if column.Width == 0 {
			width = share
		}
		cell := line.CutLeft(width)
		cell.CutRight(columnGap)
		cells = append(cells, cell)
	}
	return cells
}

func (r *RowList) draw(p *paint.Painter, box paint.Box) {
	if len(r.rows) > 0 {
		cells := r.cells(box.CutTop(rowHeight).Inset(Margin, 0))
		for i, cell := range cells {
			p.Text(cell, r.columns[i].Title, paint.SmallMono, colors.Muted)
		}
	}
	p.Place(r.list, box)
}

// showCutText gives a row's tooltip the whole of each cell that does not fit.
func (r *RowList) showCutText(index int) {
	var cut []string
	var at fyne.Position
	if index >= 0 && index < len(r.rows) {
		cells := r.cells(paint.Whole(r.list.Size()).Inset(Margin, 0))
		for i, text := range r.rows[index].Cells[:min(len(cells), len(r.rows[index].Cells))] {
			if r.columns[i].font().Elide(text, cells[i].W) != text {
				cut, at.X = append(cut, text), cells[i].X
			}
		}
		at.Y = float32(float64(index+1)*rowHeight - r.list.scroll.Offset())
	}
	showTipOf(r.list, at, strings.Join(cut, "\n"))
}

func (r *RowList) drawRow(p *paint.Painter, index int, line paint.Box) {
	row := r.rows[index]
	ink := row.Color
	if ink.A == 0 {
		ink = colors.Text
	}
	cells := r.cells(line)
	for i := range min(len(cells), len(row.Cells)) {
		p.Text(cells[i], row.Cells[i], r.columns[i].font(), ink)
	}
}
