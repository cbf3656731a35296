package inspect

import (
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
)

const linkRow = 24

func (p *Panel) draw(painter *paint.Painter, box paint.Box) {
	box = box.Inset(ui.Margin, 6)
	if p.value == nil {
		painter.Notice(box.CutTop(min(box.H, 240)).Inset(ui.Margin, 0), p.placeholder, colors.Muted)
		return
	}
	defer p.table.readMissing(p.value)
	p.drawTitle(painter, &box)
	p.drawReading(painter, &box)
	if p.value.Len() <= 1 {
		p.drawLoneValue(painter, box)
		return
	}
	if !p.value.isText() {
		drawFigures(painter, box.CutTop(figuresHeight), p.value, p.summary.result)
	} else if row := box.CutTop(18); p.summary.result != nil {
		painter.Text(row, api.Summary{Texts: p.summary.result.Texts}.String(), paint.Small, colors.Muted)
	}
	p.drawLimits(painter, &box)
	p.drawFaults(painter, &box)
	if p.inputs.open {
		p.inputs.draw(painter, box.CutBottom(min(p.inputs.height(), box.H*0.42)))
	}
	// In a short panel the histogram gives way to the elements.
	if height := min(box.H-330, histogramHeight); height >= 24 && !p.value.isText() {
		box.CutTop(8)
		drawHistogram(painter, box.CutTop(height), p.summary.result)
	}
	box.CutTop(10)
	p.drawControls(painter, &box)
	if !p.inputs.open {
		p.drawLinks(painter, box.CutBottom(linkRow))
	}
	p.drawElement(painter, box.CutBottom(32))

	switch shown, _ := p.shown(); {
	case p.view.Len() == 0 && p.tab() != passesTab:
		painter.Notice(box.CutTop(80), "This slice has no elements", colors.Muted)
	case p.tab() == tableTab || p.tab() == imagesTab:
		box.W += scrollGutter
		painter.Place(shown, box)
	default:
		box.CutTop(6)
		painter.Place(shown, box)
	}
}

// drawLoneValue stands in for the statistics and displays of a tensor with one element or none.
func (p *Panel) drawLoneValue(painter *paint.Painter, box paint.Box) {
	if len(p.titles) > 1 {
		painter.Place(p.tabs, box.CutTop(30))
		box.CutTop(8)
	}
	if p.tab() == passesTab {
		painter.Place(p.passes, box.CutTop(min(box.H-3*linkRow, tallestPlot+20)))
	} else {
		p.drawCard(painter, box.CutTop(72))
	}
	p.drawLimits(painter, &box)
	p.drawFaults(painter, &box)
	p.drawElement(painter, box.CutTop(34))
	if p.inputs.open {
		p.inputs.draw(painter, box.CutTop(min(p.inputs.height(), box.H)))
	} else {
		p.drawLinks(painter, box.CutTop(linkRow))
	}
}

func (p *Panel) drawCard(painter *paint.Painter, card paint.Box) {
	painter.Frame(card, 5, colors.Canvas, colors.Border)
	if p.value.Len() == 0 {
		painter.Notice(card, "This tensor has no elements", colors.Muted)
		return
	}
	ink, font := colors.Text, paint.Font{Size: 22, Style: paint.Mono.Style}
	if value := p.value.float(0); !scan.IsFinite(value) {
		ink = colors.Heat(value, 0)
	}
	if font.Width(p.value.shown(0)) > card.W-ui.Margin {
		font.Size = 15
	}
	if partner := p.partnerText(0); partner != "" {
		card.CutBottom(6)
		painter.TextCentre(card.CutBottom(18), partner, paint.Mono, colors.Gradient)
	}
	painter.TextCentre(card, p.value.shown(0), font, ink)
}

