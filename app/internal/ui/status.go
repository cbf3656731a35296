package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

// StatusBar is the strip along the bottom of the window.
type StatusBar struct {
	widget.BaseWidget
	message, right string
	failed         bool
}

// NewStatusBar returns an empty status bar.
func NewStatusBar() *StatusBar {
	s := &StatusBar{}
	s.ExtendBaseWidget(s)
	return s
}

// Message returns the text at the left.
func (s *StatusBar) Message() string { return s.message }

// SetMessage shows text at the left, elided to fit.
func (s *StatusBar) SetMessage(text string) {
	s.message, s.failed = text, false
	s.Refresh()
}

// SetError is SetMessage in the colour of a problem.
func (s *StatusBar) SetError(text string) {
	s.message, s.failed = text, true
	s.Refresh()
}

// SetRight shows a short text at the right.
func (s *StatusBar) SetRight(text string) {
	s.right = text
	s.Refresh()
}

// CreateRenderer implements fyne.Widget.
func (s *StatusBar) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(s, s.draw, fixedSize(2*Margin, 25))
}

func (s *StatusBar) draw(p *paint.Painter, box paint.Box) {
	p.Fill(box, 0, colors.Bar)
	box = box.Inset(12, 0)
	box.CutRight(p.TextRight(box, s.right, paint.Small, colors.Muted) + Margin)
	ink := colors.Muted
	if s.failed {
		ink = colors.Problem
	}
	p.Text(box, s.message, paint.Small, ink)
}
