package inspect

import (
	"fmt"
	"image/color"
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/debug/api"
)

const smallestTile, tileGap, tileCaption = 56, 4, 13

// hasImages reports whether v is several planes: its last two axes make one, and the others count them.
func hasImages(v *view) bool { return len(v.Kept) >= 3 && v.Len() > 0 }

// images shows each plane of a view as a small picture. Only those on screen are scanned.
type images struct {
	display
	scroll    paint.Scroll
	revealing bool
	scan      job[tiles]
	wanted    tileRequest // of the last scan started
	shown     *tiles      // which pictures hold
	ground    color.NRGBA // of the theme that they were drawn in
	pictures  []*canvas.Image

	// area is where the tiles lie, across to a row, each in a cell of which the picture takes size.
	area       paint.Box
	across     int
	cell, size fyne.Size
}

// tileRequest names some planes, and the cells that each is shrunk to.
type tileRequest struct {
	first, count int
	target       api.Size
	tiny         bool // a cell is too small to be seen singly
}

// tiles is the planes of a request, on one scale. The grid has only that scale.
type tiles struct {
	tileRequest
	api.Grid
	planes []*api.Grid
}

func newImages(pointed func()) *images {
	m := &images{}
	m.extend(m, m.elementAt, pointed)
	return m
}

func (m *images) show(v *view) {
	if v != nil && !hasImages(v) {
		v = nil
	}
	alike := m.setView(v)
	if !alike {
		m.scroll.To(0)
	}
	m.scan.outdate(alike, v)
	m.wanted, m.shown = tileRequest{}, nil
}

func (v *view) planeSize() api.Size {
	return api.Size{Rows: v.Spans[v.Kept[len(v.Kept)-2]].Count, Cols: v.Cols}
}

func (r tileRequest) query(v *view) api.Query {
	planes := api.Run{Start: r.first, Count: r.count}
	return api.Query{Slice: v.Spans, Shrink: api.Shrink{Source: v.planeSize(), Target: r.target, Planes: planes}}
}

func (r tileRequest) tiles(answer api.Answer) *tiles {
	t := &tiles{tileRequest: r, Grid: api.Grid{Values: api.NoValues}}
	for i := range r.count {
		g := &answer.Grids[i]
		if r.tiny {
			spreadFaults(g)
		}
		if !g.Values.Empty() {
			t.Values.Include(g.Values.Low)
			t.Values.Include(g.Values.High)
		}
		t.planes, t.HasNaN, t.HasInf = append(t.planes, g), t.HasNaN || g.HasNaN, t.HasInf || g.HasInf
	}
	return t
}

func (m *images) tile(i int) paint.Box {
	top := float64(i/m.across)*float64(m.cell.Height) - m.scroll.Offset()
	return paint.Box{X: float32(i%m.across) * m.cell.Width, Y: m.area.Y + float32(top) + tileCaption, W: m.size.Width, H: m.size.Height}
}

func (m *images) elementAt(at fyne.Position) int {
	if m.shown == nil || !m.area.Has(at) {
		return -1
	}
	for i, g := range m.shown.planes {
		if tile := m.tile(m.shown.first + i); tile.Has(at) {
			return (m.shown.first+i)*g.Source.Rows*g.Source.Cols + positionIn(g, tile, at)
		}
	}
	return -1
}

func (m *images) Tapped(event *fyne.PointEvent) {
	if m.scroll.Jump(event.Position) {
		m.Refresh()
		return
	}
	m.display.Tapped(event)
}

func (m *images) Scrolled(event *fyne.ScrollEvent) {
	m.scroll.Wheel(event.Scrolled.DY)
	m.Refresh()
}

func (m *images) Dragged(event *fyne.DragEvent) {
	if !m.scroll.Drag(event.Position) && !m.scroll.Grab(event.Position.Subtract(event.Dragged)) {
		m.scroll.To(m.scroll.Offset() - float64(event.Dragged.DY))
	}
	m.Refresh()
}

