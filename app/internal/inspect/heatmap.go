package inspect

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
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
	scan    job[api.Grid]
	wanted  api.Size    // of the last scan started
	shown   *api.Grid   // which picture holds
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
	h.scan.outdate(h.setView(v), v)
	h.wanted, h.shown = api.Size{}, nil
}

// pictureOf returns the rows and columns in which v is drawn. A long vector is
// wrapped into a square, which also makes a flattened image recognisable.
func pictureOf(v *view) api.Size {
	if n := v.Len(); v.Rows == 1 || v.Cols == 1 {
		if n > longestStrip {
			cols := int(math.Ceil(math.Sqrt(float64(n))))
			return api.Size{Rows: (n + cols - 1) / cols, Cols: cols}
		}
		if !v.HasColumns() {
			return api.Size{Rows: 1, Cols: n}
		}
	}
	return api.Size{Rows: v.Rows, Cols: v.Cols}
}

// fitPicture returns the size at which to draw source in room, and how many cells that can show.
func fitPicture(source api.Size, room fyne.Size) (fyne.Size, api.Size) {
	rows, cols := float32(source.Rows), float32(source.Cols)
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
	width, shownCols := fit(source.Cols, wide)
	height, shownRows := fit(source.Rows, high)
	return fyne.NewSize(width, height), api.Size{Rows: shownRows, Cols: shownCols}
}

// heat colours a value. Values of one sign use that sign's whole scale, so that
// small differences far from zero still show.
func heat(value float64, r api.Range) color.NRGBA {
	switch {
	case !scan.IsFinite(value) || r.Low == r.High || r.Low <= 0 && r.High >= 0:
		return colors.Heat(value, max(-r.Low, r.High))
	case r.Low > 0:
		return colors.Heat(r.Share(value), 1)
	}
	return colors.Heat(r.Share(value)-1, 1)
}

func imageOf(g *api.Grid) image.Image {
	picture := image.NewNRGBA(image.Rect(0, 0, g.Cols, g.Rows))
	for i, cell := range g.Cells {
		if cell.Position >= 0 {
			picture.SetNRGBA(i%g.Cols, i/g.Cols, heat(cell.Value, g.Values))
		}
	}
	return picture
}

func (h *heatMap) cellAt(at fyne.Position) int {
	g := h.shown
	if g == nil || !h.area.Has(at) {
		return -1
	}
	return positionIn(g, h.area, at)
}

// positionIn returns the element at a point of the area in which g is drawn.
func positionIn(g *api.Grid, area paint.Box, at fyne.Position) int {
	row := min(int((at.Y-area.Y)/area.H*float32(g.Rows)), g.Rows-1)
	col := min(int((at.X-area.X)/area.W*float32(g.Cols)), g.Cols-1)
	return g.Cells[row*g.Cols+col].Position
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
		query := api.Query{Slice: v.Spans, Shrink: api.Shrink{Source: source, Target: target}}
		h.scan.ask(v.value, v.Len(), query, func(answer api.Answer) *api.Grid {
			g := &answer.Grids[0]
			if tiny {
				spreadFaults(g)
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
		h.shown, h.ground, h.picture.Image = g, colors.Card, imageOf(g)
		h.picture.Refresh()
	}
	h.area = box.CutTop(size.Height).Inset((box.W-size.Width)/2, 0)
	p.Place(h.picture, h.area)
	drawMarker(p, h.area, g.Source, h.pinned)
	drawMarker(p, h.area, g.Source, h.hovered)
	drawLegend(p, g, box, h.note())
}

func tinyCells(picture fyne.Size, cells api.Size) bool {
	return min(picture.Width/float32(cells.Cols), picture.Height/float32(cells.Rows)) < 1.5*smallestCell
}

func drawMarker(p *paint.Painter, area paint.Box, source api.Size, position int) {
	if position < 0 {
		return
	}
	const smallest = 7
	wide, high := area.W/float32(source.Cols), area.H/float32(source.Rows)
	cell := paint.Box{
		X: area.X + float32(position%source.Cols)*wide, Y: area.Y + float32(position/source.Cols)*high,
		W: wide, H: high,
	}
	p.Frame(cell.Inset(min(wide-smallest, 0)/2, min(high-smallest, 0)/2), 0, color.NRGBA{}, colors.Text)
}

func drawLegend(p *paint.Painter, g *api.Grid, box paint.Box, caption string) {
	box.CutTop(12)
	bar, ends, note := box.CutTop(8), box.CutTop(20), box.CutTop(16)
	for _, key := range []struct {
		present bool
		name    string
		fill    color.NRGBA
	}{{g.HasInf, "Inf", colors.Inf}, {g.HasNaN, "NaN", colors.NaN}} {
		if key.present {
			p.Fill(bar.CutRight(26), 0, key.fill)
			p.TextCentre(ends.CutRight(26), key.name, paint.SmallMono, colors.Muted)
			bar.CutRight(10)
			ends.CutRight(10)
		}
	}
	if r := g.Values; !r.Empty() {
		const steps = 48
		for i := range steps {
			share := float64(i) / (steps - 1)
			value := min(max(r.Low*(1-share)+r.High*share, r.Low), r.High)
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
	note := fmt.Sprintf("%d × %d", g.Source.Rows, g.Source.Cols)
	if g.Source.Rows > 1 && g.Source.Cols != h.view.Cols {
		note = "wrapped to " + note
	}
	if g.Size != g.Source {
		note += " · largest magnitudes shown"
	}
	return note
}

// spreadFaults copies each NaN and infinity to the finite cells around it, for
// grids whose cells are too small to be seen singly. Many are
// seen anyway, and spreading them would spoil their pattern, as of a mask.
func spreadFaults(g *api.Grid) {
	const rare = 100
	faults := 0
	for _, cell := range g.Cells {
		if !scan.IsFinite(cell.Value) {
			faults++
		}
	}
	if faults > max(len(g.Cells)/rare, 1) {
		return
	}
	for i, cell := range slices.Clone(g.Cells) {
		if scan.IsFinite(cell.Value) {
			continue
		}
		for row := max(i/g.Cols-1, 0); row <= min(i/g.Cols+1, g.Rows-1); row++ {
			for col := max(i%g.Cols-1, 0); col <= min(i%g.Cols+1, g.Cols-1); col++ {
				if near := &g.Cells[row*g.Cols+col]; scan.IsFinite(near.Value) {
					*near = cell
				}
			}
		}
	}
}
