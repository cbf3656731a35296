// Package inspect shows a tensor: its statistics and histogram, and any slice
// of it as a table, a heat map or a plot.
//
// It never copies or changes the tensor. Large ones are scanned off the UI
// thread, so a tensor must not change while it is shown; results that arrive
// for a tensor no longer shown are dropped. The statistics cover the finite
// elements of the whole tensor, and indices are always those of the whole tensor.
package inspect

import (
	"context"
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/tensor"
)

var colors = paint.Colors

const (
	tableTab = iota
	heatMapTab
	plotTab
)

// Panel is the Value panel. It has its own margins, and belongs to the UI thread.
type Panel struct {
	widget.BaseWidget
	title, device, placeholder string
	value                      *tensor.Tensor
	view                       *view
	summary                    job[summary]
	sliceProblem               string

	slice   *ui.Entry
	tabs    *ui.Tabs
	table   *table
	heatMap *heatMap
	plot    *plot
	save    *ui.Button
}

// NewPanel returns a panel that shows placeholder. Its "Save as…" link calls
// save with the title and the whole tensor shown.
func NewPanel(placeholder string, save func(title string, value *tensor.Tensor)) *Panel {
	p := &Panel{placeholder: placeholder, tabs: ui.NewTabs("Table", "Heat map", "Plot")}
	p.ExtendBaseWidget(p)
	p.table, p.heatMap, p.plot = newTable(p.Refresh), newHeatMap(p.Refresh), newPlot(p.Refresh)
	p.slice = ui.NewEntry("", func(string) { p.applySlice() })
	p.slice.TextStyle.Monospace = true
	p.tabs.Gap = 16
	p.tabs.OnSelected = func(int) { p.refreshDisplay() }
	p.save = ui.NewLink("Save as…", func() { save(p.title, p.value) })
	return p
}

// Value returns the tensor shown, or nil.
func (p *Panel) Value() *tensor.Tensor { return p.value }

// SetValue shows value, which is not nil, and the name of the device that holds
// it. While the title stays the same, so do the slice and the scroll position.
func (p *Panel) SetValue(title string, value *tensor.Tensor, device string) {
	if title == p.title && value == p.value && device == p.device {
		return
	}
	if title != p.title {
		p.slice.SetText("")
		p.table.show(nil, nil)
		p.heatMap.show(nil)
		p.plot.show(nil)
	}
	p.title, p.value, p.device = title, value, device
	p.slice.SetPlaceHolder(wholeSliceText(len(value.Shape())))
	p.summary.clear()
	p.summary.start(value.Len(), func(ctx context.Context) *summary { return summarise(ctx, value) }, func() {
		p.table.show(p.table.view, p.summary.result)
		p.Refresh()
	})
	p.applySlice()
}

// Clear lets go of the tensor and shows placeholder in its place.
func (p *Panel) Clear(placeholder string) {
	p.placeholder, p.value, p.view = placeholder, nil, nil
	p.summary.clear()
	p.showView(nil)
}

// CreateRenderer implements fyne.Widget.
func (p *Panel) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(p, p.draw, func() fyne.Size { return fyne.NewSize(280, 300) })
}

// applySlice shows the whole tensor if the slice is wrong for it.
func (p *Panel) applySlice() {
	if p.value == nil {
		return
	}
	var err error
	p.sliceProblem = ""
	if p.view, err = parseSlice(p.value, p.slice.Text); err != nil {
		p.view, p.sliceProblem = wholeView(p.value), err.Error()
	}
	if p.view.len() == 0 {
		p.showView(nil)
		return
	}
	p.showView(p.view)
}

func (p *Panel) showView(v *view) {
	p.table.show(v, p.summary.result)
	p.heatMap.show(v)
	p.plot.show(v)
	p.refreshDisplay()
}

// refreshDisplay redraws only the display in sight, since drawing one starts its scan.
func (p *Panel) refreshDisplay() {
	p.Refresh()
	shown, _ := p.shown()
	shown.Refresh()
}

func (p *Panel) shown() (fyne.CanvasObject, *display) {
	switch p.tabs.Selected() {
	case heatMapTab:
		return p.heatMap, &p.heatMap.display
	case plotTab:
		return p.plot, &p.plot.display
	}
	return p.table, &p.table.display
}

