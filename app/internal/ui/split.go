package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

// Side is an edge of a Split.
type Side uint8

// The sides at which a panel can lie.
const (
	Left Side = iota
	Right
	Bottom
)

const dividerWidth = 5

// Split lays a panel along one side of other content, with an edge that can be
// dragged. Unlike Fyne's, it keeps the panel's size when the window's changes,
// and its divider takes no room and shows only under the pointer.
type Split struct {
	widget.BaseWidget
	// OnResized receives the panel's extent when the user has dragged its edge.
	OnResized func(extent float32)

	side        Side
	extent      float32
	panel, rest fyne.CanvasObject
	divider     *divider
}

// NewSplit returns rest with panel at one side, extent wide or high.
func NewSplit(side Side, extent float32, panel, rest fyne.CanvasObject) *Split {
	s := &Split{side: side, extent: extent, panel: panel, rest: rest}
	s.divider = &divider{split: s}
	s.divider.extend(s.divider, nil)
	s.ExtendBaseWidget(s)
	return s
}

// SetPanel gives the panel an extent, and shows or hides it.
func (s *Split) SetPanel(extent float32, hidden bool) {
	if extent == s.extent && hidden != s.panel.Visible() {
		return
	}
	if s.extent = extent; hidden {
		s.panel.Hide()
	} else {
		s.panel.Show()
	}
	s.Refresh()
}

// CreateRenderer implements fyne.Widget.
func (s *Split) CreateRenderer() fyne.WidgetRenderer { return paint.NewRenderer(s, s.draw, s.minSize) }

func (s *Split) minSize() fyne.Size {
	panel, rest := s.panel.MinSize(), s.rest.MinSize()
	if !s.panel.Visible() {
		return rest
	}
	if s.side == Bottom {
		return fyne.NewSize(max(panel.Width, rest.Width), panel.Height+rest.Height)
	}
	return fyne.NewSize(panel.Width+rest.Width, max(panel.Height, rest.Height))
}

func (s *Split) across(size fyne.Size) float32 {
	if s.side == Bottom {
		return size.Height
	}
	return size.Width
}

func (s *Split) draw(p *paint.Painter, rest paint.Box) {
	if !s.panel.Visible() {
		p.Place(s.rest, rest)
		return
	}
	extent := max(min(s.extent, s.across(s.Size())-s.across(s.rest.MinSize())), s.across(s.panel.MinSize()))
	var panel, edge paint.Box
	switch s.side {
	case Left:
		panel = rest.CutLeft(extent)
		edge = paint.Box{X: rest.X - 2, W: dividerWidth, H: rest.H}
	case Right:
		panel = rest.CutRight(extent)
		edge = paint.Box{X: panel.X, W: dividerWidth, H: rest.H}
	case Bottom:
		panel = rest.CutBottom(extent)
		edge = paint.Box{Y: panel.Y, W: rest.W, H: dividerWidth}
	}
	p.Place(s.rest, rest)
	p.Place(s.panel, panel)
	p.Place(s.divider, edge)
}

type divider struct {
	hoverWidget
	split *Split
	held  bool
}

func (d *divider) Cursor() desktop.Cursor {
	if d.split.side == Bottom {
		return desktop.VResizeCursor
	}
	return desktop.HResizeCursor
}

func (d *divider) Dragged(event *fyne.DragEvent) {
	s := d.split
	if !d.held {
		d.held, s.extent = true, s.across(s.panel.Size())
	}
	switch s.side {
	case Left:
		s.extent += event.Dragged.DX
	case Right:
		s.extent -= event.Dragged.DX
	case Bottom:
		s.extent -= event.Dragged.DY
	}
	s.Refresh()
}

func (d *divider) DragEnd() {
	d.held, d.split.extent = false, d.split.across(d.split.panel.Size())
	d.Refresh()
	if d.split.OnResized != nil {
		d.split.OnResized(d.split.extent)
	}
}

func (d *divider) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(d, func(p *paint.Painter, box paint.Box) {
		if d.held || d.hovered >= 0 {
			p.Fill(box.Inset(1, 1), 0, translucent(colors.Accent, 0xa0))
		}
	}, fixedSize(dividerWidth, dividerWidth))
}
