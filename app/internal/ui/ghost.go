package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

// ghost is the chip that follows the pointer while an item is dragged. Being
// an overlay, it also keeps the drop's MouseUp from whatever lies below.
type ghost struct {
	widget.BaseWidget
	canvas fyne.Canvas
	item   Item
	at     fyne.Position
}

func showGhost(c fyne.Canvas, item Item) *ghost {
	g := &ghost{canvas: c, item: item}
	g.ExtendBaseWidget(g)
	addOverlay(c, g)
	return g
}

func (g *ghost) follow(at fyne.Position) {
	g.at = at
	g.Refresh()
}

func (g *ghost) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(g, func(p *paint.Painter, _ paint.Box) {
		chip := paint.Box{X: g.at.X + 10, Y: g.at.Y + 6, W: paint.Body.Width(g.item.Name) + 38, H: controlHeight}
		p.Frame(chip, controlRadius, colors.Card, colors.Accent)
		drawItem(p, g.item, chip.Inset(10, 0))
	}, fixedSize(0, 0))
}
