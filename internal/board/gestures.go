package board

import (
	"slices"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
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
	*Board
	idle
	grip render.Point
	menu bool // whether a click asks for the context menu
}

func (p *pan) drag() { p.pin(p.grip, p.pointer, p.view.Zoom) }

func (p *pan) click() {
	if !p.menu || p.onMinimap() {
		return
	}
	hit := p.underPointer()
	id := hit.Node
	if hit.Part == render.GroupTitle || hit.Part == render.GroupFold {
		p.choose(p.scene.GroupNodes(id)...)
	} else if id != "" && !p.selected[id] {
		p.choose(id)
	}
	if p.OnMenu != nil {
		afterEvent(func() { p.OnMenu(id, p.grip, p.WindowAt(p.grip)) })
	}
}

// steer centres the view on the place pointed at in the minimap.
type steer struct {
	*Board
	idle
}

func (s *steer) drag() {
	s.centreOn(s.scene.MinimapAt(s.pointer, s.screen()))
}

func (s *steer) click() { s.drag() }

func (s *steer) fits(scene *render.Scene) bool { return len(scene.Outlines)+len(scene.Notes) > 0 }

// box selects the nodes that a rectangle touches.
type box struct {
	*Board
	idle
	start  render.Point
	adding bool
	area   render.Rect
	caught []string
}

func (b *box) drag() {
	b.area = render.Span(b.start, b.view.ToWorld(b.pointer))
	// A note counts only if it is wholly within, so that the nodes on a large one can be caught without it.
	b.caught = slices.DeleteFunc(b.scene.Touching(b.area), func(id string) bool {
		place, _ := b.scene.Place(id)
		_, isNode := b.scene.Index(id)
		return !isNode && (!b.area.Contains(place.Min) || !b.area.Contains(place.Max))
	})
	if b.adding {
		b.caught = append(b.caught, b.Selection()...)
	}
}

func (b *box) show(o *render.Overlay) { o.Box, o.Selected = &b.area, edit.SetOf(b.caught) }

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

// tap is a press on something that can only be clicked.
type tap struct {
	idle
	do func()
}

func (tap) drag() {}

func (t tap) click() { afterEvent(t.do) }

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
