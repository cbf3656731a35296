package ui

import (
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

const (
	tipDelay = 500 * time.Millisecond
	tipWidth = 360
	tipLines = 14
)

// TipLayer is a window's content with room for a tooltip over it. The tip is no
// overlay, since an overlay would take the pointer from what lies under it.
type TipLayer struct {
	widget.BaseWidget
	// Later calls show on the UI thread, once the pointer has had time to rest.
	Later func(show func())

	content fyne.CanvasObject
	card    *tipCard
	asked   int // counts the requests, so that a later one cancels an earlier
}

// NewTipLayer returns what a window's content must be for ShowTip to work.
func NewTipLayer(content fyne.CanvasObject) *TipLayer {
	l := &TipLayer{content: content, card: &tipCard{}}
	l.Later = func(show func()) { time.AfterFunc(tipDelay, func() { fyne.Do(show) }) }
	l.ExtendBaseWidget(l)
	l.card.ExtendBaseWidget(l.card)
	return l
}

// CreateRenderer implements fyne.Widget.
func (l *TipLayer) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(l, func(p *paint.Painter, box paint.Box) {
		p.Fill(box, 0, colors.Panel) // Fyne's own background comes out a shade lighter than it is told
		p.Place(l.content, box)
		p.Place(l.card, box)
	}, l.content.MinSize)
}

// ShowTip shows text below a position in the window after a moment, in place of any other tip. Empty text shows none.
func ShowTip(c fyne.Canvas, at fyne.Position, text string) {
	if c == nil {
		return
	}
	l, ok := c.Content().(*TipLayer)
	if !ok {
		return
	}
	l.asked++
	if l.card.text != "" {
		l.card.text = ""
		l.card.Refresh()
	}
	if asked := l.asked; text != "" {
		l.Later(func() {
			if asked == l.asked && c.Overlays().Top() == nil {
				l.card.text, l.card.at = text, at.Subtract(fyne.CurrentApp().Driver().AbsolutePositionForObject(l))
				l.card.Refresh()
			}
		})
	}
}

// HideTip takes away the tip that is shown or awaited.
func HideTip(c fyne.Canvas) { ShowTip(c, fyne.Position{}, "") }

// showTipOf is ShowTip for a position within owner.
func showTipOf(owner fyne.CanvasObject, at fyne.Position, text string) {
	driver := fyne.CurrentApp().Driver()
	if text != "" {
		at = at.Add(driver.AbsolutePositionForObject(owner))
	}
	ShowTip(driver.CanvasForObject(owner), at, text)
}

// tipBelow returns the onHover of a widget that has one tip for all of it.
func tipBelow(owner fyne.CanvasObject, text string) func(part int) {
	return func(part int) {
		if part < 0 {
			showTipOf(owner, fyne.Position{}, "")
		} else {
			showTipOf(owner, fyne.NewPos(0, owner.Size().Height), text)
		}
	}
}

type tipCard struct {
	widget.BaseWidget
	text string
	at   fyne.Position
}

func (t *tipCard) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(t, t.draw, fixedSize(0, 0))
}

func (t *tipCard) draw(p *paint.Painter, window paint.Box) {
	const padX, padY, gap = 9, 6, 6
	lines := paint.Small.Wrap(t.text, tipWidth)
	if lines = lines[:min(len(lines), tipLines)]; len(lines) == 0 {
		return
	}
	card := paint.Box{Y: t.at.Y + gap, H: float32(len(lines))*paint.Small.LineHeight() + 2*padY}
	for _, line := range lines {
		card.W = max(card.W, paint.Small.Width(line)+2*padX)
	}
	card.X = max(min(t.at.X, window.W-card.W-gap), 0)
	if card.Y+card.H > window.H {
		card.Y = max(t.at.Y-card.H-controlHeight, 0)
	}
	p.Frame(card, controlRadius, colors.Card, colors.Wire)
	card = card.Inset(padX, padY)
	for _, line := range lines {
		p.Text(card.CutTop(paint.Small.LineHeight()), line, paint.Small, colors.Text)
	}
}
