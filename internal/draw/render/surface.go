package render

import (
	"encoding/binary"
	"image"
	"image/color"
	"math"
)

// surface draws shapes, in pixels, on an opaque image, and clips them to it.
type surface struct {
	pix                   []byte
	stride, width, height int
}

func newSurface(img *image.RGBA) surface {
	return surface{img.Pix, img.Stride, img.Rect.Dx(), img.Rect.Dy()}
}

// ink is a colour packed for blending, with an opacity from 0 to 256.
type ink struct{ rgb, opacity uint32 }

func inkOf(c color.NRGBA) ink {
	return ink{uint32(c.R) | uint32(c.G)<<8 | uint32(c.B)<<16, uint32(c.A) + uint32(c.A)>>7}
}

// faded returns c at a share of its opacity.
func faded(c color.NRGBA, share float64) color.NRGBA {
	c.A = uint8(float64(c.A) * share)
	return c
}

// blend lays ink on the pixel at a byte offset, with a cover from 0 to 256.
// Red and blue share one multiplication.
func (s *surface) blend(offset int, k ink, cover uint32) {
	pixel := s.pix[offset : offset+4]
	old, a := binary.LittleEndian.Uint32(pixel), cover*k.opacity>>8
	redBlue := (k.rgb&0xff00ff)*a + (old&0xff00ff)*(256-a)
	green := (k.rgb&0xff00)*a + (old&0xff00)*(256-a)
	binary.LittleEndian.PutUint32(pixel, (redBlue&0xff00ff00|green&0xff0000)>>8|0xff000000)
}

// plot blends one pixel, with a cover from 0 to 1.
func (s *surface) plot(x, y int, k ink, cover float64) {
	if cover > 0 && uint(x) < uint(s.width) && uint(y) < uint(s.height) {
		s.blend(y*s.stride+4*x, k, uint32(cover*256))
	}
}

func (s *surface) fill(x0, y0, x1, y1 int, k ink) {
	x0, y0, x1, y1 = max(x0, 0), max(y0, 0), min(x1, s.width), min(y1, s.height)
	if x0 >= x1 || y0 >= y1 || k.opacity == 0 {
		return
	}
	start, length := y0*s.stride+4*x0, 4*(x1-x0)
	if k.opacity < 256 {
		for y := y0; y < y1; y, start = y+1, start+s.stride {
			for offset := start; offset < start+length; offset += 4 {
				s.blend(offset, k, 256)
			}
		}
		return
	}
	first := s.pix[start : start+length]
	for i := 0; i < length; i += 4 {
		binary.LittleEndian.PutUint32(first[i:], k.rgb|0xff000000)
	}
	for y := y0 + 1; y < y1; y++ {
		start += s.stride
		copy(s.pix[start:], first)
	}
}

func (s *surface) fillRect(r image.Rectangle, c color.NRGBA) {
	s.fill(r.Min.X, r.Min.Y, r.Max.X, r.Max.Y, inkOf(c))
}

// snap moves r to whole pixels, so that its edges are crisp. Its size is
// rounded apart from its position, so that it does not quiver as it moves.
func snap(r Rect) image.Rectangle {
	corner := image.Pt(round(r.Min.X), round(r.Min.Y))
	size := image.Pt(max(round(r.Max.X-r.Min.X), 1), max(round(r.Max.Y-r.Min.Y), 1))
	return image.Rectangle{corner, corner.Add(size)}
}

func round(v float64) int { return int(math.Floor(v + 0.5)) }

// roundRect fills a rectangle with rounded corners.
func (s *surface) roundRect(r image.Rectangle, radius float64, c color.NRGBA) {
	k, n := inkOf(c), min(round(radius), r.Dx()/2, r.Dy()/2)
	s.fill(r.Min.X+n, r.Min.Y, r.Max.X-n, r.Min.Y+n, k)
	s.fill(r.Min.X, r.Min.Y+n, r.Max.X, r.Max.Y-n, k)
	s.fill(r.Min.X+n, r.Max.Y-n, r.Max.X-n, r.Max.Y, k)
	s.corners(r, n, n+1, k)
}

// outline draws a border just inside a rounded rectangle: in dashes of the
// given length, or whole if that is 0.
func (s *surface) outline(r image.Rectangle, radius float64, width, dash int, c color.NRGBA) {
	k, n := inkOf(c), min(max(round(radius), width), r.Dx()/2, r.Dy()/2)
	dashes(r.Min.X+n, r.Max.X-n, dash, s.width, func(from, to int) {
		s.fill(from, r.Min.Y, to, r.Min.Y+width, k)
		s.fill(from, r.Max.Y-width, to, r.Max.Y, k)
	})
	dashes(r.Min.Y+n, r.Max.Y-n, dash, s.height, func(from, to int) {
		s.fill(r.Min.X, from, r.Min.X+width, to, k)
		s.fill(r.Max.X-width, from, r.Max.X, to, k)
	})
	s.corners(r, n, width, k)
}

// dashes divides a side evenly, with a gap at each end to set off the corners,
// and stops at limit.
func dashes(from, to, dash, limit int, draw func(from, to int)) {
	if dash == 0 {
		draw(from, to)
		return
	}
	parts := (to-from)/dash | 1
	at := func(part int) int { return from + (to-from)*part/parts }
	for part := 1; part < parts && at(part) < limit; part += 2 {
		draw(at(part), at(part+1))
	}
}

// corners draws the four quarter rings of a rounded rectangle.
func (s *surface) corners(r image.Rectangle, radius, width int, k ink) {
	outer, inner := float64(radius), float64(radius-width)
	for y := range radius {
		for x := range radius {
			d := Point{outer - float64(x) - 0.5, outer - float64(y) - 0.5}.Len()
			cover := clamp(outer-d+0.5, 0, 1) - clamp(inner-d+0.5, 0, 1)
			s.plot(r.Min.X+x, r.Min.Y+y, k, cover)
			s.plot(r.Max.X-1-x, r.Min.Y+y, k, cover)
			s.plot(r.Min.X+x, r.Max.Y-1-y, k, cover)
			s.plot(r.Max.X-1-x, r.Max.Y-1-y, k, cover)
		}
	}
}

// A shape gives the distance of an offset from its edge, negative inside.
type shape func(offset Point, radius float64) float64

func disc(offset Point, radius float64) float64 { return offset.Len() - radius }

func diamond(offset Point, radius float64) float64 {
	return (math.Abs(offset.X) + math.Abs(offset.Y) - 1.35*radius) / math.Sqrt2
}

// arrowhead is a triangle that points right.
func arrowhead(offset Point, radius float64) float64 {
	return max(-offset.X, offset.X/2+math.Abs(offset.Y)*0.866) - radius*0.6
}

// turned is an arrowhead that points along a unit vector.
func turned(x, y float64) shape {
	return func(offset Point, radius float64) float64 {
		return arrowhead(Point{offset.X*x + offset.Y*y, offset.Y*x - offset.X*y}, radius)
	}
}

// mark draws a small shape, which must lie within 1.4 radii of its centre.
func (s *surface) mark(form shape, centre Point, radius float64, c color.NRGBA) {
	k, reach := inkOf(c), 1.4*radius
	for y := max(int(centre.Y-reach), 0); y <= min(int(centre.Y+reach), s.height-1); y++ {
		for x := max(int(centre.X-reach), 0); x <= min(int(centre.X+reach), s.width-1); x++ {
			offset := Point{float64(x) + 0.5, float64(y) + 0.5}.Sub(centre)
			s.plot(x, y, k, clamp(0.5-form(offset, radius), 0, 1))
		}
	}
}
