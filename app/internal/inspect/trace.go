package inspect

import (
	"slices"
	"strings"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/tensor"
)

const inputHeight, inputsHeading = 20, 46

// Trace is where an element comes from.
type Trace struct {
	// Summary says what made the element, or why it has no Sources.
	Summary string
	Sources []Source
	// Back, unless it is nil, returns to the element that led here.
	Back func()
}

// Source is the elements that one input gives.
type Source struct {
	api.Source
	Name string
	// Follow goes to the one at an offset.
	Follow func(offset int)

	elements *tensor.Tensor
	// order lists the places in Offsets as they are shown.
	order []int
}

// NewSource puts the elements that are not finite first, since those are what the user is after. It may be called off the UI thread.
func NewSource(from api.Source) (Source, error) {
	elements, err := from.Elements.Unpack()
	if err != nil {
		return Source{}, err
	}
	var faults, rest []int
	for i := range from.Offsets {
		if scan.IsFinite(elements.Float(i)) {
			rest = append(rest, i)
		} else {
			faults = append(faults, i)
		}
	}
	return Source{Source: from, elements: elements, order: append(faults, rest...)}, nil
}

// ShowTrace answers Trace for the element at index. It does nothing if another has been selected since.
func (p *Panel) ShowTrace(index []int, found Trace) {
	if p.inputs.open && p.chosen >= 0 && slices.Equal(index, p.chosenIndex()) {
		p.inputs.show(found)
		p.table.revealing = true
		p.refreshDisplay()
	}
}

// traceList lists the input elements behind the one selected.
type traceList struct {
	Trace
	open       bool
	count      int
	list       ui.DrawnList
	hide, back *ui.Button
}

func newTraceList(changed func()) *traceList {
	o := &traceList{}
	o.list = ui.NewDrawnList(inputHeight, o.drawRow, func(row int) {
		source, i := o.at(row)
		source.Follow(source.Offsets[i])
	})
	o.back = ui.NewLink("‹ Back", func() { o.Back() })
	o.hide = ui.NewLink("Hide", func() {
		o.open = false
		changed()
	})
	return o
}

func (o *traceList) show(found Trace) {
	o.Trace, o.count = found, 0
	for _, source := range found.Sources {
		o.count += len(source.Offsets)
	}
	o.list.Restart(o.count, "")
}

func (o *traceList) at(row int) (source Source, place int) {
	for _, source = range o.Sources {
		if row < len(source.Offsets) {
			break
		}
		row -= len(source.Offsets)
	}
	return source, source.order[row]
}

func (o *traceList) height() float32 {
	return inputsHeading + inputHeight*float32(min(max(o.count, 2), 12))
}

func (o *traceList) draw(p *paint.Painter, box paint.Box) {
	box.CutTop(3)
	p.Fill(box.CutTop(1), 0, colors.Border)
	row := box.CutTop(linkRow)
	if placeRight(p, &row, o.hide); o.Back != nil {
		placeRight(p, &row, o.back)
	}
	p.Text(row, "Comes from", paint.Strong, colors.Text)
	if o.count == 0 {
		p.Paragraph(box, o.Summary, 3, paint.Small, colors.Muted)
		return
	}
	counts := make([]string, len(o.Sources))
	for i, source := range o.Sources {
		counts[i] = humanize.Whole(len(source.Offsets))
	}
	noun := " elements"
	if o.count == 1 {
		noun = " element"
	}
	p.Text(box.CutTop(18), o.Summary+" of "+strings.Join(counts, " + ")+noun, paint.Small, colors.Muted)
	p.Place(o.list.Widget(), box.Inset(-ui.Margin, 0))
}

func (o *traceList) drawRow(p *paint.Painter, row int, line paint.Box) {
	source, i := o.at(row)
	ink := colors.Text
	if value := source.elements.Float(i); !scan.IsFinite(value) {
		ink = colors.Heat(value, 0)
	}
	text := api.ElementText(source.elements, i)
	p.TextRight(line.CutRight(monoWidth(min(max(len(text), 12), 26))), text, paint.SmallMono, ink)
	index := ""
	if len(source.Shape) > 0 {
		index = " [" + joinInts(source.Shape.Index(source.Offsets[i]), ", ") + "]"
	}
	name := line
	name.CutRight(paint.SmallMono.Width(index))
	line.CutLeft(p.Text(name, source.Name, paint.Small, colors.Accent))
	p.Text(line, index, paint.SmallMono, colors.Muted)
}
