package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
)

// pointed follows the pointer and the clicks of the display in sight.
func (p *Panel) pointed() {
	if _, shown := p.shown(); shown.pinned != p.chosen {
		p.choose(shown.pinned)
	}
	p.Refresh()
}

// choose selects the element at a position, or with -1 none, in every display. An open list of origins follows it.
func (p *Panel) choose(position int) {
	p.chosen, p.table.pinned, p.heatMap.pinned, p.images.pinned, p.plot.pinned = position, position, position, position, position
	if position < 0 {
		p.origins.open = false
		return
	}
	p.editing = p.chosenIndex()
	p.cell.SetText(p.value.Text(p.view.element(position)))
	if p.origins.open {
		p.actions.Trace(p.editing)
	}
}

func (p *Panel) chosenIndex() []int { return p.value.Shape().Index(p.view.element(p.chosen)) }

// chosenFault returns the index of the element selected if that is not finite, and otherwise nil.
func (p *Panel) chosenFault() []int {
	if p.chosen < 0 || isFinite(p.value.Float(p.view.element(p.chosen))) {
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
	p.origins.open = true
	p.reveal(offset)
}

func (p *Panel) takeWhole() {
	if p.slice.Text() != "" {
		p.slice.SetText("")
		p.applySlice()
	}
}

func (p *Panel) trace() {
	p.origins.open = true
	p.origins.show(Origins{Summary: "Looking…"})
	p.reveal(max(p.chosen, 0))
}

// nextFault goes to the next NaN or infinity in the slice, and round again. It drops a slice that has none.
func (p *Panel) nextFault() {
	v, from := p.view, p.chosen+1
	arrived := func() {
		switch found := p.search.result.position; {
		case found >= 0:
			p.reveal(found)
		case v.len() < v.tensor.Len():
			p.takeWhole()
			p.nextFault()
		}
	}
	p.search.clear()
	if p.search.start(v.len(), func(ctx context.Context) *sample { return findFault(ctx, v, from) }, arrived); p.search.result != nil {
		arrived()
	}
}

// findFault returns the first element that is not finite from a position on, or else before it.
func findFault(ctx context.Context, v *view, from int) *sample {
	found := &sample{position: -1}
	visit := func(position int, value float64) {
		if !isFinite(value) && found.position < 0 {
			*found = sample{position, value}
		}
	}
	for _, part := range [][2]int{{from, v.len()}, {0, from}} {
		for start := part[0]; start < part[1] && found.position < 0 && ctx.Err() == nil; start += chunkSize {
			v.each(start, min(start+chunkSize, part[1]), visit)
		}
	}
	return found
}

func (p *Panel) copySlice() {
	const mostCopied = 1_000_000
	v := p.view
	if v.len() > mostCopied {
		p.actions.Copy("", 0, fmt.Errorf("%s are too many to copy: take a slice of up to a million, or save the value", humanize.Count(v.len(), "element")))
		return
	}
	var text strings.Builder
	for position := range v.len() {
		switch {
		case position == 0:
		case position%v.cols == 0:
			text.WriteByte('\n')
		default:
			text.WriteByte('\t')
		}
		text.WriteString(v.tensor.Text(v.element(position)))
	}
	p.actions.Copy(text.String(), v.len(), nil)
}

// readout words the element at a position, with its partner.
func (p *Panel) readout(position int) string {
	if position < 0 {
		return ""
	}
	return strings.Join(slices.DeleteFunc([]string{p.view.describe(position), p.partnerText(position)}, func(s string) bool { return s == "" }), "  ")
}

func (p *Panel) partnerText(position int) string {
	switch {
	case p.facts.Partner == nil:
		return ""
	case p.facts.IsGradient:
		return "value " + brief(p.facts.Partner.Float(p.view.element(position)))
	}
	return "∇ " + brief(p.facts.Partner.Float(p.view.element(position)))
}
