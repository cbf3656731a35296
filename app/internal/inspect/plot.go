package inspect

import (
	"image/color"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

const (
	tallestPlot = 260
	plotInset   = 4
	headroom    = 18 // above and below the line, for the labels of its range
	mostDots    = 40 // beyond this many elements, the line alone shows them
)

// plot shows a view's elements as a line, in row-major order. Where several
// share a column of the screen, it shows their whole range.
type plot struct {
	display
	scan   job[api.Envelope]
	wanted int // stretches of the last scan started
	area   paint.Box
}

func newPlot(pointed func()) *plot {
	pl := &plot{}
	pl.extend(pl, pl.elementAt, pointed)
	return pl
}

// show leaves the scan to the next time that the plot is drawn.
func (pl *plot) show(v *view) {
	pl.scan.outdate(pl.setView(v), v)
	pl.wanted = 0
}

func (pl *plot) elementAt(at fyne.Position) int {
	e := pl.scan.result
	if e == nil || !pl.area.Has(at) {
		return -1
	}
	count := len(e.Stretches)
	return e.Stretches[min(int((at.X-pl.area.X)/pl.area.W*float32(count)), count-1)].Notable.Position
}

func (pl *plot) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(pl, pl.draw, displaySize)
}

func (pl *plot) x(stretch int) float32 {
	return pl.area.X + pl.area.W*(float32(stretch)+0.5)/float32(len(pl.scan.result.Stretches))
}

func (pl *plot) y(value float64) float32 {
	return pl.area.Y + headroom + (pl.area.H-2*headroom)*float32(1-pl.scan.result.Values.Share(value))
}

func (pl *plot) draw(p *paint.Painter, box paint.Box) {
	if pl.view == nil || box.W < 16 {
		return
	}
	v := pl.view
	if count := min(v.Len(), int(box.W)-2*plotInset); count != pl.wanted {
		pl.wanted = count
		query := api.Query{Slice: v.Spans, Stretches: count}
		pl.scan.ask(v.value, v.Len(), query, func(answer api.Answer) *api.Envelope { return &answer.Envelope }, pl.Refresh)
	}
	pl.drawEnvelope(p, box, "Drawing…", v.indexLabel, v.Len())
}

// drawEnvelope draws the scan's result, or notice if there is none. label names the first and last of count positions.
func (pl *plot) drawEnvelope(p *paint.Painter, box paint.Box, notice string, label func(position int) string, count int) {
	frame := box.CutTop(min(box.H-20, tallestPlot))
	pl.area = frame.Inset(plotInset, 1)
	p.Frame(frame, 5, colors.Canvas, colors.Border)
	e := pl.scan.result
	if e == nil {
		p.Notice(frame, notice, colors.Muted)
		return
	}
	if e.Values.Low < 0 && e.Values.High > 0 {
		p.Fill(paint.Box{X: pl.area.X, Y: pl.y(0), W: pl.area.W, H: 1}, 0, colors.Border)
	}
	pl.drawLine(p, e)
	pl.drawMarker(p, e)
	if !e.Values.Empty() {
		labels := frame.Inset(7, 2)
		low, high := rangeLabels(e.Values)
		p.Text(labels.CutTop(16), high, paint.SmallMono, colors.Muted)
		p.Text(labels.CutBottom(16), low, paint.SmallMono, colors.Muted)
	}
	if axis := box.CutTop(20); count > 1 {
		p.Text(axis.CutLeft(axis.W/2), label(0), paint.SmallMono, colors.Muted)
		p.TextRight(axis, label(count-1), paint.SmallMono, colors.Muted)
	}
}

func (pl *plot) drawLine(p *paint.Painter, e *api.Envelope) {
	const faultStrip = 6
	// Where the stretches are a few pixels apart, their ranges join into a band.
	pitch := pl.area.W / float32(len(e.Stretches))
	width, band := float32(1), colors.Accent
	if len(e.Stretches) > mostDots && pitch > 1.05 {
		width, band = pitch+0.5, theme.Mix(colors.Canvas, colors.Accent, 0.35)
	}
	for i, s := range e.Stretches {
		if !s.Values.Empty() && s.Values.Low < s.Values.High {
			top, bottom := pl.y(s.Values.High), pl.y(s.Values.Low)
			p.Fill(paint.Box{X: pl.x(i) - width/2, Y: top, W: width, H: max(bottom-top, 1)}, 0, band)
		}
	}
	for i, s := range e.Stretches {
		if s.Values.Empty() {
			continue
		}
		x, y := pl.x(i), pl.y(s.First)
		if i > 0 && !e.Stretches[i-1].Values.Empty() {
			p.Line(fyne.NewPos(pl.x(i-1), pl.y(e.Stretches[i-1].Last)), fyne.NewPos(x, y), 1.25, colors.Accent)
		} else {
			dot(p, x, y, 1, colors.Accent)
		}
		if len(e.Stretches) <= mostDots {
			dot(p, x, y, 3, colors.Accent)
		}
	}
	// Faults come last, so that no neighbour hides them. After the first of a run they leave the finite values visible.
	for i, s := range e.Stretches {
		if scan.IsFinite(s.Notable.Value) {
			continue
		}
		mark := paint.Box{X: pl.x(i) - 1, Y: pl.area.Y + headroom, W: 2, H: pl.area.H - 2*headroom}
		if i > 0 && !scan.IsFinite(e.Stretches[i-1].Notable.Value) {
			mark = paint.Box{X: pl.x(i - 1), Y: mark.Y, W: pitch + 1, H: faultStrip}
		}
		p.Fill(mark, 0, colors.Heat(s.Notable.Value, 0))
	}
}

func (pl *plot) drawMarker(p *paint.Painter, e *api.Envelope) {
	i := slices.IndexFunc(e.Stretches, func(s api.Stretch) bool { return s.Notable.Position == pl.pointed() })
	if i < 0 {
		return
	}
	p.Fill(paint.Box{X: pl.x(i) - 0.5, Y: pl.area.Y, W: 1, H: pl.area.H}, 0, colors.Muted)
	if value := e.Stretches[i].Notable.Value; scan.IsFinite(value) {
		dot(p, pl.x(i), pl.y(value), 4, colors.Text)
	}
}

func dot(p *paint.Painter, x, y, radius float32, fill color.NRGBA) {
	p.Fill(paint.Box{X: x, Y: y}.Inset(-radius, -radius), radius, fill)
}
