package inspect

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

const (
	smallestCell = 2
	largestCell  = 48
	// Cells stay square unless that would leave a sliver: a picture more than
	// longestPicture times as long as it is wide, of cells below clearCell.
	longestPicture = 4
	clearCell      = 12
	longestStrip   = 24 // a longer vector is wrapped into rows
	legendHeight   = 56
)

// heatMap shows a view as a picture, with a colour bar.
type heatMap struct {
	display
	scan    job[grid]
	wanted  dimensions  // of the last scan started
	shown   *grid       // which picture holds
	ground  color.NRGBA // of the theme that picture was drawn in
	picture *canvas.Image
	area    paint.Box
}

func newHeatMap(pointed func()) *heatMap {
	h := &heatMap{picture: &canvas.Image{ScaleMode: canvas.ImageScalePixels}}
	h.extend(h, h.cellAt, pointed)
	return h
}

// show leaves the scan to the next time that the heat map is drawn.
func (h *heatMap) show(v *view) {
	h.setView(v)
	h.scan.clear()
	h.wanted, h.shown = dimensions{}, nil
}

// pictureOf returns the rows and columns in which v is drawn. A long vector is
// wrapped into a square, which also makes a flattened image recognisable.
func pictureOf(v *view) dimensions {
	if n := v.len(); v.rows == 1 || v.cols == 1 {
		if n > longestStrip {
			cols := int(math.Ceil(math.Sqrt(float64(n))))
			return dimensions{(n + cols - 1) / cols, cols}
		}
		if !v.hasColumns() {
			return dimensions{1, n}
		}
	}
	return dimensions{v.rows, v.cols}
}

// fitPicture returns the size at which to draw source in room, and how many cells that can show.
func fitPicture(source dimensions, room fyne.Size) (fyne.Size, dimensions) {
	rows, cols := float32(source.rows), float32(source.cols)
	wide, high := min(room.Width/cols, largestCell), min(room.Height/rows, largestCell)
	if square := min(wide, high); square >= clearCell || max(rows/cols, cols/rows) <= longestPicture {
		wide, high = square, square
	}
	fit := func(count int, cell float32) (float32, int) {
		if cell >= 2*smallestCell {
			return float32(count * int(cell)), count
		}
		length := float32(count) * cell
		return length, min(count, max(int(length/smallestCell), 1))
	}
	width, shownCols := fit(source.cols, wide)
	height, shownRows := fit(source.rows, high)
	return fyne.NewSize(width, height), dimensions{shownRows, shownCols}
}

// heat colours a value. Values of one sign use that sign's whole scale, so that
// small differences far from zero still show.
func heat(value float64, r valueRange) color.NRGBA {
	switch {
	case !isFinite(value) || r.low == r.high || r.low <= 0 && r.high >= 0:
		return colors.Heat(value, max(-r.low, r.high))
	case r.low > 0:
		return colors.Heat(r.share(value), 1)
	}
	return colors.Heat(r.share(value)-1, 1)
}

func (g *grid) image() image.Image {
	picture := image.NewNRGBA(image.Rect(0, 0, g.cols, g.rows))
	for i, cell := range g.cells {
		if cell.position >= 0 {
			picture.SetNRGBA(i%g.cols, i/g.cols, heat(cell.value, g.values))
		}
	}
	return picture
}

func (h *heatMap) cellAt(at fyne.Position) int {
	g := h.shown
	if g == nil || !h.area.Has(at) {
		return -1
	}
	return g.positionAt(h.area, at)
}

// positionAt returns the element at a point of the area in which g is drawn.
func (g *grid) positionAt(area paint.Box, at fyne.Position) int {
	row := min(int((at.Y-area.Y)/area.H*float32(g.rows)), g.rows-1)
	col := min(int((at.X-area.X)/area.W*float32(g.cols)), g.cols-1)
	return g.cells[row*g.cols+col].position
}

func (h *heatMap) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(h, h.draw, displaySize)
}

func (h *heatMap) draw(p *paint.Painter, box paint.Box) {
	if h.view == nil || box.W < 1 || box.H < legendHeight+1 {
		return
	}
	v, source := h.view, pictureOf(h.view)
	size, target := fitPicture(source, fyne.NewSize(box.W, box.H-legendHeight))
	if target != h.wanted {
		h.wanted = target
		tiny := tinyCells(size, target)
		h.scan.start(v.len(), func(ctx context.Context) *grid {
			g := shrink(ctx, v, source, target)
			if tiny {
				g.spreadFaults()
			}
			return g
		}, h.Refresh)
	}
	g := h.scan.result
	if g == nil {
		p.Notice(box, "Drawing…", colors.Muted)
		return
	}
	if g != h.shown || h.ground != colors.Card {
		h.shown, h.ground, h.picture.Image = g, colors.Card, g.image()
		h.picture.Refresh()
	}
	h.area = box.CutTop(size.Height).Inset((box.W-size.Width)/2, 0)
	p.Place(h.picture, h.area)
	drawMarker(p, h.area, g.source, h.pinned)
	drawMarker(p, h.area, g.source, h.hovered)
	g.drawLegend(p, box, h.note())
}

func tinyCells(picture fyne.Size, cells dimensions) bool {
	return min(picture.Width/float32(cells.cols), picture.Height/float32(cells.rows)) < 1.5*smallestCell
}

func drawMarker(p *paint.Painter, area paint.Box, source dimensions, position int) {
	if position < 0 {
		return
	}
	const smallest = 7
	wide, high := area.W/float32(source.cols), area.H/float32(source.rows)
	cell := paint.Box{
		X: area.X + float32(position%source.cols)*wide, Y: area.Y + float32(position/source.cols)*high,
		W: wide, H: high,
	}
	p.Frame(cell.Inset(min(wide-smallest, 0)/2, min(high-smallest, 0)/2), 0, color.NRGBA{}, colors.Text)
}

func (g *grid) drawLegend(p *paint.Painter, box paint.Box, caption string) {
	box.CutTop(12)
	bar, ends, note := box.CutTop(8), box.CutTop(20), box.CutTop(16)
	for _, key := range []struct {
		present bool
		name    string
		fill    color.NRGBA
	}{{g.hasInf, "Inf", colors.Inf}, {g.hasNaN, "NaN", colors.NaN}} {
		if key.present {
			p.Fill(bar.CutRight(26), 0, key.fill)
			p.TextCentre(ends.CutRight(26), key.name, paint.SmallMono, colors.Muted)
			bar.CutRight(10)
			ends.CutRight(10)
		}
	}
	if r := g.values; !r.empty() {
		const steps = 48
		for i := range steps {
			share := float64(i) / (steps - 1)
			value := min(max(r.low*(1-share)+r.high*share, r.low), r.high)
			p.Fill(paint.Box{X: bar.X + float32(i)*bar.W/steps, Y: bar.Y, W: bar.W / steps, H: bar.H}, 0, heat(value, r))
		}
		low, high := rangeLabels(r)
		p.Text(ends, low, paint.SmallMono, colors.Muted)
		p.TextRight(ends, high, paint.SmallMono, colors.Muted)
	}
	p.TextCentre(note, caption, paint.Caption, colors.Muted)
}

func (h *heatMap) note() string {
	g := h.shown
	note := fmt.Sprintf("%d × %d", g.source.rows, g.source.cols)
	if g.source.rows > 1 && g.source.cols != h.view.cols {
		note = "wrapped to " + note
	}
	if g.dimensions != g.source {
		note += " · largest magnitudes shown"
	}
	return note
}
