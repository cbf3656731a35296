package profileview

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/profiler"
)

// narrowest is the least width of a bar, and shortest the least time in view, in nanoseconds.
const narrowest, shortest = 2, 500

// timeline shows the steps of one run over the memory that was live. The wheel zooms, and a drag pans.
type timeline struct {
	widget.BaseWidget
	report   *profiler.Report
	pick     func([]*ops.Node)
	selected map[*ops.Node]bool
	// from and length are the time in view, and whole that of the run, in nanoseconds.
	from, length, whole float64
	// least is the memory that stays live throughout, such as weights.
	least   int64
	hovered int
}

func newTimeline(pick func([]*ops.Node)) *timeline {
	t := &timeline{pick: pick, hovered: -1}
	t.ExtendBaseWidget(t)
	return t
}

func end(e profiler.Event) float64 { return float64(e.Start + e.Took) }

func (t *timeline) show(report *profiler.Report) {
	t.report, t.whole, t.hovered, t.least = report, shortest, -1, report.Peak.Live
	for _, e := range report.Timeline {
		t.least = min(t.least, e.Live)
	}
	if events := report.Timeline; len(events) > 0 {
		t.whole = max(end(events[len(events)-1]), shortest)
	}
	t.look(0, t.whole)
}

func (t *timeline) look(from, length float64) {
	t.from, t.length = min(max(from, 0), t.whole-length), length
	t.Refresh()
}

func (t *timeline) width() float64 { return float64(max(t.Size().Width, 1)) }

func (t *timeline) timeAt(x float32) float64 { return t.from + t.length*float64(x)/t.width() }

func (t *timeline) x(at float64) float32 {
	return float32(min(max((at-t.from)/t.length, 0), 1) * t.width())
}

// after returns the first event that ends after a time, or one past the last.
func (t *timeline) after(at float64) int {
	return sort.Search(len(t.report.Timeline), func(i int) bool { return end(t.report.Timeline[i]) > at })
}

func (t *timeline) hover(x float32) {
	index := t.after(t.timeAt(x))
	if x < 0 || index == len(t.report.Timeline) {
		index = -1
	}
	if index != t.hovered {
		t.hovered = index
		t.Refresh()
	}
}

func (t *timeline) MouseIn(event *desktop.MouseEvent)    { t.hover(event.Position.X) }
func (t *timeline) MouseMoved(event *desktop.MouseEvent) { t.hover(event.Position.X) }
func (t *timeline) MouseOut()                            { t.hover(-1) }
func (t *timeline) DragEnd()                             {}

func (t *timeline) Dragged(event *fyne.DragEvent) { t.look(t.timeAt(-event.Dragged.DX), t.length) }

func (t *timeline) Scrolled(event *fyne.ScrollEvent) {
	const doublingTurn = 40
	length := min(max(t.length*math.Exp2(-float64(event.Scrolled.DY)/doublingTurn), shortest), t.whole)
	t.look(t.timeAt(event.Position.X-event.Scrolled.DX)-length*float64(event.Position.X)/t.width(), length)
	t.hover(event.Position.X)
}

func (t *timeline) Tapped(event *fyne.PointEvent) {
	if t.hover(event.Position.X); t.hovered >= 0 {
		if nodes := t.report.Timeline[t.hovered].Nodes; nodes != nil {
			t.pick(nodes[:1])
		}
	}
}

// TappedSecondary shows the whole run again.
func (t *timeline) TappedSecondary(*fyne.PointEvent) { t.look(0, t.whole) }

func (t *timeline) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(t, t.draw, func() fyne.Size { return fyne.NewSize(200, 60) })
}

// bar is the events that share a place on screen, of which the longest stands for all.
type bar struct {
	left, right float32
	longest     int
	live        int64
	selected    bool
}

func (t *timeline) bars() (bars []bar) {
	events := t.report.Timeline
	for i := t.after(t.from); i < len(events) && float64(events[i].Start) < t.from+t.length; i++ {
		e := events[i]
		if last := len(bars) - 1; last < 0 || bars[last].right-bars[last].left >= narrowest {
			bars = append(bars, bar{left: t.x(float64(e.Start)), longest: i})
		}
		b := &bars[len(bars)-1]
		if b.right, b.live = t.x(end(e)), max(b.live, e.Live); e.Took > events[b.longest].Took {
			b.longest = i
		}
		b.selected = b.selected || len(t.selected) > 0 && slices.ContainsFunc(e.Nodes, func(n *ops.Node) bool { return t.selected[n] })
	}
	return bars
}

