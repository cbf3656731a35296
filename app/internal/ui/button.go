package ui

import (
	"image/color"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

type buttonKind uint8

const (
	flatButton buttonKind = iota
	primaryButton
	outlinedButton
	linkButton
)

// Button is a button whose text, such as "→ Step", may start with a glyph. It
// never takes the keyboard focus, and never gets narrower when its text changes.
type Button struct {
	hoverWidget
	OnTapped func()

	kind     buttonKind
	text     string
	width    float32
	disabled bool
}

// NewButton returns a flat toolbar button.
func NewButton(text string, tapped func()) *Button { return newButton(flatButton, text, tapped) }

// NewPrimaryButton returns a button filled with the accent colour.
func NewPrimaryButton(text string, tapped func()) *Button {
	return newButton(primaryButton, text, tapped)
}

// NewOutlinedButton returns a button for forms and dialogs.
func NewOutlinedButton(text string, tapped func()) *Button {
	return newButton(outlinedButton, text, tapped)
}

// NewLink returns a button that looks like a link.
func NewLink(text string, tapped func()) *Button { return newButton(linkButton, text, tapped) }

func newButton(kind buttonKind, text string, tapped func()) *Button {
	b := &Button{OnTapped: tapped, kind: kind, text: text}
	b.extend(b, nil)
	return b.Reserve(text)
}

// Reserve makes room for texts that the button will have later, so that its
// neighbours stay still. It returns b.
func (b *Button) Reserve(texts ...string) *Button {
	for _, text := range texts {
		b.width = max(b.width, b.font().Width(text))
	}
	return b
}

// WithTip gives the button a tooltip, and returns it.
func (b *Button) WithTip(tip string) *Button {
	b.onHover = tipBelow(b, tip)
	return b
}

// Text returns the button's text.
func (b *Button) Text() string { return b.text }

// SetText changes the button's text.
func (b *Button) SetText(text string) {
	b.text = text
	b.Reserve(text).Refresh()
}

// SetEnabled says whether the button answers taps. One that does not is dimmed.
func (b *Button) SetEnabled(enabled bool) {
	if b.disabled == enabled {
		b.disabled = !enabled
		b.Refresh()
	}
}

// Tapped implements fyne.Tappable.
func (b *Button) Tapped(*fyne.PointEvent) {
	if !b.disabled && b.OnTapped != nil {
		showTipOf(b, fyne.Position{}, "")
		panics.Guard(b.OnTapped)
	}
}

// Cursor implements desktop.Cursorable.
func (b *Button) Cursor() desktop.Cursor {
	if b.kind == linkButton && !b.disabled {
		return desktop.PointerCursor
	}
	return desktop.DefaultCursor
}

// CreateRenderer implements fyne.Widget.
func (b *Button) CreateRenderer() fyne.WidgetRenderer { return paint.NewRenderer(b, b.draw, b.minSize) }

func (b *Button) font() paint.Font {
	switch b.kind {
	case primaryButton:
		return paint.Strong
	case linkButton:
		return paint.Small
	}
	return paint.Body
}

func (b *Button) minSize() fyne.Size {
	switch b.kind {
	case linkButton:
		return fyne.NewSize(b.width, 22)
	case flatButton:
		return fyne.NewSize(b.width+22, controlHeight)
	}
	return fyne.NewSize(max(b.width+32, 80), controlHeight)
}

func (b *Button) draw(p *paint.Painter, box paint.Box) {
	lit := b.hovered >= 0 && !b.disabled
	var fill, outline color.NRGBA
	ink := colors.Text
	switch b.kind {
	case primaryButton:
		fill, ink = colors.Accent, colors.Bar
		if b.disabled {
			fill = colors.Hover
		}
	case outlinedButton:
		fill, outline = colors.Card, colors.Border
	case linkButton:
		ink = colors.Accent
	}
	if b.disabled {
		ink = faded()
	}
	if b.kind == linkButton {
		if width := p.Text(box, b.text, b.font(), ink); lit {
			p.Fill(paint.Box{Y: box.H/2 + 7, W: width, H: 1}, 0, ink)
		}
		return
	}
	if lit && b.kind == primaryButton {
		fill = theme.Mix(fill, colors.Text, 0.2)
	} else if lit {
		fill = colors.Hover
	}
	box = box.Inset(0, max(box.H-controlHeight, 0)/2)
	p.Frame(box, controlRadius, fill, outline)
	text := b.text
	if b.kind == flatButton && box.W < b.width {
		text, _, _ = strings.Cut(text, " ") // its glyph, in a short toolbar
	}
	p.TextCentre(box, text, b.font(), ink)
}
