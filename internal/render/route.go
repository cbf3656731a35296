package render

import "math"

// route is the course of a wire in the world. A forward wire is one curve. A
// backward wire turns into a level lane that clears both nodes, and out again.
type route struct {
	from, to Point
	backward bool
	lane     float64
}

const (
	laneGap     = 18 // between a lane and a node
	turnHandle  = 44 // the longest handle on the turn of a backward wire
	steepHandle = 60 // the longest handle that height alone gives a forward wire
)

func (l link) route(boxes []Rect) route {
	source, sink := boxes[l.from], boxes[l.to]
	return newRoute(outputPos(source, l.output), inputPos(sink, l.input), source, sink)
}

func newRoute(from, to Point, source, sink Rect) route {
	r := route{from: from, to: to, backward: to.X < from.X}
	switch {
	case !r.backward:
	case sink.Min.Y-source.Max.Y >= laneGap:
		r.lane = (source.Max.Y + sink.Min.Y) / 2
	case source.Min.Y-sink.Max.Y >= laneGap:
		r.lane = (sink.Max.Y + source.Min.Y) / 2
	default:
		r.lane = max(source.Max.Y, sink.Max.Y) + laneGap
	}
	return r
}

// bounds returns a rectangle that the whole route stays inside.
func (r route) bounds() Rect {
	b := Span(r.from, r.to)
	b.Min.X -= steepHandle / 2
	b.Max.X += steepHandle / 2
	if r.backward {
		b = b.union(Rect{Point{b.Min.X - turnHandle/2, r.lane}, Point{b.Max.X + turnHandle/2, r.lane}})
	}
	return b
}

// flatten appends points along the route, close enough to look smooth when a
// world unit covers so many pixels.
func (r route) flatten(line []Point, pixels float64) []Point {
	line = append(line, r.from)
	if !r.backward {
		gap := r.to.Sub(r.from)
		handle := Point{X: max(gap.X/2, min(math.Abs(gap.Y)/2.5, steepHandle))}
		return appendCubic(line, r.from, r.from.Add(handle), r.to.Sub(handle), r.to, pixels)
	}
	turn := func(port Point) Point { return Point{X: clamp(math.Abs(r.lane-port.Y)*0.66, 12, turnHandle)} }
	enter, leave := Point{r.from.X, r.lane}, Point{r.to.X, r.lane}
	line = appendCubic(line, r.from, r.from.Add(turn(r.from)), enter.Add(turn(r.from)), enter, pixels)
	line = append(line, leave)
	return appendCubic(line, leave, leave.Sub(turn(r.to)), r.to.Sub(turn(r.to)), r.to, pixels)
}

// appendCubic appends a Bézier curve, less its first point. The number of
// steps is Wang's bound for an error of a sixth of a pixel.
func appendCubic(line []Point, a, b, c, d Point, pixels float64) []Point {
	bend := max(a.Sub(b.Mul(2)).Add(c).Len(), b.Sub(c.Mul(2)).Add(d).Len())
	steps := math.Ceil(clamp(math.Sqrt(4.5*bend*pixels), 1, 128))
	for step := 1.0; step < steps; step++ {
		t := step / steps
		u := 1 - t
		line = append(line, a.Mul(u*u*u).Add(b.Mul(3*u*u*t)).Add(c.Mul(3*u*t*t)).Add(d.Mul(t*t*t)))
	}
	return append(line, d)
}