func (m *images) DragEnd() { m.scroll.Release() }

func (m *images) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(m, m.draw, displaySize)
}

// arrange makes the tiles as large as lets them all be seen, but no smaller than smallestTile.
func (m *images) arrange(count int, plane api.Size) (target api.Size) {
	aspect := min(max(float32(plane.Rows)/float32(plane.Cols), 0.25), 4)
	for m.across = 1; ; m.across++ {
		width := float32(math.Floor(float64(m.area.W+tileGap) / float64(m.across)))
		m.size = fyne.NewSize(width-tileGap, float32(int((width-tileGap)*aspect)))
		m.cell = fyne.NewSize(width, m.size.Height+tileCaption+tileGap)
		rows := (count + m.across - 1) / m.across
		if float32(rows)*m.cell.Height <= m.area.H || (m.area.W+tileGap)/float32(m.across+1) < smallestTile+tileGap {
			m.scroll.Fit(float64(rows)*float64(m.cell.Height), paint.Box{Y: m.area.Y, W: m.area.W + scrollGutter + 1, H: m.area.H})
			return api.Size{Rows: min(plane.Rows, max(int(m.size.Height), 1)), Cols: min(plane.Cols, max(int(m.size.Width), 1))}
		}
	}
}

func (m *images) draw(p *paint.Painter, box paint.Box) {
	if m.view == nil || box.W < smallestTile || box.H < legendHeight+tileCaption {
		return
	}
	v, plane, whole := m.view, m.view.planeSize(), box
	box.CutRight(scrollGutter)
	m.area = box.CutTop(box.H - legendHeight + 6)
	each := plane.Rows * plane.Cols
	count, pitch := v.Len()/each, 0.0
	request := tileRequest{target: m.arrange(count, plane)}
	request.tiny = tinyCells(m.size, request.target)
	if pitch = float64(m.cell.Height); m.revealing && m.pinned >= 0 {
		top := float64(m.pinned/each/m.across) * pitch
		m.scroll.Reveal(top, top+pitch)
	}
	m.revealing, request.first = false, int(m.scroll.Offset()/pitch)*m.across
	request.count = min(int(math.Ceil((m.scroll.Offset()+float64(m.area.H))/pitch))*m.across, count) - request.first
	if request != m.wanted {
		m.wanted = request
		m.scan.ask(v.value, request.count*each, request.query(v), request.tiles, m.Refresh)
	}
	t := m.scan.result
	if t == nil {
		p.Notice(m.area, "Drawing…", colors.Muted)
		return
	}
	m.paintPictures(t)
	for i := range t.planes {
		tile := m.tile(t.first + i)
		_, index := v.Plane(t.first + i)
		p.Text(paint.Box{X: tile.X, Y: tile.Y - tileCaption, W: tile.W, H: tileCaption}, joinInts(index, ","), paint.Caption, colors.Muted)
		p.Place(m.pictures[i], tile)
		for _, position := range []int{m.pinned, m.hovered} {
			if position >= 0 && position/each == t.first+i {
				drawMarker(p, tile, plane, position%each)
			}
		}
	}
	p.Fill(paint.Box{Y: box.Y, W: whole.W, H: box.H}, 0, colors.Panel) // covers the tiles that are partly scrolled out
	m.scroll.Draw(p)
	box.Y -= 4
	drawLegend(p, &t.Grid, box, fmt.Sprintf("%d images of %d × %d · one scale for those in sight", count, plane.Rows, plane.Cols))
}

func (m *images) paintPictures(t *tiles) {
	if t == m.shown && m.ground == colors.Card {
		return
	}
	m.shown, m.ground = t, colors.Card
	for i, g := range t.planes {
		if i == len(m.pictures) {
			m.pictures = append(m.pictures, &canvas.Image{ScaleMode: canvas.ImageScalePixels})
		}
		g.Values = t.Values
		m.pictures[i].Image = imageOf(g)
		m.pictures[i].Refresh()
	}
}
