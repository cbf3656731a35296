package render

import "image/color"

// drawNotices draws what stays in place on the screen: the banner, the prompt and the legend.
// The banner gives way to a node that it covers, while the pointer is on that.
func (f *frame) drawNotices() {
	if hovered, hovering := f.scene.Index(f.Hover.Node); !hovering || !f.scene.underBanner(f.boxes[hovered], f.view, f.screen()) {
		f.drawStrip(f.scene.decor.Banner, false, f.colors.Paused)
	}
	f.drawStrip(f.Prompt, true, f.colors.Accent)
	f.drawLegend(f.scene.decor.Legend)
}

func layOutStrip(text string, atBottom bool, screen Point) (Rect, []label) {
	const margin = 10
	place, lines := layOutMessage(text, Point{}, screen.X-4*calloutPadX)
	corner := Point{(screen.X - place.Max.X) / 2, margin}
	if atBottom {
		corner.Y = screen.Y - margin - place.Max.Y
	}
	return place.moved(corner), lines
}

// underBanner reports whether the banner would hide any of a world rectangle.
func (s *Scene) underBanner(box Rect, view Viewport, screen Point) bool {
	if s.decor.Banner == "" {
		return false
	}
	place, _ := layOutStrip(s.decor.Banner, false, screen)
	return box.overlaps(Rect{view.ToWorld(place.Min), view.ToWorld(place.Max)})
}

func (f *frame) drawStrip(text string, atBottom bool, c color.NRGBA) {
	if text != "" {
		place, lines := layOutStrip(text, atBottom, f.screen())
		f.drawMessage(Rect{place.Min.Mul(f.scale), place.Max.Mul(f.scale)}, lines, f.scale, c)
	}
}

// drawLegend draws one line, low enough to lie in the margin of a framed graph.
func (f *frame) drawLegend(legend Legend) {
	const height, pad, barWidth, widestText = 24, 8, 64, 120
	if legend.Title == "" {
		return
	}
	corner := Point{minimapMargin, f.screen().Y - minimapMargin - height}
	at := func(x, y float64) Point { return corner.Add(Point{x, y}).Mul(f.scale) }
	title, low, high := messageStyle.fit(legend.Title, widestText), noteStyle.fit(legend.Low, widestText),
		noteStyle.fit(legend.High, widestText)
	barLeft := title.width + low.width + 3.5*pad
	highLeft := barLeft + barWidth + pad/2
	panel, bar := snap(Rect{at(0, 0), at(highLeft+high.width+pad, height)}), snap(Rect{at(barLeft, 7), at(barLeft+barWidth, height-7)})
	f.roundRect(panel, 5*f.scale, f.colors.Panel)
	f.outline(panel, 5*f.scale, max(round(f.scale), 1), 0, f.colors.Border)
	for x := range bar.Dx() {
		heat := float64(x) / float64(bar.Dx())
		c := f.heated(heat)
		if f.detail == blocks {
			c = f.heatedBlock(heat)
		}
		f.fill(bar.Min.X+x, bar.Min.Y, bar.Min.X+x+1, bar.Max.Y, inkOf(c))
	}
	f.glyphs.draw(&f.surface, title, at(pad, height/2), f.scale, f.colors.Text)
	f.glyphs.draw(&f.surface, low, at(barLeft-low.width-pad/2, height/2), f.scale, f.colors.Muted)
	f.glyphs.draw(&f.surface, high, at(highLeft, height/2), f.scale, f.colors.Muted)
}
