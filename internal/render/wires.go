package render

import (
	"image/color"

	"github.com/gradwire/gradwire/internal/look"
)

// Limits on the length of wire in a frame, in screen units. Past the first,
// wires are hairlines. Past the second they would merge into a sheet, so only
// a sample of the long ones is drawn.
const (
	strokeBudget   = 80_000
	hairlineBudget = 400_000
	longWire       = 150
)

type visibleWire struct {
	link   link
	route  route
	length float64 // roughly, of the part in view, in screen units
}

func (f *frame) drawWires() {
	f.routes = f.routes[:0]
	total := 0.0
	for _, l := range f.scene.links {
		r := l.route(f.boxes)
		if !r.bounds().overlaps(f.window) || f.Pull != nil && f.scene.wire(l) == f.Pull.Lifted {
			continue
		}
		length := f.window.nearest(r.to).Sub(f.window.nearest(r.from)).Len() * f.view.Zoom
		f.routes = append(f.routes, visibleWire{l, r, length})
		total += length
	}
	hairlines := f.detail == blocks || total > strokeBudget
	sample := 1
	for total > float64(sample)*hairlineBudget {
		sample *= 2
	}
	var marked []*visibleWire
	for i := range f.routes {
		w := &f.routes[i]
		wrong := f.scene.nodes[w.link.to].Inputs[w.link.input].Wrong
		switch {
		case !wrong && w.length > longWire && scatter(w.link)%sample != 0:
		case wrong || f.joinsSelection(w.link):
			marked = append(marked, w)
		default:
			f.drawRoute(w.route, f.wireColor(w.link), 1.5, hairlines)
		}
	}
	for _, w := range marked {
		f.drawRoute(w.route, look.Mix(f.wireColor(w.link), f.colors.Text, 0.12), 2, hairlines)
	}
}

// scatter gives a wire a number that does not change as the view moves, so
// that a sample does not flicker.
func scatter(l link) int { return int(uint32(l.from*31+l.to) * 2654435761 >> 12) }

func (f *frame) joinsSelection(l link) bool {
	return len(f.Selected) > 0 && (f.Selected[f.scene.nodes[l.from].ID] || f.Selected[f.scene.nodes[l.to].ID])
}

func (f *frame) wireColor(l link) color.NRGBA {
	source, sink := &f.scene.nodes[l.from], &f.scene.nodes[l.to]
	c := f.colors.Wire
	switch {
	case sink.Inputs[l.input].Wrong:
		return f.colors.Problem
	case source.IsGradient || sink.IsGradient:
		c = f.colors.Gradient
	}
	switch {
	case sink.State == Blocked:
		return faded(c, 0.5)
	case sink.IsGradient && !source.IsGradient && !f.joinsSelection(l):
		// These cross the whole graph, and would bury it.
		return faded(c, 0.25)
	}
	return c
}

func (f *frame) drawRoute(r route, c color.NRGBA, width float64, hairline bool) {
	detail := f.pixels
	if hairline {
		detail /= 3
	}
	f.line = r.flatten(f.line[:0], detail)
	for i, p := range f.line {
		f.line[i] = f.toPixel(p)
	}
	if hairline {
		f.hairline(f.line, faded(c, 0.7))
		return
	}
	f.stroker.stroke(&f.surface, f.line, width*f.scale*max(f.view.Zoom, 0.67), c)
}

// drawPull draws the wire that is being dragged, and the reason if its target
// refuses it.
func (f *frame) drawPull() {
	held, heldBox, ok := f.portPlace(f.Pull.Anchor)
	if !ok {
		return
	}
	c := f.colors.Accent
	var refusal error
	loose, looseBox, onTarget := f.portPlace(f.Pull.Target)
	if !onTarget {
		loose, looseBox = f.Pull.Pointer, Rect{f.Pull.Pointer, f.Pull.Pointer}
	} else if refusal = f.refusal(f.Pull.Target); refusal != nil {
		c = f.colors.Problem
	}
	r := newRoute(held, loose, heldBox, looseBox)
	if f.Pull.Anchor.Part == InputPort {
		r = newRoute(loose, held, looseBox, heldBox)
	}
	// A wire that has hardly left its port should not loop round the node.
	r.backward = r.backward && (onTarget || r.from.X-r.to.X > steepHandle)
	f.drawRoute(r, c, 2, false)
	radius := max(portRadius*f.pixels, 2.5*f.scale)
	if onTarget {
		f.mark(disc, f.toPixel(loose), 2.2*radius, faded(c, 0.3))
	}
	f.mark(disc, f.toPixel(held), radius, c)
	f.mark(disc, f.toPixel(loose), radius, c)
	if refusal != nil {
		f.drawRefusal(refusal.Error(), f.view.ToScreen(loose))
	}
}

// portPlace returns where a port is in this frame, and its node's box.
func (f *frame) portPlace(port Hit) (at Point, box Rect, ok bool) {
	i, ok := f.scene.index[port.Node]
	switch {
	case ok && port.Part == InputPort:
		return inputPos(f.boxes[i], port.Index), f.boxes[i], true
	case ok && port.Part == OutputPort:
		return outputPos(f.boxes[i], port.Index), f.boxes[i], true
	}
	return Point{}, Rect{}, false
}

// refusal says why a port would not take the wire that is being dragged.
func (f *frame) refusal(port Hit) error {
	if f.Pull == nil || f.Pull.Refusal == nil || port.Part == f.Pull.Anchor.Part {
		return nil
	}
	return f.Pull.Refusal(port.Port)
}
