package board

import (
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/internal/draw/doubleclick"
	"github.com/gradwire/gradwire/internal/draw/render"
)

// slack is how far, in screen units, the pointer may slip during a click.
const slack = 4

// leastWireZoom is the least at which one wire can be told from the next.
const leastWireZoom = 0.25

// press is a button that went down on the canvas and has not come up.
//
// Fyne reports a drag through Dragged or MouseMoved, depending on the button,
// and its end through MouseUp, DragEnd, both or neither. All of them lead to
// move and release, which do nothing without a press.
type press struct {
	button  desktop.MouseButton
	start   render.Point // in screen units
	dragged bool
	gesture gesture
	// edge pans while the pointer is at the edge, and is nil otherwise.
	edge *fyne.Animation
}

// click is remembered to detect a double click. Fyne's own detection would
// hold back every single click.
type click struct {
	when time.Time
	at   render.Point
	node string
}

// MouseDown implements desktop.Mouseable.
func (c *Board) MouseDown(e *desktop.MouseEvent) {
	c.takeFocus()
	c.onSized, c.keyed = nil, nil
	if earlier := c.press; earlier != nil {
		c.cancel()
		// A second button only calls off a left drag. Any other press was
		// released where the canvas could not see it.
		if earlier.button == desktop.MouseButtonPrimary && e.Button != earlier.button {
			return
		}
	}
	c.pointer, c.hovering = pointOf(e.Position), true
	if g := c.begin(e); g != nil {
		c.press = &press{button: e.Button, start: c.pointer, gesture: g}
	}
}

// begin works out what a press means.
func (c *Board) begin(e *desktop.MouseEvent) gesture {
	world := c.view.ToWorld(c.pointer)
	switch {
	case e.Button == desktop.MouseButtonSecondary:
		return &pan{Board: c, grip: world, menu: true}
	case e.Button == desktop.MouseButtonTertiary, e.Button == desktop.MouseButtonPrimary && c.keys.space:
		return &pan{Board: c, grip: world}
	case e.Button != desktop.MouseButtonPrimary:
		return nil
	case c.onMinimap():
		return &steer{Board: c}
	case e.Modifier&fyne.KeyModifierAlt != 0:
		c.cut(world)
		return nil
	}
	adding := e.Modifier&fyne.KeyModifierShift != 0
	hit := c.scene.Hit(world, c.view.Zoom)
	switch hit.Part {
	case render.Nothing:
		return &box{Board: c, start: world, adding: adding}
	case render.InputPort, render.OutputPort:
		if c.OnConnect != nil {
			return c.beginPull(hit, adding)
		}
	case render.FixButton:
		return tap{do: func() {
			if c.OnFix != nil {
				c.OnFix(hit.Node, hit.Index)
			}
		}}
	case render.GroupFold:
		return tap{do: func() { c.fold(hit.Node) }}
	case render.NoteGrip:
		if c.OnResize != nil {
			c.choose(hit.Node)
			return &stretch{Board: c, note: hit.Node, start: world}
		}
	case render.NumberField:
		if c.OnScrub != nil {
			return c.beginScrub(hit.Node)
		}
	}
	return c.beginMove(hit, world, adding)
}

// MouseUp implements desktop.Mouseable.
func (c *Board) MouseUp(e *desktop.MouseEvent) {
	if c.press != nil && c.press.button == e.Button {
		c.move(e.Position)
		c.release()
	}
}

// Dragged implements fyne.Draggable.
func (c *Board) Dragged(e *fyne.DragEvent) { c.move(e.Position) }

// DragEnd implements fyne.Draggable. It finds a press only if the button came
// up outside the canvas, which also costs the canvas its focus.
func (c *Board) DragEnd() {
	if c.press != nil {
		c.takeFocus()
		c.release()
	}
}

// MouseIn implements desktop.Hoverable.
func (c *Board) MouseIn(e *desktop.MouseEvent) { c.MouseMoved(e) }

