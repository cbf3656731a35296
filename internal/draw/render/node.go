package render

import (
	"image"
	"image/color"

	"github.com/gradwire/gradwire/internal/draw/theme"
)

// markReach is how far a node's ports, tags and glow stray from its box.
const markReach = 32

// tint returns a colour as it appears on n, which is dimmer if n is blocked or off the lit path.
func (f *frame) tint(n *Node, c color.NRGBA) color.NRGBA {
	if n.dimmed {
		return theme.Mix(c, f.colors.Canvas, 0.68)
	}
	if n.State == Blocked {
		return theme.Mix(c, f.colors.Canvas, 0.5)
	}
	return c
}

// quiet is tint for minor text, which must stand out more on a hot card.
func (f *frame) quiet(n *Node, c color.NRGBA) color.NRGBA {
	return f.tint(n, theme.Mix(c, f.colors.Text, 0.7*heatShare(n.Heat)))
}

func (f *frame) accent(n *Node) color.NRGBA {
	switch {
	case n.Stale:
		return f.tint(n, f.colors.Paused) // shows at zooms where the tag does not
	case n.IsGradient:
		return f.tint(n, f.colors.Gradient)
	}
	return f.tint(n, f.colors.Family(n.Family))
}

// alert returns the colour that calls attention to n, if anything does.
func (f *frame) alert(n *Node) (color.NRGBA, bool) {
	switch {
	case n.Paused:
		return f.colors.Paused, true
	case n.State == Problem:
		return f.colors.Problem, true
	case n.HasNaN:
		return f.colors.NaN, true
	case n.HasInf:
		return f.colors.Inf, true
	}
	return color.NRGBA{}, false
}

func (f *frame) drawNode(n *Node, box Rect, selected bool) {
	card := f.toPixels(box)
	if f.detail == blocks {
		f.drawBlock(n, card, selected)
		return
	}
	f.drawCard(n, card, selected)
	// Contents hang from the snapped card, so they do not shift within it as it moves.
	inside := box.moved(Point{float64(card.Min.X), float64(card.Min.Y)}.Sub(f.toPixel(box.Min)).Mul(1 / f.pixels))
	if f.detail == titles {
		f.drawLargeTitle(n, inside)
	} else {
		f.drawFooter(n, inside, f.drawHeader(n, inside))
		f.drawPortLabels(n, inside)
		f.drawTags(n, inside)
	}
	f.drawPorts(n, box)
	f.drawBadges(n, box)
}

// drawBlock draws a node that is too small to read.
func (f *frame) drawBlock(n *Node, card image.Rectangle, selected bool) {
	c, alert := f.alert(n)
	switch {
	case alert:
		// One node in trouble must still show among thousands.
		card = card.Inset(-round(f.scale))
	case n.Heat > 0 || f.scene.decor.Legend.Title != "":
		c = f.tint(n, f.heatedBlock(n.Heat))
	case n.State == Warning:
		c = f.colors.Time
	case n.Lit:
		c = theme.Mix(f.accent(n), f.colors.Text, 0.5)
	default:
		c = theme.Mix(f.accent(n), f.colors.Card, 0.3)
	}
	if selected {
		f.fillRect(card.Inset(-max(round(f.scale), 1)), f.colors.Text)
	}
	f.roundRect(card, 2*nodeRadius*f.pixels-1, c)
	if n.Breakpoint {
		f.mark(disc, Point{float64(card.Min.X), float64(card.Min.Y)}, 2.5*f.scale, f.colors.Problem)
	}
}

func heatShare(heat float64) float64 { return clamp(finite(heat), 0, 1) }

// heated returns a card's colour, which stays dull enough for text to be read on.
func (f *frame) heated(heat float64) color.NRGBA {
	return theme.Mix(f.colors.Card, f.colors.Time, 0.45*heatShare(heat))
}

func (f *frame) heatedBlock(heat float64) color.NRGBA {
	return theme.Mix(f.colors.Border, f.colors.Time, heatShare(heat))
}

