// Package chart draws a run of training: its curves, its parameters and its progress. All of it belongs to the UI thread.
package chart

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/trainrun"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

var colors = paint.Colors

// Curves has a chart for each measure, on one axis of steps. The pointer reads them all out at its step.
type Curves struct {
	widget.BaseWidget
	// Empty is shown while there are no measures.
	Empty    string
	measures []trainrun.Measure
	last     int
	log      map[string]bool
	// pointed is the step under the pointer, or 0.
	pointed int
	// plots and switches are where each chart's lines and its switch of scale were drawn.
	plots, switches []paint.Box
}

// NewCurves returns them with nothing to show.
func NewCurves(empty string) *Curves {
	c := &Curves{Empty: empty, log: map[string]bool{}}
	c.ExtendBaseWidget(c)
	return c
}

// Set takes the measures up to a step.
func (c *Curves) Set(measures []trainrun.Measure, last int) {
	c.measures, c.last = measures, last
	c.Refresh()
}

// Tapped implements fyne.Tappable.
func (c *Curves) Tapped(event *fyne.PointEvent) {
	if i := slices.IndexFunc(c.switches, func(b paint.Box) bool { return b.Has(event.Position) }); i >= 0 && i < len(c.measures) {
		c.log[c.measures[i].Name] = !c.log[c.measures[i].Name]
		c.Refresh()
	}
}

// MouseIn implements desktop.Hoverable.
func (c *Curves) MouseIn(event *desktop.MouseEvent) { c.MouseMoved(event) }

// MouseMoved implements desktop.Hoverable.
func (c *Curves) MouseMoved(event *desktop.MouseEvent) {
	step := 0
	for _, plot := range c.plots {
		if plot.Has(event.Position) {
			step = 1 + int(math.Round(float64((event.Position.X-plot.X)/plot.W)*float64(c.last-1)))
		}
	}
	c.point(step)
}

// MouseOut implements desktop.Hoverable.
func (c *Curves) MouseOut() { c.point(0) }

func (c *Curves) point(step int) {
	if step != c.pointed {
		c.pointed = step
		c.Refresh()
	}
}

// CreateRenderer implements fyne.Widget.
func (c *Curves) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(c, c.draw, func() fyne.Size { return fyne.NewSize(160, 60) })
}

func (c *Curves) draw(p *paint.Painter, box paint.Box) {
	const narrowest, gap = 150, 8
	if c.plots, c.switches = nil, nil; len(c.measures) == 0 || c.last == 0 {
		p.Frame(box, 5, colors.Canvas, colors.Border)
		p.Notice(box.Inset(16, 0), c.Empty, colors.Muted)
		return
	}
	most := max(int(box.W/narrowest), 1)
	rows := (len(c.measures) + most - 1) / most
	columns := (len(c.measures) + rows - 1) / rows
	width, height := (box.W+gap)/float32(columns), (box.H+gap)/float32(rows)
	for i, m := range c.measures {
		c.drawChart(p, paint.Box{
			X: box.X + float32(i%columns)*width, Y: box.Y + float32(i/columns)*height, W: width - gap, H: height - gap,
		}, m)
	}
}

func (c *Curves) drawChart(p *paint.Painter, box paint.Box, m trainrun.Measure) {
	const lineHeight = 16
	p.Frame(box, 5, colors.Canvas, colors.Border)
	box = box.Inset(8, 4)
	head, s := box.CutTop(20), newScale(m, c.log[m.Name])
	var toggle paint.Box
	if !m.Share {
		toggle = head.CutRight(30)
		ink := colors.Muted
		if c.log[m.Name] {
			ink = colors.Accent
		}
		p.Frame(toggle.Inset(0, 2), 4, colors.Card, ink)
		p.TextCentre(toggle, "log", paint.Caption, ink)
	}
	p.Text(head, m.Name, paint.Strong, colors.Text)
	legend := box.CutTop(lineHeight)
	steps := c.drawReading(p, &legend, "train", m.Training, s, colors.Accent)
	c.drawReading(p, &legend, "valid", m.Validation, s, colors.Time)

	box.CutTop(8)
	foot := box.CutBottom(lineHeight)
	ticks := s.ticks(max(int(box.H/30), 2))
	var widest float32
	for _, tick := range ticks {
		widest = max(widest, paint.Caption.Width(s.label(tick)))
	}
	labels := box.CutLeft(widest + 5)
	c.plots, c.switches = append(c.plots, box), append(c.switches, toggle)
	if box.H < 8 || box.W < 8 {
		return
	}
	for _, tick := range ticks {
		y := s.y(tick, box)
		p.Fill(paint.Box{X: box.X, Y: y, W: box.W, H: 1}, 0, colors.Hover)
		p.TextRight(paint.Box{X: labels.X, Y: y - 6, W: widest, H: 12}, s.label(tick), paint.Caption, colors.Muted)
	}
	c.drawCurve(p, box, m.Training, s, colors.Accent)
	c.drawCurve(p, box, m.Validation, s, colors.Time)
	if foot.CutLeft(labels.W); c.pointed > 0 && steps != "" {
		p.Fill(paint.Box{X: c.x(float64(c.pointed), box), Y: box.Y, W: 1, H: box.H}, 0, colors.Muted)
		p.TextCentre(foot, steps, paint.Caption, colors.Text)
		return
	}
	p.Text(foot, "1", paint.Caption, colors.Muted)
	p.TextRight(foot, fmt.Sprint("step ", c.last), paint.Caption, colors.Muted)
}

