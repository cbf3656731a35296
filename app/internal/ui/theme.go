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
	"bytes"
	"encoding/binary"
	"image/color"

	"fyne.io/fyne/v2"
	fynetheme "fyne.io/fyne/v2/theme"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/draw/theme"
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

	regularFont = fyne.NewStaticResource("DejaVuSans.ttf", withLineGap(theme.Regular))
	boldFont    = fyne.NewStaticResource("DejaVuSans-Bold.ttf", withLineGap(theme.Bold))
	monoFont    = fyne.NewStaticResource("DejaVuSansMono.ttf", withLineGap(theme.Mono))
)

func faded() color.NRGBA { return theme.Mix(colors.Panel, colors.Muted, 0.55) }

func chosen() color.NRGBA { return theme.Mix(colors.Panel, colors.Accent, 0.25) }

// inputBorder is lighter than other borders on a dark ground, where an empty check box would be hard to see.
func inputBorder() color.NRGBA {
	if colors.IsDark() {
		return theme.Mix(colors.Border, colors.Muted, 0.25)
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
		fynetheme.ColorNameBackground:          colors.Panel,
		fynetheme.ColorNameButton:              colors.Hover,
		fynetheme.ColorNameDisabled:            faded(),
		fynetheme.ColorNameDisabledButton:      colors.Card,
		fynetheme.ColorNameError:               colors.Problem,
		fynetheme.ColorNameFocus:               translucent(colors.Accent, 0x40),
		fynetheme.ColorNameForegroundOnError:   colors.Bar,
		fynetheme.ColorNameForegroundOnPrimary: colors.Bar,
		fynetheme.ColorNameForegroundOnSuccess: colors.Bar,
		fynetheme.ColorNameForegroundOnWarning: colors.Bar,
		fynetheme.ColorNameHeaderBackground:    colors.Panel,
		fynetheme.ColorNameHover:               translucent(colors.Muted, 0x28), // stock buttons blend it over their own colour
		fynetheme.ColorNameHyperlink:           colors.Accent,
		fynetheme.ColorNameInputBackground:     colors.Field,
		fynetheme.ColorNameInputBorder:         inputBorder(),
		fynetheme.ColorNameMenuBackground:      colors.Card,
		fynetheme.ColorNameOverlayBackground:   colors.Card,
		fynetheme.ColorNamePlaceHolder:         colors.Muted,
		fynetheme.ColorNamePressed:             translucent(colors.Muted, 0x40),
		fynetheme.ColorNamePrimary:             colors.Accent,
		fynetheme.ColorNameScrollBar:           translucent(colors.Muted, 0x70),
		fynetheme.ColorNameScrollBarBackground: {},
		fynetheme.ColorNameSelection:           translucent(colors.Accent, 0x55),
		fynetheme.ColorNameSeparator:           colors.Border,
		fynetheme.ColorNameShadow:              shadow(0x70),
		fynetheme.ColorNameSuccess:             colors.Family("Sources"),
		fynetheme.ColorNameWarning:             colors.Paused,
	}
}

var themeSizes = map[fyne.ThemeSizeName]float32{
	fynetheme.SizeNameText:            paint.Body.Size,
	fynetheme.SizeNameCaptionText:     11,
	fynetheme.SizeNameSubHeadingText:  paint.Heading.Size,
	fynetheme.SizeNameHeadingText:     18,
	fynetheme.SizeNameInlineIcon:      16,
	fynetheme.SizeNameInnerPadding:    6,
	fynetheme.SizeNameLineSpacing:     3,
	fynetheme.SizeNamePadding:         4,
	fynetheme.SizeNameInputRadius:     controlRadius,
	fynetheme.SizeNameSelectionRadius: 4,
	fynetheme.SizeNameScrollBar:       9,
	fynetheme.SizeNameScrollBarSmall:  4,
	fynetheme.SizeNameScrollBarRadius: 4,
}

// Theme returns the compact theme that makes stock widgets match this package's, in the present Colors.
func Theme() fyne.Theme { return &stockTheme{themeColors()} }

// SetColors changes the theme of the whole application.
func SetColors(to *theme.Colors) {
	paint.SetColors(to)
	fyne.CurrentApp().Settings().SetTheme(Theme())
}

type stockTheme struct {
	colors map[fyne.ThemeColorName]color.NRGBA
}

func (t *stockTheme) Color(name fyne.ThemeColorName, _ fyne.ThemeVariant) color.Color {
	if name == fynetheme.ColorNameForeground {
		// Menus draw their keys with the low byte of 95% of this alpha, which for
		// an opaque colour is nearly invisible. This one is opaque at 8 bits.
		r, g, b, _ := colors.Text.RGBA()
		return color.RGBA64{R: uint16(r), G: uint16(g), B: uint16(b), A: 0xff70}
	}
	if known, ok := t.colors[name]; ok {
		return known
	}
	if colors.IsDark() {
		return fynetheme.DefaultTheme().Color(name, fynetheme.VariantDark)
	}
	return fynetheme.DefaultTheme().Color(name, fynetheme.VariantLight)
}

func (*stockTheme) Font(style fyne.TextStyle) fyne.Resource {
	switch {
	case style.Symbol:
		return fynetheme.DefaultTheme().Font(style)
	case style.Monospace:
		return monoFont
	case style.Bold:
		return boldFont
	}
	return regularFont
}

func (*stockTheme) Icon(name fyne.ThemeIconName) fyne.Resource {
	return fynetheme.DefaultTheme().Icon(name)
}

func (*stockTheme) Size(name fyne.ThemeSizeName) float32 {
	if known, ok := themeSizes[name]; ok {
		return known
	}
	return fynetheme.DefaultTheme().Size(name)
}

func translucent(c color.NRGBA, alpha uint8) color.NRGBA {
	c.A = alpha
	return c
}

// withLineGap returns a copy of a DejaVu font whose lines are a little taller.
// Fyne rounds a line's baseline down the screen and then clips to the line's
// height, which in a font with no gap cuts the tails off g, p and y.
func withLineGap(ttf []byte) []byte {
	const (
		gap = 128 // a sixteenth of an em, which makes a line of body text 16 high

		// Places in a TrueType file, its table records and its hhea table.
		tableCountAt, firstRecordAt = 4, 12
		recordSize, tableOffsetAt   = 16, 8
		lineGapAt                   = 8
	)
	ttf = bytes.Clone(ttf)
	for i := range int(binary.BigEndian.Uint16(ttf[tableCountAt:])) {
		if record := ttf[firstRecordAt+i*recordSize:]; bytes.HasPrefix(record, []byte("hhea")) {
			table := ttf[binary.BigEndian.Uint32(record[tableOffsetAt:]):]
			binary.BigEndian.PutUint16(table[lineGapAt:], gap)
		}
	}
	return ttf
}