// drawTitle puts the description beside the title if both fit, and otherwise below it.
func (p *Panel) drawTitle(painter *paint.Painter, box *paint.Box) {
	dtype := p.value.DType()
	about := dtype.Short() + p.value.Shape().String()
	if p.facts.Dequantized {
		about = p.value.Shape().String() + " as numbers"
	} else if !p.value.isText() {
		about += " · " + humanize.Bytes(int64(p.value.Len()*dtype.Size()))
	}
	if p.device != "" {
		about += " · " + p.device
	}
	line := box.CutTop(28)
	painter.Place(p.pin, line.CutRight(p.pin.MinSize().Width))
	line.CutRight(8)
	line.CutLeft(painter.Text(line, p.title, paint.Heading, colors.Text) + 12)
	if paint.SmallMono.Width(about) <= line.W {
		painter.TextRight(line, about, paint.SmallMono, colors.Muted)
	} else {
		painter.Text(box.CutTop(16), about, paint.SmallMono, colors.Muted)
	}
	box.CutTop(6)
}

func (p *Panel) drawFaults(painter *paint.Painter, box *paint.Box) {
	s := p.summary.result
	var fault string
	switch {
	case p.isZeroed():
		fault = api.Zero
	case s == nil || s.NaNs+s.Infs == 0:
		return
	case s.NaNs == 0:
		fault = "Inf"
	default:
		fault = "NaN"
	}
	if text := "Where did this " + fault + " start?"; text != p.cause.Text() {
		p.cause.SetText(text)
		p.next.SetText("Next " + fault + " ›")
	}
	row := box.CutTop(linkRow)
	placeLeft(painter, &row, p.cause)
	if p.value.Len() > 1 && fault != api.Zero {
		placeRight(painter, &row, p.next)
	}
}

// drawControls gives the slice a line of its own if the tabs leave it too little.
func (p *Panel) drawControls(painter *paint.Painter, box *paint.Box) {
	const narrowestSlice, gap = 96, 14
	row, width := box.CutTop(30), p.tabs.MinSize().Width
	if row.W-width-gap >= narrowestSlice {
		painter.Place(p.tabs, row.CutRight(width))
		row.CutRight(gap)
	} else {
		painter.Place(p.tabs, box.CutTop(30))
	}
	painter.Place(p.slice, row.Inset(0, 1))
	box.CutTop(4)
	for _, line := range paint.Small.Wrap(p.sliceProblem, box.W) {
		painter.Text(box.CutTop(paint.Small.LineHeight()), line, paint.Small, colors.Problem)
	}
}

// drawElement shows the element pointed at, or a field for the one selected. The links give way to a long readout.
func (p *Panel) drawElement(painter *paint.Painter, row paint.Box) {
	const narrowestField = 90
	row.CutTop(4)
	_, shown := p.shown()
	text, needed := p.readout(shown.pointed()), float32(0)
	// An edit that has begun must not vanish as the pointer crosses other cells.
	editing := p.facts.Editable && p.chosen >= 0 && (shown.pointed() == p.chosen || p.cell.Editing())
	switch {
	case p.tab() == passesTab:
		text, editing = p.passes.readout(), false
	case editing && p.value.Len() == 1:
		text, needed = "set to ", narrowestField
	case editing:
		text, needed = p.view.indexLabel(p.chosen)+" = ", narrowestField
	case p.value.Len() == 1:
		text = ""
	}
	links := row
	links.CutLeft(paint.SmallMono.Width(text) + needed)
	if p.facts.Editable {
		placeRight(painter, &links, p.replace)
	}
	placeRight(painter, &links, p.copy)
	font := paint.SmallMono
	for font.Size > 8 && font.Width(text) > row.W {
		font.Size--
	}
	if row.CutLeft(painter.Text(row, text, font, colors.Text)); editing {
		row.W = links.X + links.W - row.X
		painter.Place(p.cell, row)
	}
}

func (p *Panel) drawLinks(painter *paint.Painter, row paint.Box) {
	placeRight(painter, &row, p.save)
	if p.facts.HasInputs && p.view.Len() > 0 {
		row.W += 10
		painter.Place(p.from, row.CutLeft(min(p.from.MinSize().Width, row.W)))
	}
}

func placeLeft(painter *paint.Painter, row *paint.Box, link *ui.Button) {
	painter.Place(link, row.CutLeft(min(link.MinSize().Width, row.W)))
}

// placeRight leaves out a link that does not fit.
func placeRight(painter *paint.Painter, row *paint.Box, link *ui.Button) {
	if width := link.MinSize().Width; width <= row.W {
		painter.Place(link, row.CutRight(width))
		row.CutRight(10)
	}
}