// drawReading shows the curve's value under the pointer, or else its latest, and returns the words for that point's steps.
func (c *Curves) drawReading(p *paint.Painter, legend *paint.Box, name string, curve trainrun.Curve, s scale, ink color.NRGBA) string {
	if len(curve.Points) == 0 {
		return ""
	}
	point := curve.Points[len(curve.Points)-1]
	if i := slices.IndexFunc(curve.Points, func(p trainrun.Point) bool { return p.Last >= c.pointed }); c.pointed > 0 && i >= 0 {
		point = curve.Points[i]
	}
	text := number(point.Mean)
	if s.share {
		text = fmt.Sprintf("%.1f%%", 100*point.Mean)
	}
	if c.Size().Width/float32(len(c.measures)) > 190 {
		text = name + " " + text
	}
	legend.CutLeft(p.Text(*legend, text, paint.SmallMono, ink) + 10)
	if point.First == point.Last {
		return fmt.Sprint("step ", point.First)
	}
	return fmt.Sprintf("steps %d–%d", point.First, point.Last)
}

func (c *Curves) x(step float64, plot paint.Box) float32 {
	return plot.X + plot.W*float32((step-1)/float64(max(c.last-1, 1)))
}

// drawCurve joins the points' means, over a faint band of their ranges.
func (c *Curves) drawCurve(p *paint.Painter, plot paint.Box, curve trainrun.Curve, s scale, ink color.NRGBA) {
	const mostDots = 12
	faint := ink
	faint.A = 0x38
	var before fyne.Position
	for i, point := range curve.Points {
		at := fyne.NewPos(c.x(float64(point.First+point.Last)/2, plot), s.y(point.Mean, plot))
		if top, bottom := s.y(point.High, plot), s.y(point.Low, plot); bottom-top > 2 {
			left, right := c.x(float64(point.First), plot), c.x(float64(min(point.Last+1, c.last)), plot)
			p.Fill(paint.Box{X: left, Y: top, W: max(right-left, 1), H: bottom - top}, 0, faint)
		}
		if i > 0 {
			p.Line(before, at, 1.5, ink)
		}
		if before = at; len(curve.Points) <= mostDots {
			p.Fill(paint.Box{X: at.X, Y: at.Y}.Inset(-2.5, -2.5), 2.5, ink)
		}
	}
}

// scale is a chart's upright axis. On a log scale low and high are powers of ten, and what is not positive lies on the floor.
type scale struct {
	low, high  float64
	log, share bool
}

func newScale(m trainrun.Measure, log bool) scale {
	if m.Share {
		return scale{0, 1, false, true}
	}
	s := scale{low: math.Inf(1), high: math.Inf(-1), log: log}
	for _, p := range slices.Concat(m.Training.Points, m.Validation.Points) {
		for _, value := range []float64{p.Low, p.Mean, p.High} {
			if !log || value > 0 {
				s.low, s.high = min(s.low, s.along(value)), max(s.high, s.along(value))
			}
		}
	}
	switch {
	case s.low > s.high:
		s.low, s.high = 0, 1
	case s.high-s.low <= 1e-9*math.Abs(s.high):
		room := max(math.Abs(s.high)/10, 0.1)
		s.low, s.high = s.low-room, s.high+room
	case !log && s.low > 0 && s.low < s.high/3:
		s.low = 0
	}
	return s
}

func (s scale) along(value float64) float64 {
	if s.log {
		return math.Log10(max(value, math.SmallestNonzeroFloat64))
	}
	return value
}

func (s scale) y(value float64, plot paint.Box) float32 {
	// Halves keep the widest range finite.
	share := (s.along(value)/2 - s.low/2) / (s.high/2 - s.low/2)
	return plot.Y + plot.H*float32(1-min(max(share, 0), 1))
}

// ticks returns round values in the range, with at most that many gaps between them.
func (s scale) ticks(most int) (values []float64) {
	low, high, powers := s.low, s.high, s.log && s.high-s.low >= 1.5
	if s.log && !powers {
		low, high = math.Pow(10, low), math.Pow(10, high)
	}
	least := high/float64(most) - low/float64(most)
	unit := math.Pow(10, math.Floor(math.Log10(least)))
	step := 10 * unit
	for _, times := range []float64{5, 2, 1} {
		if times*unit >= least {
			step = times * unit
		}
	}
	if powers {
		step = max(step, 1)
	}
	for i := range most + 1 {
		switch value := (math.Ceil(low/step)+float64(i))*step + 0; {
		case !(value <= high):
		case powers:
			values = append(values, math.Pow(10, value))
		default:
			values = append(values, value)
		}
	}
	return values
}

func (s scale) label(value float64) string {
	if s.share {
		return fmt.Sprintf("%.0f%%", 100*value)
	}
	return figures(value, 5)
}

func number(x float64) string { return figures(x, 3) }

// figures writes x to that many figures, with no padding in its exponent or zeros at the end of its fraction.
func figures(x float64, count int) string {
	text := strconv.FormatFloat(x, 'g', count, 64)
	if size := math.Abs(x); size > 0 && size < 1e-3 {
		digits, power, _ := strings.Cut(strconv.FormatFloat(x, 'e', count-1, 64), "e")
		text = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".") + "e" + power
	}
	return shortExponent.Replace(text)
}

var shortExponent = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-")
