package canvas

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/render"
)

// gesture is the meaning of one press. It reads the pointer from the canvas.
type gesture interface {
	drag()                   // the pointer has moved beyond the slack
	show(*render.Overlay)    // a frame is drawn during the drag
	drop()                   // released after a drag
	click()                  // released without one
	fits(*render.Scene) bool // whether it can go on in a new scene
}

// idle supplies the steps that a gesture has no use for.
type idle struct{}

func (idle) show(*render.Overlay)    {}
func (idle) drop()                   {}
func (idle) fits(*render.Scene) bool { return true }

// pan keeps a world position under the pointer.
type pan struct {
	*Canvas
	idle
	grip render.Point
	menu bool // whether a click asks for the context menu
}

func (p *pan) drag() { p.pin(p.grip, p.pointer, p.view.Zoom) }

func (p *pan) click() {
	if !p.menu || p.onMinimap() {
		return
	}
	id := p.underPointer().Node
	if id != "" && !p.selected[id] {
		p.choose(id)
	}
	if p.OnMenu != nil {
		afterEvent(func() { p.OnMenu(id, p.grip, p.WindowAt(p.grip)) })
	}
}

// steer centres the view on the place pointed at in the minimap.
type steer struct {
	*Canvas
	idle
}

func (s *steer) drag() {
	world, _ := s.scene.MinimapAt(s.pointer, s.screen())
	s.centreOn(world)
}

func (s *steer) click() { s.drag() }

func (s *steer) fits(scene *render.Scene) bool { return len(scene.Nodes()) > 0 }

// box selects the nodes that a rectangle touches.
type box struct {
	*Canvas
	idle
	start  render.Point
	adding bool
	area   render.Rect
	caught []string
}

func (b *box) drag() {
	b.area = render.Span(b.start, b.view.ToWorld(b.pointer))
	b.caught = b.scene.Touching(b.area)
	if b.adding {
		b.caught = append(b.caught, b.Selection()...)
	}
}

func (b *box) show(o *render.Overlay) {
	o.Box, o.Selected = &b.area, make(map[string]bool, len(b.caught))
	for _, id := range b.caught {
		o.Selected[id] = true
	}
}

func (b *box) drop() { b.choose(b.caught...) }

func (b *box) click() {
	if b.adding {
		return
	}
	b.choose()
	if b.doubleClicked("") && b.OnSearch != nil {
		afterEvent(func() { b.OnSearch(b.start, b.WindowAt(b.start)) })
	}
}

// carry drags the selection by one of its nodes.
type carry struct {
	*Canvas
	held        render.Hit
	start, by   render.Point
	adding      bool
	wasSelected bool
}

func (c *Canvas) beginMove(held render.Hit, start render.Point, adding bool) gesture {
	m := &carry{Canvas: c, held: held, start: start, adding: adding, wasSelected: c.selected[held.Node]}
	// Toggling a breakpoint leaves the selection alone.
	if held.Part != render.Corner {
		c.include(held.Node, adding)
	}
	return m
}

// include makes sure that a node is selected.
func (c *Canvas) include(id string, adding bool) {
	switch {
	case c.selected[id]:
	case adding:
		c.choose(append(c.Selection(), id)...)
	default:
		c.choose(id)
	}
}

func (m *carry) drag() {
	m.include(m.held.Node, m.adding)
	by := m.view.ToWorld(m.pointer).Sub(m.start)
	m.by = render.Point{X: math.Round(by.X), Y: math.Round(by.Y)}
}

func (m *carry) show(o *render.Overlay) { o.Moved = m.by }

func (m *carry) drop() {
	if m.OnMove != nil && m.by != (render.Point{}) {
		m.OnMove(m.Selection(), m.by)
	}
}

func (m *carry) click() {
	id := m.held.Node
	switch {
	case m.held.Part == render.Corner:
		if m.OnBreakpoint != nil {
			m.OnBreakpoint(id)
		}
	case !m.adding:
		m.choose(id)
		if m.doubleClicked(id) && m.OnOpen != nil {
			afterEvent(func() { m.OnOpen(id) })
		}
	case m.wasSelected:
		m.choose(slices.DeleteFunc(m.Selection(), func(other string) bool { return other == id })...)
	}
}

func (m *carry) fits(scene *render.Scene) bool { return exists(scene, m.held) }

// exists reports whether a scene has a node, and the port if one is named.
func exists(scene *render.Scene, hit render.Hit) bool {
	node := scene.Node(hit.Node)
	switch {
	case node == nil || hit.Index < 0:
		return false
	case hit.Part == render.InputPort:
		return hit.Index < len(node.Inputs)
	case hit.Part == render.OutputPort:
		return hit.Index < len(node.Outputs)
	}
	return true
}
