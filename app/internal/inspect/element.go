package inspect

import (
	"fmt"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/tensor"
)

// pointed follows the pointer and the clicks of the display on screen.
func (p *Panel) pointed() {
	if _, shown := p.shown(); shown.pinned != p.chosen {
		p.choose(shown.pinned)
	}
	p.Refresh()
}

// choose selects the element at a position, or with -1 none, in every display. An open list of inputs follows it.
func (p *Panel) choose(position int) {
	p.chosen, p.table.pinned, p.heatMap.pinned, p.images.pinned, p.plot.pinned = position, position, position, position, position
	if position < 0 {
		p.inputs.open = false
		return
	}
	p.editing = p.chosenIndex()
	p.cell.SetText(p.value.text(p.view.Offset(position)))
	if p.inputs.open {
		p.actions.Trace(p.editing)
	}
}

// elementsRead shows those that have arrived since the last drawing.
func (p *Panel) elementsRead() {
	if p.value != nil && p.chosen >= 0 && p.cell.Text() == pending {
		p.cell.SetText(p.value.text(p.view.Offset(p.chosen)))
	}
	p.refreshDisplay()
}

func (p *Panel) chosenIndex() []int { return p.value.Shape().Index(p.view.Offset(p.chosen)) }

// chosenFault returns the index of the element selected if that is not finite, and otherwise nil.
func (p *Panel) chosenFault() []int {
	if p.chosen < 0 || scan.IsFinite(p.value.float(p.view.Offset(p.chosen))) {
		return nil
	}
	return p.chosenIndex()
}

// reveal selects the element at a position and scrolls to it.
func (p *Panel) reveal(position int) {
	p.table.hovered = -1
	p.choose(position)
	p.table.revealing, p.images.revealing = true, true
	p.refreshDisplay()
}

// Follow selects the element at an offset of the whole tensor, and asks where that comes from.
func (p *Panel) Follow(offset int) {
	if p.value == nil || offset >= p.value.Len() {
		return
	}
	p.takeWhole()
	p.inputs.open = true
	p.reveal(offset)
}

func (p *Panel) takeWhole() {
	if p.slice.Text() != "" {
		p.slice.SetText("")
		p.applySlice()
	}
}

func (p *Panel) trace() {
	p.inputs.open = true
	p.inputs.show(Trace{Summary: "Looking…"})
	p.reveal(max(p.chosen, 0))
}

// nextFault goes to the next NaN or infinity in the slice, and round again. It drops a slice that has none.
func (p *Panel) nextFault() {
	v, from := p.view, p.chosen+1
	arrived := func() {
		switch found := p.search.result.Position; {
		case found >= 0:
			p.reveal(found)
		case v.Len() < v.value.Len():
			p.takeWhole()
			p.nextFault()
		}
	}
	p.search.clear()
	query := api.Query{Slice: v.Spans, FindFault: true, From: from}
	p.search.ask(v.value, v.Len(), query, func(answer api.Answer) *api.Element { return &answer.Fault }, arrived)
	if p.search.result != nil {
		arrived()
	}
}

func (p *Panel) copySlice() {
	const mostCopied = 1_000_000
	v := p.view
	if v.Len() > mostCopied {
		count := humanize.Count(v.Len(), "element")
		p.actions.Copy("", 0, fmt.Errorf("%s are too many to copy: take a slice of up to a million, or save the value", count))
		return
	}
	v.value.ask(api.Query{Slice: v.Spans, Runs: []api.Run{{Count: v.Len()}}}, func(answer api.Answer, err error) {
		var elements *tensor.Tensor
		if err == nil {
			elements, err = answer.Elements.Unpack()
		}
		var text strings.Builder
		for position := 0; err == nil && position < v.Len(); position++ {
			switch {
			case position == 0:
			case position%v.Cols == 0:
				text.WriteByte('\n')
			default:
				text.WriteByte('\t')
			}
			if cell := elements.Text(position); strings.ContainsAny(cell, "\t\r\n\"") {
				text.WriteString(`"` + strings.ReplaceAll(cell, `"`, `""`) + `"`) // as a spreadsheet reads it
			} else {
				text.WriteString(cell)
			}
		}
		p.actions.Copy(text.String(), v.Len(), err)
	})
}

// readout words the element at a position, with its partner.
func (p *Panel) readout(position int) string {
	if position < 0 {
		return ""
	}
	return strings.TrimSpace(p.view.describe(position) + "  " + p.partnerText(position))
}

func (p *Panel) partnerText(position int) string {
	switch {
	case p.facts.Partner == nil:
		return ""
	case p.facts.IsGradient:
		return "value " + p.facts.Partner.brief(p.view.Offset(position))
	}
	return "∇ " + p.facts.Partner.brief(p.view.Offset(position))
}
