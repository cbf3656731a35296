package render

import (
	"image/color"
	"math"
)

// stroker draws anti-aliased lines. It visits only the pixels beside a line,
// where a general rasteriser would sweep the line's whole bounding box.
type stroker struct {
	cover   []uint8 // one for each pixel; all zero between strokes
	touched []pixel
}

type pixel struct{ x, y int32 }

// stroke draws a polyline. Each pixel takes the most cover that any segment
// gives it, and is blended once, so the joints do not show.
func (k *stroker) stroke(s *surface, line []Point, width float64, c color.NRGBA) {
	if len(k.cover) < s.width*s.height {
		k.cover = make([]uint8, s.width*s.height)
	}
	reach := width/2 + 0.5
	window := sized(Point{}, float64(s.width), float64(s.height)).grown(reach)
	for i := 1; i < len(line); i++ {
		if a, b, ok := clip(line[i-1], line[i], window); ok {
			k.coverSegment(s, a, b, reach)
		}
	}
	colour := inkOf(c)
	for _, p := range k.touched {
		cover := &k.cover[int(p.y)*s.width+int(p.x)]
		s.blend(int(p.y)*s.stride+4*int(p.x), colour, uint32(*cover)+1)
		*cover = 0
	}
	k.touched = k.touched[:0]
}

// coverSegment walks along the segment's longer axis, called x here.
func (k *stroker) coverSegment(s *surface, a, b Point, reach float64) {
	a, b, steep := alongX(a, b)
	columns, rows := s.width, s.height
	if steep {
		columns, rows = rows, columns
	}
	along := b.Sub(a)
	length := along.Len()
	if length < 1e-6 {
		return
	}
	unit, slope := along.Mul(1/length), along.Y/along.X
	spread := reach / unit.X
	for x := max(int(a.X-reach+0.5), 0); x <= min(int(b.X+reach-0.5), columns-1); x++ {
		dx := float64(x) + 0.5 - a.X
		middle := a.Y + dx*slope
		for y := max(int(middle-spread+0.5), 0); y <= min(int(middle+spread-0.5), rows-1); y++ {
			dy := float64(y) + 0.5 - a.Y
			distance := math.Abs(dy*unit.X - dx*unit.Y)
			if t := dx*unit.X + dy*unit.Y; t < 0 || t > length {
				distance = Point{distance, t - clamp(t, 0, length)}.Len()
			}
			p := pixel{int32(x), int32(y)}
			if steep {
				p.x, p.y = p.y, p.x
			}
			cover, old := uint8(255*clamp(reach-distance, 0, 1)), &k.cover[int(p.y)*s.width+int(p.x)]
			if cover > *old {
				if *old == 0 {
					k.touched = append(k.touched, p)
				}
				*old = cover
			}
		}
	}
}

// hairline draws a polyline one pixel wide by Wu's method, which is several
// times cheaper than stroke.
func (s *surface) hairline(line []Point, c color.NRGBA) {
	k := inkOf(c)
	// The inset keeps both pixels of every step on the surface.
	window := sized(Point{}, float64(s.width), float64(s.height)).grown(-1)
	if s.width < 3 || s.height < 3 {
		return
	}
	for i := 1; i < len(line); i++ {
		a, b, ok := clip(line[i-1], line[i], window)
		if !ok {
			continue
		}
		a, b, steep := alongX(a, b)
		forward, across := 4, s.stride
		if steep {
			forward, across = across, forward
		}
		slope := (b.Y - a.Y) / (b.X - a.X)
		for x, end := int(a.X+0.5), int(b.X+0.5); x < end; x++ {
			y := int(256 * (a.Y + (float64(x)+0.5-a.X)*slope - 0.5))
			offset := x*forward + y>>8*across
			s.blend(offset, k, uint32(256-y&255))
			s.blend(offset+across, k, uint32(y&255))
		}
	}
}

// alongX swaps the axes of a steep segment, and orders its ends by x.
func alongX(a, b Point) (from, to Point, steep bool) {
	if steep = math.Abs(b.Y-a.Y) > math.Abs(b.X-a.X); steep {
		a, b = Point{a.Y, a.X}, Point{b.Y, b.X}
	}
	if a.X > b.X {
		a, b = b, a
	}
	return a, b, steep
}

// clip returns the part of a segment that is in window (Liang and Barsky).
func clip(a, b Point, window Rect) (from, to Point, ok bool) {
	if window.Contains(a) && window.Contains(b) {
		return a, b, true
	}
	if !Span(a, b).overlaps(window) {
		return a, b, false
	}
	along, enter, leave := b.Sub(a), 0.0, 1.0
	narrow := func(start, step, low, high float64) {
		if step != 0 {
			t0, t1 := (low-start)/step, (high-start)/step
			enter, leave = max(enter, min(t0, t1)), min(leave, max(t0, t1))
		}
	}
	narrow(a.X, along.X, window.Min.X, window.Max.X)
	narrow(a.Y, along.Y, window.Min.Y, window.Max.Y)
	// Rounding can leave the cut ends of a very long segment just outside.
	return window.nearest(a.Add(along.Mul(enter))), window.nearest(a.Add(along.Mul(leave))), enter < leave
}
