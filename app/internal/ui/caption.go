package ui

import (
	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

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
