package ui

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

// widestLabel keeps a long text from forcing its panel wider.
const widestLabel = 160

// Label is text with no padding of its own. It keeps to one line, elided to
// the room it is given, unless it is Wrapped.
type Label struct {
	widget.BaseWidget
	text    string
	font    paint.Font
	ink     *color.NRGBA
	wrapped bool
}

// NewLabel returns ordinary text.
func NewLabel(text string) *Label { return newLabel(text, paint.Body, &colors.Text) }

// NewMuted returns text of secondary importance.
func NewMuted(text string) *Label { return newLabel(text, paint.Small, &colors.Muted) }

// NewHeading returns a title.
func NewHeading(text string) *Label { return newLabel(text, paint.Heading, &colors.Text) }

// NewTitle returns the title of a whole page.
func NewTitle(text string) *Label {
	return newLabel(text, paint.Font{Size: 24, Style: paint.Heading.Style}, &colors.Text)
}

// NewMono returns fixed-width text.
func NewMono(text string) *Label { return newLabel(text, paint.Mono, &colors.Text) }

func newLabel(text string, font paint.Font, ink *color.NRGBA) *Label {
	l := &Label{text: text, font: font, ink: ink}
	l.ExtendBaseWidget(l)
	return l
}

// Wrapped makes l take as many lines as its text needs, and returns it.
func (l *Label) Wrapped() *Label {
	l.wrapped = true
	return l
}

// Text returns the whole text.
func (l *Label) Text() string { return l.text }

// SetText changes the text.
func (l *Label) SetText(text string) {
	l.text = text
	l.Refresh()
}

// SetColor gives the text one of the fields of Colors.
func (l *Label) SetColor(ink *color.NRGBA) {
	l.ink = ink
	l.Refresh()
}

// CreateRenderer implements fyne.Widget.
func (l *Label) CreateRenderer() fyne.WidgetRenderer { return paint.NewRenderer(l, l.draw, l.minSize) }

func (l *Label) minSize() fyne.Size {
	if l.wrapped {
		return fyne.NewSize(4*Margin, float32(len(l.font.Wrap(l.text, l.Size().Width)))*l.font.LineHeight())
	}
	return fyne.NewSize(min(l.font.Width(l.text), widestLabel), l.font.LineHeight())
}

func (l *Label) draw(p *paint.Painter, box paint.Box) {
	if !l.wrapped {
		p.Text(box, l.text, l.font, *l.ink)
		return
	}
	for _, line := range l.font.Wrap(l.text, box.W) {
		p.Text(box.CutTop(l.font.LineHeight()), line, l.font, *l.ink)
	}
}

type caption struct {
	hoverWidget
	text string
}

// NewCaption returns muted text for a form, with a tooltip.
func NewCaption(text, tip string) fyne.CanvasObject {
	c := &caption{text: text}
	c.extend(c, nil)
	c.onHover = tipBelow(c, tip)
	return c
}

func (c *caption) CreateRenderer() fyne.WidgetRenderer {
	draw := func(p *paint.Painter, box paint.Box) { p.Text(box, c.text, paint.Small, colors.Muted) }
	return paint.NewRenderer(c, draw, fixedSize(paint.Small.Width(c.text), paint.Small.LineHeight()))
}
