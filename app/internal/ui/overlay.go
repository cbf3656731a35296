package ui

import (
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

func addOverlay(c fyne.Canvas, overlay fyne.CanvasObject) {
	HideTip(c)
	origin, size := c.InteractiveArea()
	overlay.Resize(size.Add(origin).Max(c.Size()))
	c.Overlays().Add(overlay)
}

// removeOverlay removes only the one overlay. Fyne's Remove also drops all
// above it, such as the next dialog that a dialog's OK has just opened.
func removeOverlay(c fyne.Canvas, overlay fyne.CanvasObject) {
	stack := c.Overlays()
	index := slices.Index(stack.List(), overlay)
	if index < 0 {
		return
	}
	above, focused := slices.Clone(stack.List()[index+1:]), c.Focused()
	stack.Remove(overlay)
	for _, other := range above {
		stack.Add(other)
	}
	if len(above) > 0 && focused != nil {
		c.Focus(focused)
	}
}

// drawCard paints the background of something that floats over the window.
func drawCard(p *paint.Painter, card paint.Box) {
	const radius = 8
	for spread := float32(2); spread <= 8; spread += 3 {
		under := card.Inset(-spread, -spread)
		under.Y += 2
		p.Fill(under, radius+spread, shadow(0x40))
	}
	p.Frame(card, radius, colors.Panel, colors.Border)
}
