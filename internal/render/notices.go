package render

import "image/color"

// drawNotices draws what stays in place on the screen: the banner, the prompt and the legend.
func (f *frame) drawNotices() {
	f.drawStrip(f.scene.decor.Banner, false, f.colors.Paused)
	f.drawStrip(f.Prompt, true, f.colors.Accent)
	f.drawLegend(f.scene.decor.Legend)
}

func (f *frame) drawStrip(text string, atBottom bool, c color.NRGBA) {
	const margin = 10
	if text == "" {
		return
	}
	place, lines := layOutMessage(text, Point{}, f.screen().X-4*calloutPadX)
	corner := Point{(f.screen().X - place.Max.X) / 2, margin}
	if atBottom {
		corner.Y = f.screen().Y - margin - place.Max.Y
	}
	place = place.moved(corner)
	f.drawMessage(Rect{place.Min.Mul(f.scale), place.Max.Mul(f.scale)}, lines, f.scale, c)
}

func (f *frame) drawLegend(legend Legend) {
	const width, height, pad = 190, 62, 10
	if legend.Title == "" {
		return
	}
	corner := Point{minimapMargin, f.screen().Y - minimapMargin - height}
	at := func(x, y float64) Point { return corner.Add(Point{x, y}).Mul(f.scale) }
	panel, bar := snap(Rect{at(0, 0), at(width, height)}), snap(Rect{at(pad, 26), at(width-pad, 38)})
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
	low, high := share(noteStyle, legend.Low, noteStyle, legend.High, width-2*pad, 0.5)
	f.glyphs.draw(&f.surface, messageStyle.fit(legend.Title, width-2*pad), at(pad, 14), f.scale, f.colors.Text)
	f.glyphs.draw(&f.surface, low, at(pad, 49), f.scale, f.colors.Muted)
	f.glyphs.draw(&f.surface, high, at(width-pad-high.width, 49), f.scale, f.colors.Muted)
}
