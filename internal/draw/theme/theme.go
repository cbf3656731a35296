// Package theme holds the colours, fonts and number formats that the canvas and
// the panels share, so that a thing looks the same wherever it is drawn.
package theme

import (
	"image/color"
	"math"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/dejavu/dejavusansbold"
	"codeberg.org/go-fonts/dejavu/dejavusansmono"

	"github.com/gradwire/gradwire/tensor"
)

// The fonts, as TrueType files.
var (
	Regular = dejavusans.TTF
	Bold    = dejavusansbold.TTF
	Mono    = dejavusansmono.TTF
)

// Colors gives each role on screen its colour.
type Colors struct {
	Canvas, Grid, Panel, Bar, Field, Card, Border, Hover color.NRGBA
	Text, Muted, Wire                                    color.NRGBA
	Accent, Problem, Paused, Time, Gradient              color.NRGBA
	Negative, Positive, NaN, Inf                         color.NRGBA
	families                                             map[string]color.NRGBA
	kinds                                                map[Kind]color.NRGBA
}

// Dark is light text on dark ground. No theme tells two states apart by red
// against green: signs are blue against orange, and green only marks a family or a type.
var Dark = &Colors{
	Canvas: rgb(0x16181d), Grid: rgb(0x2a2e37), Panel: rgb(0x1e2128), Bar: rgb(0x121418),
	Field: rgb(0x14161a), Card: rgb(0x272b34), Border: rgb(0x3a404c), Hover: rgb(0x2f3440),
	Text: rgb(0xe6e9ef), Muted: rgb(0x939bab), Wire: rgb(0x7d879b),
	Accent: rgb(0x5b9df5), Problem: rgb(0xf2606f), Paused: rgb(0xf2c94c), Time: rgb(0xeb9649), Gradient: rgb(0xa786f0),
	Negative: rgb(0x4f86d0), Positive: rgb(0xd0843f), NaN: rgb(0xff4fd8), Inf: rgb(0xf5e663),
	families: map[string]color.NRGBA{
		"Sources": rgb(0x4cb782), "Maths": rgb(0x5b9df5), "Trigonometry": rgb(0x5b9df5), "Compare": rgb(0x8fa7d6), "Reduce": rgb(0xeb9649),
		"Network": rgb(0x3ab7c6), "Control": rgb(0xa786f0), "Shape": rgb(0xd6b85a),
	},
	kinds: map[Kind]color.NRGBA{
		WideFloat: rgb(0x5b9df5), HalfFloat: rgb(0x45d6d0), TinyFloat: rgb(0xb99af7), WideInteger: rgb(0x5cb860),
		NarrowInteger: rgb(0xf0a04b), Truth: rgb(0xd9dde5), Text: rgb(0xf09bbd),
	},
}

// Light is dark text on light ground. Each role keeps the hue that it has in Dark.
var Light = &Colors{
	Canvas: rgb(0xf1f3f6), Grid: rgb(0xd3d8e0), Panel: rgb(0xf9fafc), Bar: rgb(0xeaedf2),
	Field: rgb(0xffffff), Card: rgb(0xffffff), Border: rgb(0xc2c8d3), Hover: rgb(0xe3e8f0),
	Text: rgb(0x1b1f27), Muted: rgb(0x565f70), Wire: rgb(0x717b8f),
	Accent: rgb(0x1a5fc8), Problem: rgb(0xbf2138), Paused: rgb(0x826200), Time: rgb(0xa34f06), Gradient: rgb(0x6f42d0),
	Negative: rgb(0x5590dd), Positive: rgb(0xdd8a3c), NaN: rgb(0xb5128f), Inf: rgb(0x6e6a00),
	families: map[string]color.NRGBA{
		"Sources": rgb(0x17794a), "Maths": rgb(0x1a5fc8), "Trigonometry": rgb(0x1a5fc8), "Compare": rgb(0x4c6499), "Reduce": rgb(0xa34f06),
		"Network": rgb(0x08737f), "Control": rgb(0x6f42d0), "Shape": rgb(0x7f6709),
	},
	kinds: map[Kind]color.NRGBA{
		WideFloat: rgb(0x1a5fc8), HalfFloat: rgb(0x00969c), TinyFloat: rgb(0x8a4fe0), WideInteger: rgb(0x2f7d20),
		NarrowInteger: rgb(0xc96a00), Truth: rgb(0x2b303a), Text: rgb(0xc7508a),
	},
}

// IsDark reports whether the theme's ground is darker than its text.
func (c *Colors) IsDark() bool { return c.Panel.G < c.Text.G }

// Family returns the colour of a family of operations.
func (c *Colors) Family(name string) color.NRGBA {
	if known, ok := c.families[name]; ok {
		return known
	}
	return c.Muted
}

// Kind is a set of element types that share a colour. The zero value is for a type that is not known.
type Kind uint8

// The kinds of element type. A wide one has 32 bits or 64.
const (
	WideFloat Kind = iota + 1
	HalfFloat
	TinyFloat
	WideInteger
	NarrowInteger
	Truth
	Text
)

// KindOf returns the kind of an element type.
func KindOf(dtype tensor.DType) Kind {
	switch bits := dtype.Bits(); {
	case dtype == tensor.String:
		return Text
	case dtype == tensor.Bool:
		return Truth
	case dtype.IsInteger() && bits >= 32:
		return WideInteger
	case dtype.IsInteger():
		return NarrowInteger
	case bits >= 32:
		return WideFloat
	case bits == 16:
		return HalfFloat
	}
	return TinyFloat
}

// Port returns the colour of a port that has a kind of element type.
func (c *Colors) Port(kind Kind) color.NRGBA {
	if known, ok := c.kinds[kind]; ok {
		return known
	}
	return c.Wire
}

// Heat returns the colour of value on a scale from -limit to limit. NaN and
// the infinities get colours that no finite value has.
func (c *Colors) Heat(value, limit float64) color.NRGBA {
	switch {
	case math.IsNaN(value):
		return c.NaN
	case math.IsInf(value, 0):
		return c.Inf
	case limit == 0:
		return Mix(c.Card, c.Border, 0.5)
	}
	end := c.Positive
	if value < 0 {
		end = c.Negative
	}
	return Mix(Mix(c.Card, c.Border, 0.5), end, min(math.Abs(value)/limit, 1))
}

// Mix returns the colour that lies share of the way from a to b.
func Mix(a, b color.NRGBA, share float64) color.NRGBA {
	mix := func(x, y uint8) uint8 { return uint8(math.Round(float64(x) + share*(float64(y)-float64(x)))) }
	return color.NRGBA{mix(a.R, b.R), mix(a.G, b.G), mix(a.B, b.B), mix(a.A, b.A)}
}

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}