// drawCard draws a node's background and outlines.
func (f *frame) drawCard(n *Node, card image.Rectangle, selected bool) {
	radius, thick := nodeRadius*f.pixels, max(f.thickness(2), round(1.4*f.scale))
	fill, border, width, dash := f.colors.Card, f.tint(n, f.colors.Border), f.thickness(1), 0
	if n.Heat > 0 {
		fill, border = f.heated(n.Heat), f.tint(n, theme.Mix(border, f.colors.Time, heatShare(n.Heat)))
	}
	if f.scene.decor.Path != nil && !n.dimmed {
		border = theme.Mix(border, f.colors.Text, 0.55)
	}
	if n.Ghost {
		fill, border, dash = theme.Mix(fill, f.colors.Canvas, 0.6), f.tint(n, f.colors.Wire), max(f.thickness(5), 3)
	}
	if f.Hover.Part != Nothing && f.Hover.Part != OnWire && f.Hover.Node == n.ID {
		border = theme.Mix(border, f.colors.Muted, 0.45)
	}
	if n.Lit {
		glow := f.colors.Accent
		if n.IsGradient {
			glow = f.colors.Gradient
		}
		fill, border = theme.Mix(fill, glow, 0.1), theme.Mix(border, glow, 0.6)
		for spread := f.thickness(8); spread > 0; spread -= f.thickness(1) {
			f.outline(card.Inset(-spread), radius+float64(spread), spread+1, 0, faded(glow, 0.035))
		}
	}
	c, alert := f.alert(n)
	switch {
	case alert:
		border, width = c, thick
	case selected:
		border, width = f.colors.Accent, thick
	}
	if alert && selected {
		f.outline(card.Inset(-2*thick), radius+float64(2*thick), thick, 0, f.colors.Accent)
	}
	f.roundRect(card, radius, f.tint(n, fill))
	f.outline(card, radius, width, dash, border)
}

func (f *frame) drawPorts(n *Node, box Rect) {
	for i, in := range n.Inputs {
		c, form := f.tint(n, f.colors.Port(in.Kind)), disc
		if in.Captured {
			form = diamond
		}
		if in.Wrong {
			c = f.colors.Problem
		}
		if in.Held {
			f.roundRect(f.toPixels(sized(inputPos(box, i).Sub(Point{4, 4}), 8, 8)), 1.5*f.pixels, c)
			continue
		}
		f.drawPort(Hit{InputPort, Port{n.ID, i}}, inputPos(box, i), form, c, in.Optional)
	}
	for i, out := range n.Outputs {
		f.drawPort(Hit{OutputPort, Port{n.ID, i}}, outputPos(box, i), disc, f.tint(n, f.colors.Port(out.Kind)), false)
	}
}

func (f *frame) drawPort(port Hit, at Point, form shape, c color.NRGBA, hollow bool) {
	if !f.window.grown(2 * portRadius).Contains(at) {
		return
	}
	centre, radius := f.toPixel(at), max(portRadius*f.pixels, 1.6*f.scale)
	switch {
	case f.refusal(port) != nil:
		c = theme.Mix(c, f.colors.Card, 0.75)
	case f.Hover == port:
		f.mark(disc, centre, 2.2*radius, faded(c, 0.3))
		c = theme.Mix(c, f.colors.Text, 0.3)
	case f.Pull != nil && f.Pull.Anchor.Part != port.Part && f.Pull.Anchor.Node != port.Node:
		c = f.colors.Accent
		f.mark(disc, centre, 1.9*radius, faded(c, 0.35))
	}
	f.mark(form, centre, radius, c)
	if hollow {
		f.mark(form, centre, 0.62*radius, f.colors.Canvas)
	}
}

// drawBadges draws the marks on a node's corners.
func (f *frame) drawBadges(n *Node, box Rect) {
	corner, radius := f.toPixel(box.Min), max(6.5*f.pixels, 3.5*f.scale)
	switch {
	case n.Breakpoint && n.Conditional:
		f.mark(diamond, corner, radius, f.colors.Problem)
		f.mark(diamond, corner, 0.4*radius, f.colors.Canvas)
	case n.Breakpoint:
		f.mark(disc, corner, radius, f.colors.Problem)
	case f.Hover.Part == Corner && f.Hover.Node == n.ID:
		f.mark(disc, corner, radius, faded(f.colors.Problem, 0.5))
	}
	if n.State == Warning {
		at := Point{box.Max.X - 1, box.Min.Y + 1}
		f.mark(disc, f.toPixel(at), 1.2*radius, f.colors.Time)
		if f.detail == everything {
			f.roundRect(f.toPixels(sized(at.Add(Point{-1, -5}), 2, 6)), f.pixels/2, f.colors.Canvas)
			f.roundRect(f.toPixels(sized(at.Add(Point{-1, 3}), 2, 2)), f.pixels/2, f.colors.Canvas)
		}
	}
}
