package render

import (
	"image"
	"image/color"
	"math"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

const (
	phases     = 4       // positions that a glyph can take within a pixel
	sizeSteps  = 4       // sizes that are cached to a pixel
	cacheBytes = 8 << 20 // beyond this the cache starts again
	capHeight  = 0.73    // in ems
)

type glyphKey struct {
	font        *sfnt.Font
	glyph       sfnt.GlyphIndex
	phase, size uint16
	_           uint16 // without padding the key hashes as plain memory
}

// glyphCache holds rasterised glyphs, each placed relative to its pen position.
type glyphCache struct {
	masks  map[glyphKey]*image.Alpha
	bytes  int
	buffer sfnt.Buffer
	raster vector.Rasterizer
}

// draw writes a label from the left end of its middle line, at so many pixels
// to the unit of its size.
func (g *glyphCache) draw(s *surface, l label, at Point, pixels float64, c color.NRGBA) {
	face, size, k := l.face(), l.size*pixels, inkOf(c)
	baseline, pen := round(at.Y+size*capHeight/2), math.Round(at.X)
	if float64(baseline)+size < 0 || float64(baseline)-2*size > float64(s.height) {
		return
	}
	for _, r := range l.text {
		letter, x := face.letter(r), math.Floor(pen)
		mask := g.mask(glyphKey{
			font: letter.font, glyph: letter.glyph, phase: uint16((pen - x) * phases), size: uint16(round(size * sizeSteps)),
		})
		s.stamp(mask, image.Pt(int(x), baseline), k)
		pen += letter.advance * size
	}
}

func (g *glyphCache) mask(key glyphKey) *image.Alpha {
	mask, ok := g.masks[key]
	if !ok {
		if g.masks == nil || g.bytes > cacheBytes {
			g.masks, g.bytes = map[glyphKey]*image.Alpha{}, 0
		}
		mask = g.rasterise(key)
		g.masks[key] = mask
		g.bytes += len(mask.Pix) + 100
	}
	return mask
}

func (g *glyphCache) rasterise(key glyphKey) *image.Alpha {
	segments, err := key.font.LoadGlyph(&g.buffer, key.glyph, fixed.Int26_6(key.size)*64/sizeSteps, nil)
	if err != nil || len(segments) == 0 {
		return &image.Alpha{}
	}
	b := segments.Bounds()
	box := image.Rect(b.Min.X.Floor(), b.Min.Y.Floor(), b.Max.X.Ceil()+1, b.Max.Y.Ceil())
	g.raster.Reset(box.Dx(), box.Dy())
	for _, segment := range segments {
		var x, y [3]float32
		for i, p := range segment.Args {
			x[i] = float32(p.X)/64 - float32(box.Min.X) + float32(key.phase)/phases
			y[i] = float32(p.Y)/64 - float32(box.Min.Y)
		}
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			g.raster.MoveTo(x[0], y[0])
		case sfnt.SegmentOpLineTo:
			g.raster.LineTo(x[0], y[0])
		case sfnt.SegmentOpQuadTo:
			g.raster.QuadTo(x[0], y[0], x[1], y[1])
		case sfnt.SegmentOpCubeTo:
			g.raster.CubeTo(x[0], y[0], x[1], y[1], x[2], y[2])
		}
	}
	mask := image.NewAlpha(box)
	g.raster.Draw(mask, box, image.Opaque, image.Point{})
	// Blending in sRGB starves thin light strokes, so lift partial cover.
	for i, a := range mask.Pix {
		mask.Pix[i] = a + uint8(int(a)*int(255-a)/600)
	}
	return mask
}

// stamp lays ink through a mask whose origin is put at the given pixel.
func (s *surface) stamp(mask *image.Alpha, at image.Point, k ink) {
	area := mask.Rect.Add(at).Intersect(image.Rect(0, 0, s.width, s.height))
	for y := area.Min.Y; y < area.Max.Y; y++ {
		offset := y*s.stride + 4*area.Min.X
		for i, cover := range mask.Pix[mask.PixOffset(area.Min.X-at.X, y-at.Y):][:area.Dx()] {
			if cover != 0 {
				s.blend(offset+4*i, k, uint32(cover)+1)
			}
		}
	}
}
