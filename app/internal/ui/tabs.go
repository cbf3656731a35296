package ui

import (
	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

const (
	tabHeight = 32
	tabGap    = 24
)

// Tabs is a row of titles with the selected one underlined. It holds no
// pages: show the right one in OnSelected.
type Tabs struct {
	hoverWidget
	// OnSelected is called whenever the selection changes, by a click or by Select.
	OnSelected func(index int)
	// Gap is the space between titles. Where room is short it closes up, by as much as Slack.
	Gap, Slack float32

	titles   []string
	selected int
}

// NewTabs returns tabs with the first one selected.
func NewTabs(titles ...string) *Tabs {
	t := &Tabs{titles: append([]string(nil), titles...), Gap: tabGap}
	t.extend(t, t.tabAt)
	return t
}

// Selected returns the index of the selected tab.
func (t *Tabs) Selected() int { return t.selected }

// Select selects a tab, and calls OnSelected if it was not selected before.
func (t *Tabs) Select(index int) {
	if index == t.selected || index < 0 || index >= len(t.titles) {
		return
	}
	t.selected = index
	t.Refresh()
	if t.OnSelected != nil {
		panics.Guard(func() { t.OnSelected(index) })
	}
}

// SetTitle changes the title of a tab.
func (t *Tabs) SetTitle(index int, title string) {
	if t.titles[index] != title {
		t.titles[index] = title
		t.Refresh()
	}
}

// Tapped implements fyne.Tappable.
func (t *Tabs) Tapped(event *fyne.PointEvent) { t.Select(t.tabAt(event.Position)) }

// CreateRenderer implements fyne.Widget.
func (t *Tabs) CreateRenderer() fyne.WidgetRenderer { return paint.NewRenderer(t, t.draw, t.minSize) }

func (t *Tabs) minSize() fyne.Size {
	return fyne.NewSize(t.titlesWidth()+(t.Gap-t.Slack)*float32(max(len(t.titles)-1, 0)), tabHeight)
}

func (t *Tabs) titlesWidth() (width float32) {
	for _, title := range t.titles {
		width += paint.Body.Width(title)
	}
	return width
}

func (t *Tabs) gap() float32 {
	room := (t.Size().Width - t.titlesWidth()) / float32(max(len(t.titles)-1, 1))
	return max(min(t.Gap, float32(int(room))), t.Gap-t.Slack)
}

func (t *Tabs) tabAt(at fyne.Position) int {
	gap := t.gap()
	end := -gap / 2
	for i, title := range t.titles {
		if end += paint.Body.Width(title) + gap; at.X < end {
			return i
		}
	}
	return -1
}

func (t *Tabs) draw(p *paint.Painter, box paint.Box) {
	gap := t.gap()
	for i, title := range t.titles {
		tab, ink := box.CutLeft(paint.Body.Width(title)), colors.Muted
		box.CutLeft(gap)
		if i == t.selected || i == t.hovered {
			ink = colors.Text
		}
		if underline := tab.CutBottom(2); i == t.selected {
			p.Fill(underline, 0, colors.Accent)
		}
		p.Text(tab, title, paint.Body, ink)
	}
}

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
