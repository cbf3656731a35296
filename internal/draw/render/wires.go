package render

import (
	"image/color"
	"math"
	"strings"

	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/tensor"
)

// Limits on the length of wire in a frame, in screen units. Past the first,
// wires with neither end in view are hairlines, and past the second all are. Past the third they would merge into a sheet, so only
// a sample of the long ones is drawn.
const (
	passingBudget  = 20_000
	strokeBudget   = 50_000
	hairlineBudget = 150_000
	longWire       = 150
)

const mostAmongSpecks = 20_000

type visibleWire struct {
	link   Link
	route  route
	length float64 // roughly, of the part in view, in screen units
	marked bool    // drawn on top, and thicker
}

// laneKey is alike for wires that look alike as they pass right across the view.
type laneKey struct {
	y     float64
	color color.NRGBA
}

// collectWires lists the wires in view, and returns their length.
func (f *frame) collectWires() (total float64) {
	f.routes = f.routes[:0]
	clear(f.lanes)
	near, across := f.window.grown(4), f.window.grown(rampWidth)
	pointed, _ := f.scene.Index(f.Hover.Node)
	add := func(l Link, r route) {
		if !r.meets(near) || f.Pull != nil && f.scene.wire(l) == f.Pull.Lifted {
			return
		}
		w := visibleWire{link: l, route: r, marked: f.joinsSelection(l) || f.onPath(l) || f.isWrong(l)}
		w.marked = w.marked || f.Hover.Part == OnWire && l.To == pointed && l.Input == f.Hover.Index
		if r.detour && !w.marked && r.from.X < across.Min.X && r.to.X > across.Max.X {
			key := laneKey{r.lane, f.wireColor(l)}
			if f.lanes[key] {
				return
			}
			f.lanes[key] = true
		}
		from, to := f.window.nearest(r.from), f.window.nearest(r.to)
		if w.length = to.Sub(from).Len() * f.view.Zoom; r.detour {
			lane := clamp(r.lane, f.window.Min.Y, f.window.Max.Y)
			w.length = (to.X - from.X + math.Abs(lane-from.Y) + math.Abs(lane-to.Y)) * f.view.Zoom
		}
		f.routes, total = append(f.routes, w), total+w.length
	}
	// Where nodes are specks, a sample of a very large graph's wires looks the same as all.
	sample := 1
	if nodeWidth*f.view.Zoom < 4 {
		sample += len(f.scene.Links) / mostAmongSpecks
	}
	f.scene.spans.each(near, func(k int) {
		if f.detail > blocks && f.scene.passesBy(k, near) {
			return
		}
		if l := f.scene.Links[k]; !f.carried(l.From) && !f.carried(l.To) && (sample == 1 || scatter(l)%sample == 0 || f.joinsSelection(l)) {
			add(l, f.scene.routeAt(k, f.view.Zoom))
		}
	})
	if f.Moved != (Point{}) {
		for _, l := range f.scene.Links {
			if f.joinsSelection(l) {
				add(l, l.direct(f.boxes))
			}
		}
	}
	return total
}

func (f *frame) drawWires() {
	total := f.collectWires()
	hairlines := f.detail == blocks || total > strokeBudget
	sample := 1
	for total > float64(sample)*hairlineBudget {
		sample *= 2
	}
	// The few wires of a small selection are never left out.
	const fewMarked = 64
	marked := 0
	for _, onTop := range []bool{false, true} {
		for i := range f.routes {
			w := &f.routes[i]
			switch {
			case w.marked != onTop:
			case w.length > longWire && scatter(w.link)%sample != 0 && (!onTop || marked >= fewMarked):
			case onTop:
				f.drawRoute(w.route, theme.Mix(f.wireColor(w.link), f.colors.Text, 0.25),
					2, hairlines && (marked >= fewMarked || f.detail == blocks))
				marked++
			case w.length >= 1 || f.detail > blocks:
				passing := total > passingBudget && !f.window.Contains(w.route.from) && !f.window.Contains(w.route.to)
				f.drawRoute(w.route, f.wireColor(w.link), 1.5, hairlines || passing)
			}
		}
	}
	for i := range f.routes {
		w := &f.routes[i]
		if f.Splice != (Wire{}) && f.scene.wire(w.link) == f.Splice {
			f.drawRoute(w.route, f.colors.Accent, 4, false)
		}
		if f.view.Zoom >= shapeZoom && (!hairlines || w.marked && marked < fewMarked) {
			f.drawShape(w)
		}
	}
}