// MouseMoved implements desktop.Hoverable.
func (c *Board) MouseMoved(e *desktop.MouseEvent) {
	if c.press != nil && e.Button&c.press.button == 0 {
		c.takeFocus()
		c.cancel()
	}
	c.hovering = true
	c.move(e.Position)
}

// MouseOut implements desktop.Hoverable.
func (c *Board) MouseOut() {
	c.hovering = false
	c.updateHover()
}

// Cursor implements desktop.Cursorable.
func (c *Board) Cursor() desktop.Cursor {
	switch {
	case c.keys.space, c.hover.Part == render.Corner, c.hover.Part == render.FixButton, c.hover.Part == render.GroupFold:
		return desktop.PointerCursor
	case c.hover.Part == render.NumberField, c.hover.Part == render.NoteGrip:
		return desktop.HResizeCursor
	case c.hover.Part == render.InputPort, c.hover.Part == render.OutputPort:
		return desktop.CrosshairCursor
	}
	return desktop.DefaultCursor
}

func (c *Board) move(to fyne.Position) {
	c.pointer = pointOf(to)
	if p := c.press; p != nil && (p.dragged || c.pointer.Sub(p.start).Len() > slack) {
		p.dragged = true
		p.gesture.drag()
		c.watchEdge(p)
		c.Refresh()
	}
	c.updateHover()
}

func (c *Board) release() {
	p := c.press
	if p == nil {
		return
	}
	c.forget()
	if p.dragged {
		c.lastClick = click{}
		p.gesture.drop()
	} else {
		p.gesture.click()
	}
}

// cancel calls the press off. Only a scrub has reported anything that needs taking back.
func (c *Board) cancel() {
	if p := c.press; p != nil {
		c.forget()
		if s, scrubbing := p.gesture.(*scrub); scrubbing && p.dragged {
			c.OnScrub(s.Node, s.first.Value, true)
		}
	}
}

func (c *Board) forget() {
	if c.press != nil {
		c.press = nil
		c.updateHover()
		c.Refresh()
	}
}

// updateHover redraws only if the pointer is over something new.
func (c *Board) updateHover() {
	var hover render.Hit
	if c.hovering && (c.press == nil || !c.press.dragged) {
		hover = c.underPointer()
		if hover.Part == render.Nothing && c.contains(c.pointer) && !c.onMinimap() && c.view.Zoom >= leastWireZoom {
			if wire, found := c.scene.WireAt(c.view.ToWorld(c.pointer), c.view.Zoom); found {
				hover = render.Hit{Part: render.OnWire, Port: wire.To}
			}
		}
	}
	if hover != c.hover {
		c.hover = hover
		c.Refresh()
		if c.OnHover != nil {
			c.OnHover(hover, c.WindowAt(c.view.ToWorld(c.pointer)))
		}
	}
}

func (c *Board) underPointer() render.Hit {
	if !c.contains(c.pointer) || c.onMinimap() {
		return render.Hit{}
	}
	return c.scene.Hit(c.view.ToWorld(c.pointer), c.view.Zoom)
}

func (c *Board) onMinimap() bool {
	place, shown := c.scene.Minimap(c.view, c.screen())
	return shown && place.Contains(c.pointer)
}

// doubleClicked notes a click on a node, or on none, and reports whether it is
// the second of a pair.
func (c *Board) doubleClicked(node string) bool {
	// Fyne's delay runs from release to release, which is tight for many hands.
	patience := max(fyne.CurrentApp().Driver().DoubleTapDelay(), 400*time.Millisecond)
	last, now := c.lastClick, doubleclick.Now()
	if last.node == node && now.Sub(last.when) <= patience && c.pointer.Sub(last.at).Len() <= slack {
		c.lastClick = click{}
		return true
	}
	c.lastClick = click{now, c.pointer, node}
	return false
}

// afterEvent runs a callback that may open a pop-up. Fyne takes the focus away
// from anything that gains it during MouseUp, so the callback waits its turn.
func afterEvent(callback func()) { fyne.Do(callback) }
