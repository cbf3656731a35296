package render

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/draw/layout"
)

// route is the course of a wire in the world. A forward wire is one curve,
// unless nodes are in its way: then it makes a detour along a level lane. A
// backward wire turns into a lane that clears both its nodes, and out again.
type route struct {
	from, to         Point
	backward, detour bool
	lane             float64
}

const (
	laneGap     = 18                    // between a lane and a node
	turnHandle  = 44                    // the longest handle on the turn of a backward wire
	steepHandle = 60                    // the longest handle that height alone gives a forward wire
	rampWidth   = layout.ColumnGap - 10 // of the curve into a detour
)

// course is what has been found out about a link's way round the nodes.
type course struct {
	known, detour bool
	lane          float64
}

// direct returns the route that takes no notice of other nodes.
func (l Link) direct(boxes []Rect) route {
	source, sink := boxes[l.From], boxes[l.To]
	return newRoute(outputPos(source, l.Output), inputPos(sink, l.Input), source, sink)
}

// route returns the way of the k-th link round the nodes.
func (s *structure) route(k int) route {
	l := s.Links[k]
	r := l.direct(s.boxes.rects)
	if r.to.X-r.from.X < nodeWidth {
		return r
	}
	if s.lanes == nil {
		boxes := make([]layout.Box, len(s.boxes.rects))
		for i, box := range s.boxes.rects {
			boxes[i] = layout.Box{Pos: layout.Point(box.Min), Size: layout.Point(box.size())}
		}
		s.lanes, s.courses = layout.NewLanes(boxes), make([]course, len(s.Links))
	}
	c := &s.courses[k]
	if !c.known {
		if c.known, c.detour = true, r.blocked(s.lanes.Between(r.from.X, r.to.X)); c.detour {
			// The wires of one output share a track.
			c.lane = s.lanes.Find(layout.Point(r.from), layout.Point(r.to), scatter(Link{From: l.From, To: l.Output}))
		}
	}
	r.detour, r.lane = c.detour, c.lane
	return r
}

// passesBy reports whether the k-th link is already known to run above or below an area. It is much cheaper than route.
func (s *structure) passesBy(k int, area Rect) bool {
	if s.courses == nil || !s.courses[k].detour {
		return false
	}
	const ends = steepHandle + rampWidth
	span, lane := &s.spans.rects[k], s.courses[k].lane
	return span.Min.X+ends < area.Min.X && span.Max.X-ends > area.Max.X && (lane < area.Min.Y || lane > area.Max.Y)
}

// blocked reports whether a direct route meets a box. Past very many, it is taken to.
func (r route) blocked(boxes []layout.Box) bool {
	const mostTried, margin = 400, 4
	if len(boxes) > mostTried {
		return true
	}
	var line []Point
	span := Span(r.from, r.to)
	return slices.ContainsFunc(boxes, func(b layout.Box) bool {
		box := sized(Point(b.Pos), b.Size.X, b.Size.Y).grown(margin)
		if !box.overlaps(span) {
			return false
		}
		if line == nil {
			line = r.flatten(nil, 0.25)
		}
		return lengthWithin(line, box) > 0
	})
}

// lengthWithin returns how much of a polyline lies in a rectangle.
func lengthWithin(line []Point, area Rect) (length float64) {
	for i := 1; i < len(line); i++ {
		if a, b, ok := clip(line[i-1], line[i], area); ok {
			length += b.Sub(a).Len()
		}
	}
	return length
}

// ramps returns where a detour joins its lane and where it leaves it.
func (r route) ramps() (enter, leave Point) {
	return Point{r.from.X + rampWidth, r.lane}, Point{r.to.X - rampWidth, r.lane}
}

// meets reports whether the route may pass through a rectangle.
func (r route) meets(area Rect) bool {
	if !r.detour {
		return r.bounds().overlaps(area)
	}
	enter, leave := r.ramps()
	return Rect{enter, leave}.overlaps(area) || Span(r.from, enter).overlaps(area) || Span(leave, r.to).overlaps(area)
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
	if r.backward || r.detour {
		b = b.union(Rect{Point{b.Min.X - turnHandle/2, r.lane}, Point{b.Max.X + turnHandle/2, r.lane}})
	}
	return b
}

// flatten appends points along the route, close enough to look smooth when a
// world unit covers so many pixels.
func (r route) flatten(line []Point, pixels float64) []Point {
	line = append(line, r.from)
	if r.detour {
		enter, leave := r.ramps()
		return appendCurve(append(appendCurve(line, r.from, enter, rampWidth, pixels), leave), leave, r.to, rampWidth, pixels)
	}
	if !r.backward {
		return appendCurve(line, r.from, r.to, steepHandle, pixels)
	}
	turn := func(port Point) Point { return Point{X: clamp(math.Abs(r.lane-port.Y)*0.66, 12, turnHandle)} }
	enter, leave := Point{r.from.X, r.lane}, Point{r.to.X, r.lane}
	line = appendCubic(line, r.from, r.from.Add(turn(r.from)), enter.Add(turn(r.from)), enter, pixels)
	line = append(line, leave)
	return appendCubic(line, leave, leave.Sub(turn(r.to)), r.to.Sub(turn(r.to)), r.to, pixels)
}

// appendCurve appends a curve that is level at both ends, less its first point.
func appendCurve(line []Point, from, to Point, steepest, pixels float64) []Point {
	gap := to.Sub(from)
	handle := Point{X: max(gap.X/2, min(math.Abs(gap.Y)/2.5, steepest))}
	return appendCubic(line, from, from.Add(handle), to.Sub(handle), to, pixels)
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