// shapeZoom is the least at which the shapes on wires can be read.
const shapeZoom = 0.7

var shapeStyle = style{regular, 8.5}

// shapeMargin keeps a wire's label clear of the ports, and of the outline of a selected node.
const shapeMargin = 8

// drawShape writes the type and shape of a wire's value above it: half way, or for a long wire where it ends.
func (f *frame) drawShape(w *visibleWire) {
	r := w.route
	at, room := r.from.Add(r.to).Mul(0.5), r.to.X-r.from.X-2*shapeMargin
	if r.detour {
		_, at = r.ramps()
		at.X -= nodeWidth / 2
	}
	// Steep wires run close together, where a shape could be taken for another's.
	steep := !r.detour && math.Abs(r.to.Y-r.from.Y) > 2*(r.to.X-r.from.X-4)
	if r.backward || steep || !f.window.grown(nodeWidth).Contains(at) {
		return
	}
	source := f.scene.node(w.link.From)
	if !within(w.link.Output, len(source.Outputs)) {
		return
	}
	shape, fits := wireLabel(source.Outputs[w.link.Output].Type, room)
	if !fits {
		return
	}
	at.X -= shape.width / 2
	if r.detour || math.Abs(r.to.Y-r.from.Y) < 10 {
		at.Y -= 9
	} else {
		// A slope would strike it through.
		f.roundRect(f.toPixels(sized(at.Sub(Point{2, 6}), shape.width+4, 12)), 3*f.pixels, faded(f.colors.Canvas, 0.85))
	}
	f.write(shape, at, f.tint(source, f.colors.Muted))
}

// wireLabel writes a type as "f16 4×32". It leaves out the element type if that is float32, or if only the shape fits.
func wireLabel(valueType string, room float64) (written label, fits bool) {
	dtype, sizes, _ := strings.Cut(valueType, "[")
	shape := strings.ReplaceAll(strings.TrimSuffix(sizes, "]"), ",", "×")
	if shape != "" && !strings.Contains(shape, "×") {
		shape = "[" + shape + "]" // or it would read as a value
	}
	texts := []string{shape}
	if sizes != "" && dtype != tensor.Float32.Short() {
		texts = []string{strings.TrimSpace(dtype + " " + shape), shape}
	}
	for _, text := range texts {
		for _, font := range []style{shapeStyle, {regular, 7}} {
			if written = font.fit(text, room); text != "" && written.text == text {
				return written, true
			}
		}
	}
	return written, false
}

// scatter gives a wire a number that does not change as the view moves, so
// that a sample does not flicker.
func scatter(l Link) int { return int(uint32(l.From*31+l.To) * 2654435761 >> 12) }

func (f *frame) joinsSelection(l Link) bool { return f.marked[l.From] || f.marked[l.To] }

func (f *frame) onPath(l Link) bool {
	return f.scene.decor.Path != nil && !f.scene.offPath(l.From) && !f.scene.offPath(l.To)
}

func (f *frame) isWrong(l Link) bool {
	if !f.scene.Outlines[l.To].HasProblem {
		return false
	}
	inputs := f.scene.node(l.To).Inputs
	return within(l.Input, len(inputs)) && inputs[l.Input].Wrong
}

func (f *frame) wireColor(l Link) color.NRGBA {
	source, sink := &f.scene.Outlines[l.From], &f.scene.Outlines[l.To]
	c := f.colors.Wire
	switch {
	case f.isWrong(l):
		return f.colors.Problem
	case f.onPath(l):
		return f.colors.Accent
	case source.IsGradient || sink.IsGradient:
		c = f.colors.Gradient
	}
	switch {
	case f.scene.decor.Path != nil:
		return faded(c, 0.2)
	case sink.IsBlocked:
		return faded(c, 0.5)
	case sink.IsGradient && !source.IsGradient && !f.joinsSelection(l):
		// These cross the whole graph, and would bury it.
		return faded(c, 0.3)
	}
	return c
}

func (f *frame) drawRoute(r route, c color.NRGBA, width float64, hairline bool) {
	detail := f.pixels
	if hairline {
		detail /= 6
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
