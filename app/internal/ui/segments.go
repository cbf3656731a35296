package ui

import (
	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

const segmentHeight, segmentPadding = 22, 8

// Segments is a small row of joined buttons, of which one is on. A lone one is a switch, which a click turns on or off.
type Segments struct {
	hoverWidget
	titles   []string
	selected int
	changed  func(index int)
}

// NewSegments returns segments with the first one on. changed receives the one that the user clicks.
func NewSegments(changed func(index int), titles ...string) *Segments {
	s := &Segments{titles: titles, changed: changed}
	s.extend(s, s.segmentAt)
	return s
}

// NewSwitch returns a lone segment that is off.
func NewSwitch(title string, changed func(on bool)) *Segments {
	s := NewSegments(func(index int) { changed(index == 0) }, title)
	s.selected = -1
	return s
}

// Selected returns the index of the segment that is on, or -1.
func (s *Segments) Selected() int { return s.selected }

// Select turns a segment on, or with -1 none.
func (s *Segments) Select(index int) {
	if index != s.selected {
		s.selected = index
		s.Refresh()
	}
}

// On reports whether a switch is on.
func (s *Segments) On() bool { return s.selected == 0 }

// SetOn turns a switch on or off.
func (s *Segments) SetOn(on bool) {
	if on {
		s.Select(0)
	} else {
		s.Select(-1)
	}
}

// Tapped implements fyne.Tappable.
func (s *Segments) Tapped(event *fyne.PointEvent) {
	index := s.segmentAt(event.Position)
	switch {
	case len(s.titles) == 1 && s.On():
		index = -1
	case index < 0 || index == s.selected:
		return
	}
	s.Select(index)
	panics.Guard(func() { s.changed(index) })
}

// CreateRenderer implements fyne.Widget.
func (s *Segments) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(s, s.draw, func() (size fyne.Size) {
		for _, title := range s.titles {
			size.Width += segmentWidth(title)
		}
		return size.AddWidthHeight(0, segmentHeight)
	})
}

func segmentWidth(title string) float32 { return paint.Small.Width(title) + 2*segmentPadding }

func (s *Segments) segmentAt(at fyne.Position) int {
	for i, title := range s.titles {
		if at.X -= segmentWidth(title); at.X < 0 {
			return i
		}
	}
	return -1
}

func (s *Segments) draw(p *paint.Painter, box paint.Box) {
	box = box.Inset(0, max(box.H-segmentHeight, 0)/2)
	p.Frame(box, 5, colors.Field, colors.Border)
	for i, title := range s.titles {
		segment, ink := box.CutLeft(segmentWidth(title)), colors.Muted
		switch i {
		case s.selected:
			ink = colors.Text
			p.Fill(segment.Inset(2, 2), 3, chosen())
		case s.hovered:
			p.Fill(segment.Inset(2, 2), 3, colors.Hover)
		}
		p.TextCentre(segment, title, paint.Small, ink)
	}
}
