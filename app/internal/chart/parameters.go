package chart

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/trainrun"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

const headHeight, rowHeight, roomForShapes = 20, 26, 240

// Parameters is a table of each one's gradient norm, and the histograms of its values and of its gradient.
type Parameters struct {
	widget.BaseWidget
	tapped func(id string)
	list   []trainrun.Parameter
	scroll paint.Scroll
}

// NewParameters returns an empty table. tapped receives the ID of a row that is clicked.
func NewParameters(tapped func(id string)) *Parameters {
	t := &Parameters{tapped: tapped}
	t.ExtendBaseWidget(t)
	return t
}

// Set replaces the rows.
func (t *Parameters) Set(list []trainrun.Parameter) {
	t.list = list
	t.Refresh()
}

// Tapped implements fyne.Tappable.
func (t *Parameters) Tapped(event *fyne.PointEvent) {
	row := t.firstRow() + int((event.Position.Y-headHeight)/rowHeight)
	if t.scroll.Jump(event.Position) {
		t.Refresh()
	} else if event.Position.Y >= headHeight && row < len(t.list) {
		t.tapped(t.list[row].ID)
	}
}

// Scrolled implements fyne.Scrollable.
func (t *Parameters) Scrolled(event *fyne.ScrollEvent) {
	t.scroll.Wheel(event.Scrolled.DY)
	t.Refresh()
}

// Dragged implements fyne.Draggable.
func (t *Parameters) Dragged(event *fyne.DragEvent) {
	if t.scroll.Drag(event.Position) || t.scroll.Grab(event.Position.Subtract(event.Dragged)) {
		t.Refresh()
	}
}

// DragEnd implements fyne.Draggable.
func (t *Parameters) DragEnd() { t.scroll.Release() }

// CreateRenderer implements fyne.Widget.
func (t *Parameters) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(t, t.draw, func() fyne.Size { return fyne.NewSize(160, 60) })
}

// firstRow scrolls by whole rows, since nothing clips a part of one.
func (t *Parameters) firstRow() int { return int(math.Ceil(t.scroll.Offset() / rowHeight)) }

func columns(row paint.Box) (name, norm, values, gradient paint.Box) {
	row.CutRight(10)
	wide := min(row.W*0.265, 200)
	gradient, values, norm = row.CutRight(wide), row.CutRight(wide), row.CutRight(84)
	return row, norm, values, gradient
}

func (t *Parameters) draw(p *paint.Painter, box paint.Box) {
	if len(t.list) == 0 {
		p.Notice(box, "Train, or make one step, to see each parameter and its gradient.", colors.Muted)
		return
	}
	name, norm, values, gradient := columns(box.CutTop(headHeight))
	p.Text(name, "parameter", paint.SmallMono, colors.Muted)
	p.Text(norm, "grad. norm", paint.SmallMono, colors.Muted)
	p.Text(values, "values", paint.SmallMono, colors.Muted)
	p.Text(gradient, "gradient", paint.SmallMono, colors.Muted)
	t.scroll.Fit(float64(len(t.list)*rowHeight), box)
	for i := t.firstRow(); i < len(t.list) && box.H >= rowHeight; i++ {
		parameter := t.list[i]
		name, norm, values, gradient = columns(box.CutTop(rowHeight))
		name.CutRight(8)
		if shape := parameter.Shape.String(); name.W > roomForShapes {
			p.TextRight(name.CutRight(paint.SmallMono.Width(shape)+6), shape, paint.SmallMono, colors.Muted)
		}
		p.Text(name, paint.Mono.Tail(parameter.ID, name.W), paint.Mono, colors.Text)
		if parameter.Gradient.NotFinite > 0 {
			p.Text(norm, number(parameter.GradientNorm), paint.Mono, colors.Problem)
		} else if !math.IsNaN(parameter.GradientNorm) {
			p.Text(norm, number(parameter.GradientNorm), paint.Mono, colors.Text)
		}
		drawHistogram(p, values, parameter.Value, colors.Accent)
		drawHistogram(p, gradient, parameter.Gradient, colors.Gradient)
	}
	t.scroll.Draw(p)
}

func drawHistogram(p *paint.Painter, box paint.Box, h trainrun.Histogram, ink color.NRGBA) {
	if h.NotFinite > 0 {
		p.Text(box, fmt.Sprint(h.NotFinite, " not finite"), paint.SmallMono, colors.Problem)
		return
	}
	tallest := slices.Max(h.Bins[:])
	if tallest == 0 {
		return
	}
	const labelWidth = 50
	width := max(float32(math.Floor(float64(box.W-labelWidth)/float64(len(h.Bins)))), 1)
	label := box
	label.CutLeft(width*float32(len(h.Bins)) + 3)
	p.Text(label, "±"+figures(h.Limit, 2), paint.Caption, colors.Muted)
	box = box.Inset(0, 4)
	p.Fill(paint.Box{X: box.X, Y: box.Y + box.H, W: width * float32(len(h.Bins)), H: 1}, 0, colors.Border)
	for i, count := range h.Bins {
		if height := max(box.H*float32(count)/float32(tallest), 1); count > 0 {
			p.Fill(paint.Box{X: box.X + float32(i)*width, Y: box.Y + box.H - height, W: width, H: height}, 0, ink)
		}
	}
}
