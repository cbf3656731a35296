package ui

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

// Check is Fyne's check box, except that it does not swallow Enter, Escape and function keys.
type Check struct{ widget.Check }

// NewCheck returns a check box. As in Fyne, SetChecked also calls changed.
func NewCheck(text string, checked bool, changed func(bool)) *Check {
	c := &Check{}
	if c.Text, c.Checked = text, checked; changed != nil {
		c.OnChanged = func(on bool) { panics.Guard(func() { changed(on) }) }
	}
	c.ExtendBaseWidget(c)
	return c
}

// TypedKey implements fyne.Focusable.
func (c *Check) TypedKey(event *fyne.KeyEvent) { passKey(focusedCanvas(c), event) }

// Select is a drop-down list. A click does not give it the keyboard focus, so
// the window's keys keep working; Tab does, and then Up and Down change it.
type Select struct {
	hoverWidget
	OnChanged func(option string)

	options  []string
	selected string
	focused  bool
}

// NewSelect returns a drop-down list that shows selected. changed may be nil.
func NewSelect(options []string, selected string, changed func(option string)) *Select {
	s := &Select{OnChanged: changed, options: options, selected: selected}
	s.extend(s, nil)
	return s
}

// Selected returns the option shown.
func (s *Select) Selected() string { return s.selected }

// SetOptions replaces the options and the one shown.
func (s *Select) SetOptions(options []string, selected string) {
	s.options, s.selected = options, selected
	s.Refresh()
}

// Tapped implements fyne.Tappable.
func (s *Select) Tapped(*fyne.PointEvent) {
	driver := fyne.CurrentApp().Driver()
	c := driver.CanvasForObject(s)
	if c == nil || len(s.options) == 0 {
		return
	}
	menu := fyne.NewMenu("")
	for _, option := range s.options {
		item := fyne.NewMenuItem(option, func() { s.choose(option) })
		item.Checked = option == s.selected
		menu.Items = append(menu.Items, item)
	}
	list := widget.NewPopUpMenu(menu, c)
	list.ShowAtPosition(driver.AbsolutePositionForObject(s).AddXY(0, s.Size().Height+2))
	list.Resize(list.MinSize().Max(fyne.NewSize(s.Size().Width, 0)))
}

// FocusGained implements fyne.Focusable.
func (s *Select) FocusGained() {
	s.focused = true
	s.Refresh()
}

// FocusLost implements fyne.Focusable.
func (s *Select) FocusLost() {
	s.focused = false
	s.Refresh()
}

// TypedRune implements fyne.Focusable.
func (s *Select) TypedRune(rune) {}

// TypedKey implements fyne.Focusable.
func (s *Select) TypedKey(event *fyne.KeyEvent) {
	switch event.Name {
	case fyne.KeySpace:
		s.Tapped(nil)
	case fyne.KeyUp:
		s.step(-1)
	case fyne.KeyDown:
		s.step(1)
	default:
		passKey(focusedCanvas(s), event)
	}
}

// CreateRenderer implements fyne.Widget.
func (s *Select) CreateRenderer() fyne.WidgetRenderer { return paint.NewRenderer(s, s.draw, s.minSize) }

func (s *Select) step(by int) {
	if next := slices.Index(s.options, s.selected) + by; next >= 0 && next < len(s.options) {
		s.choose(s.options[next])
	}
}

func (s *Select) choose(option string) {
	if option == s.selected {
		return
	}
	s.selected = option
	s.Refresh()
	if s.OnChanged != nil {
		panics.Guard(func() { s.OnChanged(option) })
	}
}

func (s *Select) minSize() fyne.Size {
	const widest, trimmings = 220, 40
	width := paint.Body.Width(s.selected)
	for _, option := range s.options {
		width = max(width, paint.Body.Width(option))
	}
	return fyne.NewSize(min(width, widest)+trimmings, controlHeight)
}

func (s *Select) draw(p *paint.Painter, box paint.Box) {
	fill, outline := colors.Card, colors.Border
	if s.hovered >= 0 {
		fill = colors.Hover
	}
	if s.focused {
		outline = colors.Accent
	}
	box = box.Inset(0, max(box.H-controlHeight, 0)/2)
	p.Frame(box, controlRadius, fill, outline)
	box.CutLeft(8)
	p.TextCentre(box.CutRight(24), "▾", paint.Body, colors.Muted)
	p.Text(box, s.selected, paint.Body, colors.Text)
}
