package paint

import (
	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/internal/draw/theme"
)

const (
	shortestThumb = 24
	thumbWidth    = 5
	grabWidth     = 11
)

// Scroll is the position of a view along one axis of larger content, and its
// scroll bar. It counts in float64 because Fyne's float32 offsets cannot tell
// rows apart beyond the first million.
type Scroll struct {
	Horizontal bool

	offset, content float64
	view            Box
	held            bool
	grip            float32 // where along the thumb the pointer holds it
}

// Offset returns how much of the content lies before the view.
func (s *Scroll) Offset() float64 { return s.offset }

// Fit sets the length of the content and the box through which it is seen.
func (s *Scroll) Fit(content float64, view Box) {
	s.content, s.view = content, view
	s.To(s.offset)
}

// Needed reports whether some content is out of view.
func (s *Scroll) Needed() bool { return s.limit() > 0 }

// To scrolls as near to offset as the content allows.
func (s *Scroll) To(offset float64) { s.offset = max(min(offset, s.limit()), 0) }

// Wheel scrolls by one turn of the wheel, as Fyne reports it.
func (s *Scroll) Wheel(delta float32) { s.To(s.offset - 2*float64(delta)) }

// Reveal scrolls as little as will show the content between from and to.
func (s *Scroll) Reveal(from, to float64) {
	s.To(min(max(s.offset, to-float64(s.length())), from))
}

// OnBar reports whether at is on the scroll bar.
func (s *Scroll) OnBar(at fyne.Position) bool { return s.Needed() && s.edge(grabWidth).Has(at) }

// Grab takes hold of the thumb if at is on the scroll bar, and reports whether it is.
func (s *Scroll) Grab(at fyne.Position) bool {
	if s.held = s.OnBar(at); s.held {
		start, length := s.thumb()
		if s.grip = s.along(at) - start; s.grip < 0 || s.grip > length {
			s.grip = length / 2
		}
	}
	return s.held
}

// Drag moves the thumb to at if it is held, and reports whether it is.
func (s *Scroll) Drag(at fyne.Position) bool {
	if _, length := s.thumb(); s.held && length < s.length() {
		s.To(float64(s.along(at)-s.grip) / float64(s.length()-length) * s.limit())
	}
	return s.held
}

// Release lets go of the thumb.
func (s *Scroll) Release() { s.held = false }

// Jump scrolls to a click if it is on the scroll bar, and reports whether it is.
func (s *Scroll) Jump(at fyne.Position) bool {
	defer s.Release()
	return s.Grab(at) && s.Drag(at)
}

// Draw paints the thumb along the far edge of the view, if it is needed.
func (s *Scroll) Draw(p *Painter) {
	if !s.Needed() {
		return
	}
	start, length := s.thumb()
	thumb := s.edge(thumbWidth + 2)
	if s.Horizontal {
		thumb.X, thumb.W, thumb.H = thumb.X+start, length, thumbWidth
	} else {
		thumb.Y, thumb.H, thumb.W = thumb.Y+start, length, thumbWidth
	}
	ink := theme.Mix(Colors.Border, Colors.Muted, 0.25)
	if s.held {
		ink = Colors.Muted
	}
	p.Fill(thumb, thumbWidth, ink)
}

func (s *Scroll) limit() float64 { return s.content - float64(s.length()) }

func (s *Scroll) length() float32 {
	if s.Horizontal {
		return max(s.view.W, 0)
	}
	return max(s.view.H, 0)
}

func (s *Scroll) along(at fyne.Position) float32 {
	if s.Horizontal {
		return at.X - s.view.X
	}
	return at.Y - s.view.Y
}

func (s *Scroll) edge(width float32) Box {
	view := s.view
	if s.Horizontal {
		return view.CutBottom(width)
	}
	return view.CutRight(width)
}

func (s *Scroll) thumb() (start, length float32) {
	track := s.length()
	if !s.Needed() {
		return 0, track
	}
	length = min(max(track*float32(float64(track)/s.content), shortestThumb), track)
	return (track - length) * float32(s.offset/s.limit()), length
}
