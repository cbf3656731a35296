// Package timeline is a slider over the steps of a run. It knows nothing of the run itself, and belongs to the UI thread.
package timeline

import (
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

const (
	height     = 30
	knobRadius = 7
	thickness  = 4
	captionGap = 14
)

// Position is a point in a run, in steps from its start.
type Position struct {
	// Now is where the run is, Reached the furthest that it has been, and Last the end of the track.
	Now, Reached, Last int
	// Open says that the run may go on beyond Last.
	Open bool
}

// Slider shows a Position, and lets the user choose another.
type Slider struct {
	widget.BaseWidget
	// OnSeek receives the step under the pointer, on a click and all through a drag.
	OnSeek func(step int)

	at Position
	// dragging holds the knob under the pointer and the scale still, whatever Set says meanwhile.
	dragging bool
	latest   Position
}

// New returns a slider at the start of an empty run.
func New(seek func(step int)) *Slider {
	s := &Slider{OnSeek: seek}
	s.ExtendBaseWidget(s)
	return s
}

// Set says where the run is.
func (s *Slider) Set(at Position) {
	if s.latest = at; !s.dragging && at != s.at {
		s.at = at
		s.Refresh()
	}
}

// PlaceOf returns where a step lies on the track.
func (s *Slider) PlaceOf(step int) fyne.Position {
	track := s.track()
	return fyne.NewPos(track.X+track.W*float32(float64(step)/float64(max(s.at.Last, 1))), track.Y+track.H/2)
}

// Tapped implements fyne.Tappable.
func (s *Slider) Tapped(event *fyne.PointEvent) {
	if event.Position.X >= s.track().X-knobRadius {
		s.seek(event.Position)
	}
}

// Dragged implements fyne.Draggable.
func (s *Slider) Dragged(event *fyne.DragEvent) {
	s.dragging = true
	s.seek(event.Position)
}

// DragEnd implements fyne.Draggable.
func (s *Slider) DragEnd() {
	s.dragging = false
	s.Set(s.latest)
}

// Cursor implements desktop.Cursorable.
func (s *Slider) Cursor() desktop.Cursor { return desktop.PointerCursor }

// CreateRenderer implements fyne.Widget.
func (s *Slider) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(s, s.draw, func() fyne.Size { return fyne.NewSize(160, height) })
}

func (s *Slider) seek(pointer fyne.Position) {
	track := s.track()
	fraction := min(max(float64(pointer.X-track.X)/float64(track.W), 0), 1)
	if step := int(math.Round(fraction * float64(s.at.Last))); step != s.at.Now {
		s.at.Now = step
		s.Refresh()
		s.OnSeek(step)
	}
}

func (s *Slider) caption(now int) string {
	text := "step " + humanize.Whole(now) + " of " + humanize.Whole(s.at.Last)
	if s.at.Open {
		text += "+"
	}
	return text
}

// track leaves room for the longest caption, so that it stays still under the pointer.
func (s *Slider) track() paint.Box {
	box := paint.Whole(s.Size())
	box.CutLeft(paint.Small.Width(s.caption(s.at.Last)) + captionGap)
	box = box.Inset(knobRadius, (box.H-thickness)/2)
	box.W = max(box.W, 1)
	return box
}

func (s *Slider) draw(p *paint.Painter, box paint.Box) {
	colors, track := paint.Colors, s.track()
	p.Text(box, s.caption(s.at.Now), paint.Small, colors.Muted)
	upTo := func(step int) paint.Box {
		return paint.Box{X: track.X, Y: track.Y, W: s.PlaceOf(step).X - track.X, H: track.H}
	}
	p.Fill(track, thickness/2, colors.Border)
	p.Fill(upTo(s.at.Reached), thickness/2, theme.Mix(colors.Border, colors.Paused, 0.25))
	p.Fill(upTo(s.at.Now), thickness/2, colors.Paused)
	knob := s.PlaceOf(s.at.Now)
	p.Fill(paint.Box{X: knob.X - knobRadius, Y: knob.Y - knobRadius, W: 2 * knobRadius, H: 2 * knobRadius}, knobRadius, colors.Paused)
}
