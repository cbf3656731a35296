package theme

import (
	"image/color"
	"math"
	"testing"

	"github.com/gradwire/gradwire/tensor"
)

// contrast is the ratio that WCAG 2 defines.
func contrast(a, b color.NRGBA) float64 {
	linear := func(channel uint8) float64 {
		v := float64(channel) / 255
		if v <= 0.04045 {
			return v / 12.92
		}
		return math.Pow((v+0.055)/1.055, 2.4)
	}
	luminance := func(c color.NRGBA) float64 {
		return 0.2126*linear(c.R) + 0.7152*linear(c.G) + 0.0722*linear(c.B) + 0.05
	}
	return max(luminance(a), luminance(b)) / min(luminance(a), luminance(b))
}

func TestTextIsReadableOnEveryGround(t *testing.T) {
	for theme, c := range map[string]*Colors{"dark": Dark, "light": Light} {
		if c.IsDark() != (theme == "dark") {
			t.Errorf("%s: IsDark is %v", theme, c.IsDark())
		}
		inks := map[string]color.NRGBA{"Text": c.Text, "Muted": c.Muted, "Accent": c.Accent, "Problem": c.Problem,
			"Paused": c.Paused, "Time": c.Time, "Gradient": c.Gradient, "NaN": c.NaN, "Inf": c.Inf}
		for family := range Dark.families {
			inks[family] = c.families[family]
		}
		for name, ground := range map[string]color.NRGBA{
			"Canvas": c.Canvas, "Panel": c.Panel, "Bar": c.Bar, "Field": c.Field, "Card": c.Card,
		} {
			for role, ink := range inks {
				if ratio := contrast(ink, ground); ratio < 4.5 || ink.A != 0xff {
					t.Errorf("%s: %s on %s has a contrast of %.2f, want 4.5", theme, role, name, ratio)
				}
			}
		}
		if ratio := contrast(c.Wire, c.Canvas); ratio < 3 {
			t.Errorf("%s: wires have a contrast of %.2f, want 3", theme, ratio)
		}
	}
}

func TestEachKindOfTypeHasAPortColourOfItsOwn(t *testing.T) {
	for theme, c := range map[string]*Colors{"dark": Dark, "light": Light} {
		kinds := map[color.NRGBA]Kind{c.Wire: 0, c.Problem: 0}
		for _, dtype := range tensor.DTypes() {
			kind := KindOf(dtype)
			ink := c.Port(kind)
			if other, taken := kinds[ink]; taken && other != kind {
				t.Errorf("%s: the colour of %v means something else too", theme, dtype)
			}
			if kinds[ink] = kind; min(contrast(ink, c.Canvas), contrast(ink, c.Card)) < 3 {
				t.Errorf("%s: a port of %v has a contrast below 3", theme, dtype)
			}
		}
		if len(kinds) != 2+int(Text) {
			t.Errorf("%s: there are %d colours", theme, len(kinds)-2)
		}
	}
}
