package ui

import (
	"image/color"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

const (
	stripHeight = 30
	closeWidth  = 24
	widestTab   = 240
	homeText    = "⌂ Start"
)

// StripTab is one document in a Strip.
type StripTab struct {
	Title, Tip string
	Unsaved    bool
}

// Strip is the row of open documents, between a tab for the start page and a button for a new one.
type Strip struct {
	hoverWidget
	// OnSelect receives -1 for the start page. OnClose reports a click on a tab's cross, or a middle click.
	OnSelect, OnClose func(index int)
	OnNew             func()
	// OnMove reports that the selected tab has been dragged to another place. A drag selects its tab first.
	OnMove func(to int)

	tabs     []StripTab
	selected int
	// dragging lasts until the button comes up, and holding says that it began on a tab.
	dragging, holding bool
}

// A Strip's parts under the pointer. Each tab is two: itself, then its cross.
const (
	homePart = iota
	newPart
	firstTabPart
)

// NewStrip returns a strip with the start page selected.
func NewStrip() *Strip {
	s := &Strip{selected: -1}
	s.extend(s, s.partUnder)
	s.onHover = s.showTip
	return s
}

// SetTabs replaces the tabs, and says which is selected.
func (s *Strip) SetTabs(tabs []StripTab, selected int) {
	if selected != s.selected || !slices.Equal(tabs, s.tabs) {
		s.hover(-1)
		s.tabs, s.selected = tabs, selected
		s.Refresh()
	}
}

// Tapped implements fyne.Tappable.
func (s *Strip) Tapped(event *fyne.PointEvent) {
	switch part := s.partUnder(event.Position); {
	case part < 0:
	case part == homePart:
		s.OnSelect(-1)
	case part == newPart:
		s.OnNew()
	case (part-firstTabPart)%2 == 0:
		s.OnSelect(tabOf(part))
	default:
		s.OnClose(tabOf(part))
	}
}

// MouseDown implements desktop.Mouseable.
func (s *Strip) MouseDown(event *desktop.MouseEvent) {
	if part := s.partUnder(event.Position); event.Button == desktop.MouseButtonTertiary && part >= firstTabPart {
		s.OnClose(tabOf(part))
	}
}

// MouseUp implements desktop.Mouseable.
func (s *Strip) MouseUp(*desktop.MouseEvent) {}

// Dragged implements fyne.Draggable.
func (s *Strip) Dragged(event *fyne.DragEvent) {
	if !s.dragging {
		part := s.partUnder(event.Position.Subtract(event.Dragged))
		if s.dragging, s.holding = true, part >= firstTabPart; s.holding {
			s.OnSelect(tabOf(part))
		}
	}
	if !s.holding || s.selected < 0 {
		return
	}
	// It passes a tab at that one's middle, so that tabs of unlike widths do not swap back and forth.
	to, parts := 0, s.parts()
	for i := range s.tabs {
		title, cross := parts[firstTabPart+2*i], parts[firstTabPart+2*i+1]
		if i != s.selected && event.Position.X > title.X+(title.W+cross.W)/2 {
			to++
		}
	}
	if to != s.selected {
		s.OnMove(to)
	}
}

// DragEnd implements fyne.Draggable.
func (s *Strip) DragEnd() { s.dragging = false }

// CreateRenderer implements fyne.Widget.
func (s *Strip) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(s, s.draw, fixedSize(200, stripHeight))
}

func tabOf(part int) int { return (part - firstTabPart) / 2 }

// parts returns the box of each part. When the tabs do not fit, the widest are narrowed.
func (s *Strip) parts() []paint.Box {
	row := paint.Whole(s.Size())
	parts := []paint.Box{homePart: row.CutLeft(paint.Body.Width(homeText) + 2*Margin), newPart: {}}
	widths := make([]float32, len(s.tabs))
	for i, tab := range s.tabs {
		widths[i] = min(paint.Body.Width(tab.Title)+paint.Body.Width(" •")+12+closeWidth, widestTab)
	}
	widest := widthCap(widths, row.W-stripHeight)
	for i, width := range widths {
		tab := row.CutLeft(min(width, widest))
		cross := paint.Box{}
		if i == s.selected || tab.W > 3*closeWidth {
			cross = tab.CutRight(closeWidth)
		}
		parts = append(parts, tab, cross)
	}
	parts[newPart] = row.CutLeft(stripHeight)
	return parts
}

func (s *Strip) partUnder(at fyne.Position) int {
	return slices.IndexFunc(s.parts(), func(box paint.Box) bool { return box.Has(at) })
}

func (s *Strip) showTip(part int) {
	var at fyne.Position
	var text string
	if part == newPart {
		text = "New graph"
	} else if part >= firstTabPart {
		text = s.tabs[tabOf(part)].Tip
	}
	if text != "" {
		at = fyne.NewPos(s.parts()[part].X, stripHeight)
	}
	showTipOf(s, at, text)
}

func (s *Strip) draw(p *paint.Painter, box paint.Box) {
	p.Fill(box, 0, colors.Bar)
	parts := s.parts()
	drawTab := func(tab paint.Box, selected, hovered bool) {
		if selected {
			p.Fill(tab, 0, colors.Panel)
			p.Fill(tab.CutTop(2), 0, colors.Accent)
		} else if hovered {
			p.Fill(tab, 0, colors.Hover)
		}
	}
	drawTab(parts[homePart], s.selected < 0, s.hovered == homePart)
	p.TextCentre(parts[homePart], homeText, paint.Body, inkIf(s.selected < 0))
	drawTab(parts[newPart], false, s.hovered == newPart)
	p.TextCentre(parts[newPart], "+", paint.Heading, inkIf(s.hovered == newPart))
	for i, tab := range s.tabs {
		part := firstTabPart + 2*i
		title, cross := parts[part], parts[part+1]
		drawTab(paint.Box{X: title.X, W: title.W + cross.W, H: title.H}, i == s.selected, s.hovered == part || s.hovered == part+1)
		title.CutLeft(12)
		dot := paint.Body.Width(" •")
		title.W -= dot
		if width := p.Text(title, tab.Title, paint.Body, inkIf(i == s.selected)); tab.Unsaved {
			p.TextRight(paint.Box{X: title.X + width, W: dot, H: title.H}, "•", paint.Body, colors.Text)
		}
		if s.hovered == part+1 {
			p.Fill(cross.Inset(3, 6), 4, colors.Border)
		}
		p.TextCentre(cross, "×", paint.Body, inkIf(s.hovered == part+1))
	}
}

func inkIf(prominent bool) color.NRGBA {
	if prominent {
		return colors.Text
	}
	return colors.Muted
}