func (p *Panel) draw(painter *paint.Painter, box paint.Box) {
	box = box.Inset(ui.Margin, 6)
	if p.value == nil {
		painter.Notice(box.CutTop(min(box.H, 240)).Inset(ui.Margin, 0), p.placeholder, colors.Muted)
		return
	}
	p.drawTitle(painter, &box)
	if p.value.Len() <= 1 {
		p.drawLoneValue(painter, box)
		return
	}
	drawFigures(painter, box.CutTop(figuresHeight), p.value, p.summary.result)
	// In a short panel the histogram gives way to the elements.
	if height := min(box.H-280, histogramHeight); height >= 24 {
		box.CutTop(10)
		drawHistogram(painter, box.CutTop(height), p.summary.result)
	}
	box.CutTop(14)
	p.drawControls(painter, &box)
	p.drawFooter(painter, box.CutBottom(28))

	switch shown, _ := p.shown(); {
	case p.view.len() == 0:
		painter.Notice(box.CutTop(80), "This slice has no elements", colors.Muted)
	case p.tabs.Selected() == tableTab:
		box.W += scrollGutter
		painter.Place(shown, box)
	default:
		box.CutTop(6)
		painter.Place(shown, box)
	}
}

// drawLoneValue stands in for the statistics and displays of a tensor with one element or none.
func (p *Panel) drawLoneValue(painter *paint.Painter, box paint.Box) {
	card := box.CutTop(72)
	painter.Frame(card, 5, colors.Canvas, colors.Border)
	if p.value.Len() == 0 {
		painter.Notice(card, "This tensor has no elements", colors.Muted)
	} else {
		ink, font := colors.Text, paint.Font{Size: 22, Style: paint.Mono.Style}
		if value := p.value.Float(0); !isFinite(value) {
			ink = colors.Heat(value, 0)
		}
		if font.Width(p.value.Text(0)) > card.W-ui.Margin {
			font.Size = 15
		}
		painter.TextCentre(card, p.value.Text(0), font, ink)
	}
	box.CutTop(6)
	row := box.CutTop(24)
	painter.Place(p.save, row.CutRight(p.save.MinSize().Width))
}

// drawTitle puts the description beside the title if both fit, and otherwise below it.
func (p *Panel) drawTitle(painter *paint.Painter, box *paint.Box) {
	about := fmt.Sprintf("%s%v · %s", p.value.DType().Short(), p.value.Shape(), human.Bytes(int64(len(p.value.Bytes()))))
	if p.device != "" {
		about += " · " + p.device
	}
	line := box.CutTop(28)
	line.CutLeft(painter.Text(line, p.title, paint.Heading, colors.Text) + 12)
	if paint.SmallMono.Width(about) <= line.W {
		painter.TextRight(line, about, paint.SmallMono, colors.Muted)
	} else {
		painter.Text(box.CutTop(16), about, paint.SmallMono, colors.Muted)
	}
	box.CutTop(6)
}

func (p *Panel) drawControls(painter *paint.Painter, box *paint.Box) {
	row := box.CutTop(30)
	painter.Place(p.tabs, row.CutRight(p.tabs.MinSize().Width))
	row.CutRight(16)
	painter.Place(p.slice, row.Inset(0, 1))
	box.CutTop(6)
	for _, line := range paint.Small.Wrap(p.sliceProblem, box.W) {
		painter.Text(box.CutTop(paint.Small.LineHeight()), line, paint.Small, colors.Problem)
	}
}

// drawFooter shrinks a long readout, and during a hover lets it take the link's
// place, since it must be read whole.
func (p *Panel) drawFooter(painter *paint.Painter, row paint.Box) {
	row.CutTop(4)
	_, shown := p.shown()
	readout, width := shown.readout(), p.save.MinSize().Width
	if paint.SmallMono.Width(readout)+width < row.W || shown.hovered < 0 {
		painter.Place(p.save, row.CutRight(width))
	}
	font := paint.SmallMono
	for font.Size > 8 && font.Width(readout) > row.W {
		font.Size--
	}
	painter.Text(row, readout, font, colors.Text)
}
