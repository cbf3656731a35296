package render

import (
	"image"
	"image/color"
	"math"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

const (
	phases     = 4       // positions that a glyph can take within a pixel
	sizeSteps  = 4       // sizes that are cached to a pixel
	cacheBytes = 8 << 20 // beyond this the cache starts again
	capHeight  = 0.73    // in ems
)

type glyphKey struct {
	font        *sfnt.Font
	char        rune
	phase, size uint16 // with no padding, the key hashes as plain memory
}

// glyphCache holds rasterised glyphs, each placed relative to its pen position.
type glyphCache struct {
	masks map[glyphKey]*image.Alpha
	bytes int
	// face is kept for the next glyph, which is mostly of the same font and size.
	face   font.Face
	faceOf glyphKey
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
			font: letter.font, char: letter.char, phase: uint16((pen - x) * phases), size: uint16(round(size * sizeSteps)),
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
	if key.font != g.faceOf.font || key.size != g.faceOf.size {
		g.face, _ = opentype.NewFace(key.font, &opentype.FaceOptions{Size: float64(key.size) / sizeSteps, DPI: 72}) // it cannot fail
		g.faceOf = key
	}
	place, drawn, _, _, _ := g.face.Glyph(fixed.Point26_6{X: fixed.I(int(key.phase)) / phases}, key.char)
	mask, ok := drawn.(*image.Alpha)
	if !ok {
		return &image.Alpha{}
	}
	mask = &image.Alpha{Pix: slices.Clone(mask.Pix), Stride: mask.Stride, Rect: place} // the face draws over its own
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
