package board

import (
	"math"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/internal/draw/render"
)

// Viewport returns the part of the world that is shown.
func (c *Board) Viewport() render.Viewport { return c.view }

// SetViewport shows another part of the world.
func (c *Board) SetViewport(view render.Viewport) {
	c.onSized = nil
	if view = view.Clamped(); view == c.view {
		return
	}
	c.view = view
	c.updateHover()
	c.Refresh()
	if c.OnViewport != nil {
		c.OnViewport(view)
	}
}

// FrameAll brings every node into view, at no more than 100%.
func (c *Board) FrameAll() { c.Frame() }

// Frame brings the named nodes into view, or all if none is named.
func (c *Board) Frame(ids ...string) {
	if c.sized() {
		c.SetViewport(c.scene.Frame(c.screen(), ids...))
	}
	c.repeatWhenSized(func() { c.Frame(ids...) })
}

// Reveal pans to a node, unless it is wholly in view already.
func (c *Board) Reveal(id string) {
	box, exists := c.scene.Place(id)
	if !exists {
		return
	}
	if !c.sized() || c.onSized != nil {
		earlier := c.onSized
		defer c.repeatWhenSized(func() {
			if earlier != nil {
				earlier()
			}
			c.Reveal(id)
		})
	}
	if view := c.scene.Reveal(box, c.view, c.screen()); c.sized() && view != c.view {
		c.SetViewport(view)
	}
}

// repeatWhenSized arranges for move to follow each change of size until the
// user works on the canvas. A window is laid out several times on the way to
// the screen, and may then be tiled or maximised: only the last size counts.
func (c *Board) repeatWhenSized(move func()) {
	if c.image == nil || !c.sized() {
		c.onSized = move
	}
}

// Resize implements fyne.CanvasObject.
func (c *Board) Resize(size fyne.Size) {
	c.BaseWidget.Resize(size)
	if c.onSized != nil {
		c.onSized()
	}
}

// Scrolled implements fyne.Scrollable. It zooms at the pointer.
func (c *Board) Scrolled(e *fyne.ScrollEvent) {
	const notch = 25
	notches := max(-notchesToDouble, min(float64(e.Scrolled.DY)/notch, notchesToDouble))
	if notches != 0 {
		c.zoomAt(pointOf(e.Position), notches)
	}
}

const notchesToDouble = 4

func (c *Board) zoomAt(at render.Point, notches float64) {
	zoom := c.view.Zoom * math.Exp2(notches/notchesToDouble)
	// Stop at 100% on the way past, since text is sharpest there.
	if (zoom-1)*(c.view.Zoom-1) < 0 || math.Abs(zoom-1) < 1e-9 {
		zoom = 1
	}
	c.pin(c.view.ToWorld(at), at, render.Viewport{Zoom: zoom}.Clamped().Zoom)
}

// Centre returns the world position in the middle of the view.
func (c *Board) Centre() render.Point { return c.view.ToWorld(c.screen().Mul(0.5)) }

// Pointer returns the world position of the pointer and true, or Centre and
// false if the pointer is not over the canvas.
func (c *Board) Pointer() (world render.Point, inside bool) {
	if !c.hovering || !c.contains(c.pointer) {
		return c.Centre(), false
	}
	return c.view.ToWorld(c.pointer), true
}

// WorldAt converts a window position, and reports whether it is on the canvas.
func (c *Board) WorldAt(window fyne.Position) (world render.Point, inside bool) {
	at := pointOf(window.Subtract(c.corner()))
	return c.view.ToWorld(at), c.contains(at)
}

// WindowAt converts a world position.
func (c *Board) WindowAt(world render.Point) fyne.Position {
	at := c.view.ToScreen(world)
	return c.corner().AddXY(float32(at.X), float32(at.Y))
}

// NodePosition returns the window position of the middle of a node or a note,
// and whether it exists.
func (c *Board) NodePosition(id string) (fyne.Position, bool) {
	if box, ok := c.scene.Place(id); ok {
		return c.WindowAt(box.Centre()), true
	}
	return fyne.Position{}, false
}

// pin puts a world position at a screen position.
func (c *Board) pin(world, screen render.Point, zoom float64) {
	c.SetViewport(render.Viewport{Origin: world.Sub(screen.Mul(1 / zoom)), Zoom: zoom})
}

func (c *Board) centreOn(world render.Point) { c.pin(world, c.screen().Mul(0.5), c.view.Zoom) }

func (c *Board) corner() fyne.Position {
	return fyne.CurrentApp().Driver().AbsolutePositionForObject(c)
}

func (c *Board) screen() render.Point {
	return render.Point{X: float64(c.Size().Width), Y: float64(c.Size().Height)}
}

func (c *Board) sized() bool { return c.Size().Width > 0 && c.Size().Height > 0 }

func (c *Board) contains(screen render.Point) bool {
	return c.Visible() && render.Rect{Max: c.screen()}.Contains(screen)
}

func pointOf(p fyne.Position) render.Point { return render.Point{X: float64(p.X), Y: float64(p.Y)} }
