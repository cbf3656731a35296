package render

import (
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/draw/theme"
)

var messageStyle = style{regular, 11.5}

const (
	calloutRoom    = 376
	calloutLines   = 6
	calloutLeading = 16
	calloutGap     = 12 // from the node
	calloutPadX    = 12
	calloutPadY    = 8
	mostFixes      = 4
	buttonHeight   = 22
	buttonGap      = 5
	// calloutReach is the furthest that a callout strays from its node.
	calloutReach = calloutGap + calloutRoom + 2*calloutPadX
)

func (n *Node) hasCallout() bool {
	return (n.State == Problem || n.State == Warning) && strings.TrimSpace(n.Message) != ""
}

// callout is the message beside a node's box.
type callout struct {
	place   Rect
	lines   []label
	buttons []button
}

type button struct {
	place Rect
	label
}

// callout returns the i-th node's message: under the node, unless it would hide less of the others elsewhere.
func (s *Scene) callout(i int) callout {
	const tagRoom = 12
	c, box := s.node(i).callout(), s.boxes.rects[i]
	size := c.place.size()
	below, above, leftward := box.Max.Y+calloutGap, box.Min.Y-calloutGap-size.Y, box.Max.X-size.X
	if s.node(i).Paused {
		above -= tagRoom
	}
	best, least := Point{}, math.Inf(1)
	for _, corner := range []Point{
		{box.Min.X, below}, {leftward, below}, {box.Min.X, above}, {leftward, above}, {box.Max.X + calloutGap, box.Min.Y},
	} {
		place, hidden := c.place.moved(corner), 0.0
		s.boxes.each(place, func(other int) {
			common := Rect{place.nearest(s.boxes.rects[other].Min), place.nearest(s.boxes.rects[other].Max)}.size()
			hidden += common.X * common.Y
		})
		if hidden < least {
			best, least = corner, hidden
		}
	}
	return c.moved(best)
}

func (c callout) moved(by Point) callout {
	c.place, c.buttons = c.place.moved(by), slices.Clone(c.buttons)
	for k := range c.buttons {
		c.buttons[k].place = c.buttons[k].place.moved(by)
	}
	return c
}

// callout lays the message out at the origin.
func (n *Node) callout() (c callout) {
	c.place, c.lines = layOutMessage(n.Message, Point{}, calloutRoom)
	for _, fix := range n.Fixes[:min(len(n.Fixes), mostFixes)] {
		text := messageStyle.fit(fix, calloutRoom-2*calloutPadX)
		place := sized(Point{c.place.Min.X + calloutPadX, c.place.Max.Y - calloutPadY + buttonGap}, text.width+2*calloutPadX, buttonHeight)
		c.buttons, c.place = append(c.buttons, button{place, text}),
			c.place.union(Rect{place.Min, place.Max.Add(Point{calloutPadX, calloutPadY})})
	}
	return c
}

func layOutMessage(message string, corner Point, room float64) (Rect, []label) {
	lines, width := messageStyle.wrap(message, room, calloutLines)
	return sized(corner, width+2*calloutPadX, calloutLeading*float64(len(lines))+2*calloutPadY), lines
}

// drawCallouts draws the messages that go behind the nodes, or those that go
// in front. A message gives way when it may hide what the pointer is after.
func (f *frame) drawCallouts(behind bool) {
	if f.detail < everything {
		return
	}
	hovered, hovering := f.scene.Index(f.Hover.Node)
	hovering = hovering && f.Hover.Part != FixButton && f.Hover.Part != OnWire
	draw := func(i int) {
		n := f.scene.node(i)
		if !n.hasCallout() {
			return
		}
		note := f.scene.callout(i).moved(f.boxes[i].Min.Sub(f.scene.boxes.rects[i].Min))
		if inTheWay := f.Pull != nil || hovering && note.place.overlaps(f.boxes[hovered]); inTheWay != behind {
			return
		}
		c := f.colors.Problem
		if n.State == Warning {
			c = f.colors.Time
		}
		f.drawMessage(Rect{f.toPixel(note.place.Min), f.toPixel(note.place.Max)}, note.lines, f.pixels, c)
		for k, b := range note.buttons {
			fill, border := f.colors.Card, f.colors.Border
			if f.Hover == (Hit{FixButton, Port{n.ID, k}}) {
				fill, border = f.colors.Hover, f.colors.Accent
			}
			f.roundRect(f.toPixels(b.place), 4*f.pixels, fill)
			f.outline(f.toPixels(b.place), 4*f.pixels, f.thickness(1), 0, border)
			f.write(b.label, Point{b.place.Min.X + calloutPadX, b.place.Centre().Y}, f.colors.Accent)
		}
	}
	// Those of the selection go on top.
	for _, selected := range []bool{false, true} {
		f.scene.boxes.each(f.window.grown(calloutReach), func(i int) {
			if f.marked[i] == selected && !f.carried(i) {
				draw(i)
			}
		})
	}
	for _, i := range f.visible {
		if f.carried(i) {
			draw(i)
		}
	}
}

// drawTip writes beside a screen position. It does not zoom, and stays on the screen.
func (f *frame) drawTip(text string, port Point, c color.NRGBA) {
	place, lines := layOutMessage(text, Point{}, min(300, f.screen().X-4*calloutPadX))
	corner := port.Add(Point{14, 16})
	free := f.screen().Sub(place.Max).Sub(Point{4, 4})
	if corner.Y > free.Y {
		corner.Y = port.Y - 16 - place.Max.Y
	}
	place = place.moved(Rect{Max: free}.nearest(corner))
	f.drawMessage(Rect{place.Min.Mul(f.scale), place.Max.Mul(f.scale)}, lines, f.scale, c)
}

// drawHoveredType names the port under the pointer, and gives its type in full.
func (f *frame) drawHoveredType() {
	at, _, onPort := f.portPlace(f.Hover)
	if !onPort {
		return
	}
	var name, kind string
	switch n, i := f.scene.Node(f.Hover.Node), f.Hover.Index; {
	case f.Hover.Part == InputPort && within(i, len(n.Inputs)):
		name, kind = n.Inputs[i].Name, n.Inputs[i].Type
	case f.Hover.Part == OutputPort && within(i, len(n.Outputs)):
		name, kind = n.Outputs[i].Name, n.Outputs[i].Type
	}
	if text := strings.TrimSpace(name + "  " + kind); text != "" {
		f.drawTip(text, f.view.ToScreen(at), f.colors.Wire)
	}
}

// drawMessage draws lines in a panel that is given in pixels.
func (f *frame) drawMessage(place Rect, lines []label, pixels float64, c color.NRGBA) {
	panel := snap(place)
	f.roundRect(panel, 6*pixels, theme.Mix(f.colors.Canvas, c, 0.15))
	f.outline(panel, 6*pixels, max(round(pixels), 1), 0, c)
	corner := Point{float64(panel.Min.X), float64(panel.Min.Y)}
	for i, line := range lines {
		at := Point{calloutPadX, calloutPadY + calloutLeading*(float64(i)+0.5)}
		f.glyphs.draw(&f.surface, line, corner.Add(at.Mul(pixels)), pixels, f.colors.Text)
	}
}
