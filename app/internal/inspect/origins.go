package inspect

import (
	"slices"
	"strings"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/tensor"
)

const originHeight, originsHeading = 20, 46

// Origins is where an element comes from.
type Origins struct {
	// Summary says what made the element, or why it has no Sources.
	Summary string
	Sources []Source
	// Back, unless it is nil, returns to the element that led here.
	Back func()
}

// Source is the elements that one input gives.
type Source struct {
	Name    string
	Data    *tensor.Tensor
	Offsets []int
	// Follow goes to the one at an offset.
	Follow func(offset int)
}

// ShowOrigins answers Trace for the element at index. It does nothing if another has been selected since.
func (p *Panel) ShowOrigins(index []int, found Origins) {
	if p.origins.open && p.chosen >= 0 && slices.Equal(index, p.chosenIndex()) {
		p.origins.show(found)
		p.table.revealing = true
		p.refreshDisplay()
	}
}

// origins lists the input elements behind the one selected.
type origins struct {
	Origins
	open       bool
	count      int
	list       ui.DrawnList
	hide, back *ui.Button
}

func newOrigins(changed func()) *origins {
	o := &origins{}
	o.list = ui.NewDrawnList(originHeight, o.drawRow, func(row int) {
		source, offset := o.at(row)
		source.Follow(offset)
	})
	o.back = ui.NewLink("‹ Back", func() { o.Back() })
	o.hide = ui.NewLink("Hide", func() {
		o.open = false
		changed()
	})
	return o
}

func (o *origins) show(found Origins) {
	o.Origins, o.count = found, 0
	for _, source := range found.Sources {
		o.count += len(source.Offsets)
	}
	o.list.Restart(o.count, "")
}

func (o *origins) at(row int) (source Source, offset int) {
	for _, source = range o.Sources {
		if row < len(source.Offsets) {
			break
		}
		row -= len(source.Offsets)
	}
	return source, source.Offsets[row]
}

func (o *origins) height() float32 {
	return originsHeading + originHeight*float32(min(max(o.count, 2), 12))
}

func (o *origins) draw(p *paint.Painter, box paint.Box) {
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

func (o *origins) drawRow(p *paint.Painter, row int, line paint.Box) {
	source, offset := o.at(row)
	ink := colors.Text
	if value := source.Data.Float(offset); !isFinite(value) {
		ink = colors.Heat(value, 0)
	}
	text := source.Data.Text(offset)
	p.TextRight(line.CutRight(monoWidth(max(len(text), 12))), text, paint.SmallMono, ink)
	index := ""
	if len(source.Data.Shape()) > 0 {
		index = " [" + joinInts(source.Data.Shape().Index(offset), ", ") + "]"
	}
	name := line
	name.CutRight(paint.SmallMono.Width(index))
	line.CutLeft(p.Text(name, source.Name, paint.Small, colors.Accent))
	p.Text(line, index, paint.SmallMono, colors.Muted)
}
