package ui

import (
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

const (
	breadcrumbHeight = 34 // as tall as a button beside it, so that one comes and goes without moving what is below
	crumbGap         = 30
)

// Breadcrumb shows a path of clickable names. When they do not fit, the longest are elided.
type Breadcrumb struct {
	hoverWidget
	OnTapped func(index int)

	crumbs []string
}

// NewBreadcrumb returns an empty breadcrumb, which has its own margins.
func NewBreadcrumb(tapped func(index int)) *Breadcrumb {
	b := &Breadcrumb{OnTapped: tapped}
	b.extend(b, b.crumbAt)
	return b
}

// SetCrumbs replaces the names, outermost first.
func (b *Breadcrumb) SetCrumbs(crumbs ...string) {
	b.crumbs = slices.Clone(crumbs)
	b.Refresh()
}

// Tapped implements fyne.Tappable.
func (b *Breadcrumb) Tapped(event *fyne.PointEvent) {
	if index := b.crumbAt(event.Position); index >= 0 && b.OnTapped != nil {
		b.OnTapped(index)
	}
}

// CreateRenderer implements fyne.Widget.
func (b *Breadcrumb) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(b, b.draw, fixedSize(2*Margin, breadcrumbHeight))
}

func (b *Breadcrumb) boxes() []paint.Box {
	row := paint.Whole(b.Size()).Inset(Margin, 0)
	widths := make([]float32, len(b.crumbs))
	for i, crumb := range b.crumbs {
		widths[i] = paint.Body.Width(crumb)
	}
	widest := widthCap(widths, row.W-crumbGap*float32(len(widths)-1))
	boxes := make([]paint.Box, len(widths))
	for i, width := range widths {
		boxes[i] = row.CutLeft(min(width, widest))
		row.CutLeft(crumbGap)
	}
	return boxes
}

// widthCap returns the greatest cap on widths that lets them all fit in room.
func widthCap(widths []float32, room float32) float32 {
	left := room
	for i, width := range slices.Sorted(slices.Values(widths)) {
		if share := left / float32(len(widths)-i); width > share {
			return max(share, 0)
		}
		left -= width
	}
	return room
}

func (b *Breadcrumb) crumbAt(at fyne.Position) int {
	return slices.IndexFunc(b.boxes(), func(box paint.Box) bool { return box.Has(at) })
}

func (b *Breadcrumb) draw(p *paint.Painter, _ paint.Box) {
	for i, box := range b.boxes() {
		ink := colors.Muted
		if i == b.hovered {
			ink = colors.Text
		}
		p.Text(box, b.crumbs[i], paint.Body, ink)
		if i > 0 {
			p.TextCentre(paint.Box{X: box.X - crumbGap, W: crumbGap, H: box.H}, "›", paint.Body, colors.Muted)
		}
	}
}
