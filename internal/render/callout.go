package render

import (
	"image/color"
	"strings"

	"github.com/gradwire/gradwire/internal/look"
)

var messageStyle = style{regular, 11.5}

const (
	calloutRoom    = 376
	calloutLines   = 6
	calloutLeading = 16
	calloutGap     = 12 // under the node
	calloutPadX    = 12
	calloutPadY    = 8
)

func (n *Node) hasCallout() bool {
	return (n.State == Problem || n.State == Warning) && strings.TrimSpace(n.Message) != ""
}

// callout returns the place and the lines of the message under a node's box.
func (n *Node) callout(box Rect) (Rect, []label) {
	return layOutMessage(n.Message, Point{box.Min.X, box.Max.Y + calloutGap}, calloutRoom)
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
	hovered, hovering := f.scene.index[f.Hover.Node]
	near := f.window.grown(calloutRoom + 2*calloutPadX)
	for i, box := range f.boxes {
		n := &f.scene.nodes[i]
		if !box.overlaps(near) || !n.hasCallout() {
			continue
		}
		place, lines := n.callout(box)
		if inTheWay := f.Pull != nil || hovering && place.overlaps(f.boxes[hovered]); inTheWay != behind {
			continue
		}
		c := f.colors.Problem
		if n.State == Warning {
			c = f.colors.Time
		}
		f.drawMessage(Rect{f.toPixel(place.Min), f.toPixel(place.Max)}, lines, f.pixels, c)
	}
}

// drawRefusal explains itself beside a screen position. It does not zoom, and
// stays on the screen.
func (f *frame) drawRefusal(reason string, port Point) {
	place, lines := layOutMessage(reason, Point{}, min(300, f.screen().X-4*calloutPadX))
	corner := port.Add(Point{14, 16})
	free := f.screen().Sub(place.Max).Sub(Point{4, 4})
	if corner.Y > free.Y {
		corner.Y = port.Y - 16 - place.Max.Y
	}
	place = place.moved(Rect{Max: free}.nearest(corner))
	f.drawMessage(Rect{place.Min.Mul(f.scale), place.Max.Mul(f.scale)}, lines, f.scale, f.colors.Problem)
}

// drawMessage draws lines in a panel that is given in pixels.
func (f *frame) drawMessage(place Rect, lines []label, pixels float64, c color.NRGBA) {
	panel := snap(place)
	f.roundRect(panel, 6*pixels, look.Mix(f.colors.Canvas, c, 0.15))
	f.outline(panel, 6*pixels, max(round(pixels), 1), 0, c)
	corner := Point{float64(panel.Min.X), float64(panel.Min.Y)}
	for i, line := range lines {
		at := Point{calloutPadX, calloutPadY + calloutLeading*(float64(i)+0.5)}
		f.glyphs.draw(&f.surface, line, corner.Add(at.Mul(pixels)), pixels, f.colors.Text)
	}
}