func (t *timeline) ink(e profiler.Event) color.NRGBA {
	if e.Nodes == nil {
		return colors.Muted
	}
	return colors.Family(e.Nodes[0].Call().Def.Family)
}

func (t *timeline) draw(p *paint.Painter, box paint.Box) {
	if t.report == nil || box.W < 1 {
		return
	}
	p.Text(box.CutBottom(17), t.readout(), paint.Small, colors.Muted)
	p.Fill(box, 0, colors.Canvas)
	t.drawAxis(p, box)
	box.CutTop(15)
	lane := box.CutTop(min(max(box.H/3, 18), 30))
	box.CutTop(4)
	memoryInk := theme.Mix(colors.Canvas, colors.Gradient, 0.45)
	for _, b := range t.bars() {
		e := t.report.Timeline[b.longest]
		height := box.H * (0.15 + 0.85*float32(b.live-t.least+1)/float32(t.report.Peak.Live-t.least+1))
		p.Fill(paint.Box{X: b.left, Y: box.Y + box.H - height, W: b.right - b.left, H: height}, 0, memoryInk)

		step, fill := paint.Box{X: b.left, Y: lane.Y, W: max(b.right-b.left-1, 1), H: lane.H}, theme.Mix(colors.Canvas, t.ink(e), 0.55)
		var outline color.NRGBA
		if b.selected {
			fill = theme.Mix(colors.Canvas, colors.Time, 0.75)
		}
		if b.longest == t.hovered {
			outline = colors.Text
		}
		if p.Frame(step, 0, fill, outline); step.W > 56 {
			p.Text(step.Inset(3, 0), shortened(e.Name, step.W-6), paint.Small, colors.Text)
		}
	}
	t.drawPeak(p, box)
}

func (t *timeline) drawPeak(p *paint.Painter, box paint.Box) {
	peak := t.report.Peak
	p.Fill(paint.Box{Y: box.Y, W: box.W, H: 1}, 0, theme.Mix(colors.Canvas, colors.Gradient, 0.6))
	if at := end(peak) - float64(peak.Took)/2; at >= t.from && at <= t.from+t.length {
		p.Fill(paint.Box{X: t.x(at), Y: box.Y}.Inset(-3, -3), 3, colors.Gradient)
	}
	caption := fmt.Sprintf("live memory, from %s to peak %s", humanize.Bytes(t.least), humanize.Bytes(peak.Live))
	p.TextRight(box.CutTop(min(box.H, 16)).Inset(4, 0), caption, paint.Caption, colors.Text)
}

// drawAxis marks round times about a hundred units apart.
func (t *timeline) drawAxis(p *paint.Painter, box paint.Box) {
	wanted := max(t.length*100/t.width(), 1)
	pitch := math.Pow10(int(math.Log10(wanted)))
	for _, factor := range []float64{2, 2.5, 2} {
		if pitch < wanted*0.8 {
			pitch *= factor
		}
	}
	unit, name := float64(time.Microsecond), "µs"
	if t.whole >= float64(2*time.Second) {
		unit, name = float64(time.Second), "s"
	} else if t.whole >= float64(2*time.Millisecond) {
		unit, name = float64(time.Millisecond), "ms"
	}
	for tick := math.Ceil(t.from / pitch); tick*pitch < t.from+t.length; tick++ {
		x, text := t.x(tick*pitch), strconv.FormatFloat(tick*pitch/unit, 'f', -1, 64)+" "+name
		if p.Fill(paint.Box{X: x, Y: box.Y, W: 1, H: box.H}, 0, colors.Grid); x+4+paint.Caption.Width(text) <= box.W {
			p.Text(paint.Box{X: x + 4, Y: box.Y, W: box.W, H: 15}, text, paint.Caption, colors.Muted)
		}
	}
}

func (t *timeline) readout() string {
	if t.hovered < 0 {
		return "Scroll to zoom, drag to pan, click a step for its node, right-click for the whole run"
	}
	e := t.report.Timeline[t.hovered]
	return strings.TrimSuffix(fmt.Sprintf("%s · %s live · %s · %s", humanize.Duration(e.Took), humanize.Bytes(e.Live), e.Name, e.Op), " · ")
}
