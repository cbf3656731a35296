// Package profileview shows a profile: a table that sorts, and a timeline with live memory.
//
// It knows nodes only as the report does, and belongs to the UI thread.
package profileview

import (
	"io"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/profiletable"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/profiler"
)

var colors = paint.Colors

// tables are the views that come before the timeline.
var tables = []profiletable.View{profiletable.ByNode, profiletable.ByOp, profiletable.ByGroup}

// Actions is what the page asks of its owner.
type Actions struct {
	// Profile measures the plan that Optimized names.
	Profile func()
	// Pick receives the nodes of a row or step that was clicked.
	Pick func(nodes []*ops.Node)
	// Heat is called when the user turns the overlay on or off.
	Heat   func()
	Export func(what, suffix string, write func(io.Writer) error)
}

// Page is the Profile page. It has its own margins.
type Page struct {
	widget.BaseWidget
	report *profiler.Report
	notice string

	view, plan, heat *ui.Segments
	start            *ui.Button
	exports          []*ui.Button
	table            *table
	timeline         *timeline
	selected         map[*ops.Node]bool
}

// NewPage returns a page that offers to profile.
func NewPage(actions Actions) *Page {
	p := &Page{table: newTable(actions.Pick), timeline: newTimeline(actions.Pick),
		start: ui.NewOutlinedButton("Profile now", actions.Profile)}
	p.ExtendBaseWidget(p)
	p.view = ui.NewSegments(func(int) { p.fill() }, "Nodes", "Ops", "Groups", "Timeline")
	p.plan = ui.NewSegments(func(int) { actions.Profile() }, "Plain", "Optimised")
	p.heat = ui.NewSwitch("Heat", func(bool) { actions.Heat() })
	p.exports = []*ui.Button{
		ui.NewLink("Trace", func() { actions.Export("trace", "-trace.json", p.report.WriteTrace) }).
			WithTip("Save the timeline as a Chrome trace, for Perfetto"),
		ui.NewLink("pprof", func() { actions.Export("profile", ".pb.gz", p.report.WritePprof) }).
			WithTip("Save the times for go tool pprof"),
		ui.NewLink("CSV", func() {
			report, rows := p.report, p.table.all
			actions.Export("table", "-profile.csv", func(w io.Writer) error { return report.WriteCSV(w, rows) })
		}).WithTip("Save this table as CSV"),
	}
	return p
}

// Optimized reports which plan the user has chosen.
func (p *Page) Optimized() bool { return p.plan.Selected() == 1 }

// SetOptimized shows which plan the report is of.
func (p *Page) SetOptimized(optimized bool) {
	if optimized {
		p.plan.Select(1)
	} else {
		p.plan.Select(0)
	}
}

// Heat returns the switch for the canvas's overlay.
func (p *Page) Heat() *ui.Segments { return p.heat }

// SetReport replaces the report.
func (p *Page) SetReport(report *profiler.Report) {
	p.report, p.selected, p.timeline.selected = report, nil, nil
	p.timeline.show(report)
	p.fill()
}

// SetNotice shows a few words in place of the totals, or with none the totals again.
func (p *Page) SetNotice(notice string) {
	if notice != p.notice {
		p.notice = notice
		p.Refresh()
	}
}

// Highlight marks the row and the steps that stand for some nodes.
func (p *Page) Highlight(nodes map[*ops.Node]bool) {
	p.selected, p.timeline.selected = nodes, nodes
	p.table.highlight(nodes)
	p.timeline.Refresh()
}

func (p *Page) fill() {
	if index := p.view.Selected(); p.report != nil {
		p.table.show(p.report, tables[index%len(tables)])
		p.table.highlight(p.selected)
	}
	p.Refresh()
}

// CreateRenderer implements fyne.Widget.
func (p *Page) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(p, p.draw, func() fyne.Size { return fyne.NewSize(200, 80) })
}

func (p *Page) draw(painter *paint.Painter, box paint.Box) {
	if p.report == nil {
		p.drawOffer(painter, box)
		return
	}
	box.CutTop(3)
	p.drawBar(painter, box.CutTop(24).Inset(ui.Margin, 0))
	const roomForNotes, roomForBoth = 190, 250
	if box.H >= roomForNotes {
		notes := box.CutBottom(22).Inset(ui.Margin, 0)
		painter.Text(notes, profiletable.Summary(p.report)+"  ·  "+profiletable.Limits(p.report), paint.Small, colors.Muted)
	}
	if p.view.Selected() == len(tables) {
		painter.Place(p.timeline, box.Inset(ui.Margin, 3))
		return
	}
	if box.H >= roomForBoth {
		painter.Place(p.timeline, box.CutBottom(min(box.H*0.4, 150)).Inset(ui.Margin, 3))
	}
	painter.Place(p.table, box)
}

func (p *Page) drawOffer(painter *paint.Painter, box paint.Box) {
	box = box.Inset(ui.Margin, max(box.H-66, 0)/2)
	if p.notice != "" {
		painter.Notice(box, p.notice, colors.Muted)
		return
	}
	painter.TextCentre(box.CutTop(28), "See each node's time, and how near it comes to this machine's limits.", paint.Body, colors.Muted)
	size := p.start.MinSize()
	box.CutTop(4)
	painter.Place(p.start, box.CutTop(size.Height).Inset((box.W-size.Width)/2, 0))
}

// drawBar leaves out, in a narrow panel, the controls that matter least.
func (p *Page) drawBar(painter *paint.Painter, bar paint.Box) {
	for _, control := range []*ui.Segments{p.view, p.plan, p.heat} {
		if width := control.MinSize().Width; width <= bar.W {
			painter.Place(control, bar.CutLeft(width))
			bar.CutLeft(8)
		}
	}
	for _, link := range slices.Backward(p.exports) {
		if width := link.MinSize().Width; width <= bar.W {
			painter.Place(link, bar.CutRight(width))
			bar.CutRight(8)
		}
	}
	if p.notice != "" {
		painter.TextCentre(bar, p.notice, paint.Small, colors.Paused)
		return
	}
	totals := humanize.Duration(p.report.Total)
	if both := totals + " · peak " + humanize.Bytes(p.report.Peak.Live); paint.SmallMono.Width(both) <= bar.W {
		totals = both
	}
	painter.TextCentre(bar, totals, paint.SmallMono, colors.Text)
}
