// Package ui holds the parts from which the window is assembled: the theme,
// buttons, tabs, fields, lists, the palette and dialogs.
//
// Nothing here knows of documents or operations, and every colour comes from
// Colors. All of it belongs to the UI thread. Setters never call the
// callbacks that report what the user did, except where their comment says so.
//
// The parts that take the keyboard pass on what they do not use: Enter and
// Escape go to the open modal dialog, and with none open, function keys go to
// the handler set with the canvas's SetOnTypedKey.
package ui

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/look"
)

// Margin is the space between a panel's edge and its content.
const Margin = 16

const (
	controlHeight = 28
	controlRadius = 5
)

var (
	// Colors is the theme in use. Read it when drawing, or keep a pointer to one of its fields.
	Colors = paint.Colors
	colors = paint.Colors

	regularFont = fyne.NewStaticResource("DejaVuSans.ttf", withLineGap(look.Regular))
	boldFont    = fyne.NewStaticResource("DejaVuSans-Bold.ttf", withLineGap(look.Bold))
	monoFont    = fyne.NewStaticResource("DejaVuSansMono.ttf", withLineGap(look.Mono))
)

func faded() color.NRGBA { return look.Mix(colors.Panel, colors.Muted, 0.55) }

func chosen() color.NRGBA { return look.Mix(colors.Panel, colors.Accent, 0.25) }

// inputBorder is lighter than other borders on a dark ground, where an empty check box would be hard to see.
func inputBorder() color.NRGBA {
	if colors.IsDark() {
		return look.Mix(colors.Border, colors.Muted, 0.25)
	}
	return colors.Border
}

// shadow darkens what is under it. A light ground needs less of it.
func shadow(alpha uint8) color.NRGBA {
	if colors.IsDark() {
		return translucent(colors.Bar, alpha)
	}
	return translucent(colors.Text, alpha/4)
}

func themeColors() map[fyne.ThemeColorName]color.NRGBA {
	return map[fyne.ThemeColorName]color.NRGBA{
		theme.ColorNameBackground:          colors.Panel,
		theme.ColorNameButton:              colors.Hover,
		theme.ColorNameDisabled:            faded(),
		theme.ColorNameDisabledButton:      colors.Card,
		theme.ColorNameError:               colors.Problem,
		theme.ColorNameFocus:               translucent(colors.Accent, 0x40),
		theme.ColorNameForegroundOnError:   colors.Bar,
		theme.ColorNameForegroundOnPrimary: colors.Bar,
		theme.ColorNameForegroundOnSuccess: colors.Bar,
		theme.ColorNameForegroundOnWarning: colors.Bar,
		theme.ColorNameHeaderBackground:    colors.Panel,
		theme.ColorNameHover:               translucent(colors.Muted, 0x28), // stock buttons blend it over their own colour
		theme.ColorNameHyperlink:           colors.Accent,
		theme.ColorNameInputBackground:     colors.Field,
		theme.ColorNameInputBorder:         inputBorder(),
		theme.ColorNameMenuBackground:      colors.Card,
		theme.ColorNameOverlayBackground:   colors.Card,
		theme.ColorNamePlaceHolder:         colors.Muted,
		theme.ColorNamePressed:             translucent(colors.Muted, 0x40),
		theme.ColorNamePrimary:             colors.Accent,
		theme.ColorNameScrollBar:           translucent(colors.Muted, 0x70),
		theme.ColorNameScrollBarBackground: {},
		theme.ColorNameSelection:           translucent(colors.Accent, 0x55),
		theme.ColorNameSeparator:           colors.Border,
		theme.ColorNameShadow:              shadow(0x70),
		theme.ColorNameSuccess:             colors.Family("Sources"),
		theme.ColorNameWarning:             colors.Paused,
	}
}

var themeSizes = map[fyne.ThemeSizeName]float32{
	theme.SizeNameText:            paint.Body.Size,
	theme.SizeNameCaptionText:     11,
	theme.SizeNameSubHeadingText:  paint.Heading.Size,
	theme.SizeNameHeadingText:     18,
	theme.SizeNameInlineIcon:      16,
	theme.SizeNameInnerPadding:    6,
	theme.SizeNameLineSpacing:     3,
	theme.SizeNamePadding:         4,
	theme.SizeNameInputRadius:     controlRadius,
	theme.SizeNameSelectionRadius: 4,
	theme.SizeNameScrollBar:       9,
	theme.SizeNameScrollBarSmall:  4,
	theme.SizeNameScrollBarRadius: 4,
}

// Theme returns the compact theme that makes stock widgets match this package's, in the present Colors.
func Theme() fyne.Theme { return &stockTheme{themeColors()} }

// SetColors changes the theme of the whole application.
func SetColors(to *look.Colors) {
	paint.SetColors(to)
	fyne.CurrentApp().Settings().SetTheme(Theme())
}

type stockTheme struct {
	colors map[fyne.ThemeColorName]color.NRGBA
}

func (t *stockTheme) Color(name fyne.ThemeColorName, _ fyne.ThemeVariant) color.Color {
	if name == theme.ColorNameForeground {
		// Menus draw their keys with the low byte of 95% of this alpha, which for
		// an opaque colour is nearly invisible. This one is opaque at 8 bits.
		r, g, b, _ := colors.Text.RGBA()
		return color.RGBA64{R: uint16(r), G: uint16(g), B: uint16(b), A: 0xff70}
	}
	if known, ok := t.colors[name]; ok {
		return known
	}
	if colors.IsDark() {
		return theme.DefaultTheme().Color(name, theme.VariantDark)
	}
	return theme.DefaultTheme().Color(name, theme.VariantLight)
}

func (*stockTheme) Font(style fyne.TextStyle) fyne.Resource {
	switch {
	case style.Symbol:
		return theme.DefaultTheme().Font(style)
	case style.Monospace:
		return monoFont
	case style.Bold:
		return boldFont
	}
	return regularFont
}

func (*stockTheme) Icon(name fyne.ThemeIconName) fyne.Resource {
	return theme.DefaultTheme().Icon(name)
}

func (*stockTheme) Size(name fyne.ThemeSizeName) float32 {
	if known, ok := themeSizes[name]; ok {
		return known
	}
	return theme.DefaultTheme().Size(name)
}

func translucent(c color.NRGBA, alpha uint8) color.NRGBA {
	c.A = alpha
	return c
}
