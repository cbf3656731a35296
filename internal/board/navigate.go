package board

import (
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
)

var arrows = map[fyne.KeyName]render.Point{fyne.KeyLeft: {X: -1}, fyne.KeyRight: {X: 1}, fyne.KeyUp: {Y: -1}, fyne.KeyDown: {Y: 1}}

// navigate handles the keys that stand in for the pointer, and reports whether key is one.
func (c *Board) navigate(key fyne.KeyName, held fyne.KeyModifier) bool {
	direction, isArrow := arrows[key]
	var current string
	if len(c.inOrder) > 0 {
		current = c.inOrder[0]
	}
	switch {
	case isArrow && held == 0:
		if next := c.neighbour(current, direction); next != "" {
			c.choose(next)
			c.Reveal(next)
		}
	case current == "":
		return false
	case isArrow && held == fyne.KeyModifierShift && c.OnMove != nil:
		c.OnMove(c.Selection(), direction.Mul(render.GridStep))
		c.Reveal(current)
	case held != 0:
		return false
	case (key == fyne.KeyReturn || key == fyne.KeyEnter) && c.OnOpen != nil:
		c.OnOpen(current)
	case key == desktop.KeyMenu && c.OnMenu != nil:
		box, _ := c.scene.Place(current)
		c.OnMenu(current, box.Centre(), c.WindowAt(box.Centre()))
	case key == fyne.KeyW && c.OnConnect != nil:
		c.beginKeyedPull(render.Port{Node: current})
	default:
		return false
	}
	return true
}

// neighbour returns the node that an arrow leads to from another: sideways, one that it is wired to if
// there is any. From no node it leads to the one nearest the middle of the view.
func (c *Board) neighbour(id string, direction render.Point) string {
	in, out := c.scene.WiresOf(id)
	wired := map[string]bool{}
	for _, w := range in {
		wired[w.From.Node] = direction.X < 0
	}
	for _, w := range out {
		wired[w.To.Node] = wired[w.To.Node] || direction.X > 0
	}
	if next := c.nearest(id, direction, func(o *render.Outline) bool { return wired[o.ID] }); next != "" {
		return next
	}
	return c.nearest(id, direction, func(*render.Outline) bool { return true })
}

// nearest returns the eligible node that lies closest in a direction, or "".
func (c *Board) nearest(id string, direction render.Point, eligible func(*render.Outline) bool) (found string) {
	const offCourse = 2.5 // how much more a step to the side counts
	from, exists := c.scene.Place(id)
	least := math.Inf(1)
	for i := range c.scene.Outlines {
		o := &c.scene.Outlines[i]
		by := o.Box().Min.Sub(from.Min)
		ahead, aside := by.X*direction.X+by.Y*direction.Y, math.Abs(by.X*direction.Y+by.Y*direction.X)
		distance := ahead + offCourse*aside
		if !exists {
			distance = o.Box().Centre().Sub(c.Centre()).Len()
		}
		if (ahead > 0 || !exists) && distance < least && eligible(o) {
			least, found = distance, o.ID
		}
	}
	return found
}

const wiringPrompt = "Arrows choose an input  ·  Enter connects  ·  Delete cuts  ·  Shift+A adds a node  ·  Esc"

// beginKeyedPull starts a wire at an output, with its loose end beside the node.
func (c *Board) beginKeyedPull(from render.Port) {
	if anchor := (render.Hit{Part: render.OutputPort, Port: from}); exists(c.scene, anchor) {
		c.keyed = c.beginPull(anchor, false)
		c.keyed.Pull.Pointer = c.scene.Node(from.Node).OutputPos(from.Index).Add(render.Point{X: layout.ColumnGap})
		c.Refresh()
	}
}

// typed leads the wire by a key, and reports whether it had a use for it.
func (p *pull) typed(key fyne.KeyName) bool {
	direction, isArrow := arrows[key]
	aimed := p.Target.Part != render.Nothing && exists(p.scene, p.Target)
	switch {
	case isArrow:
		p.step(direction)
	case key == fyne.KeyW:
		p.beginKeyedPull(render.Port{Node: p.Anchor.Node, Index: (p.Anchor.Index + 1) % len(p.scene.Node(p.Anchor.Node).Outputs)})
	case key == fyne.KeyEscape:
		p.keyed = nil
	case key == fyne.KeyDelete:
		if wire, taken := p.scene.WireInto(p.Target.Port); aimed && taken && p.OnDisconnect != nil {
			p.keyed = nil
			p.OnDisconnect(wire)
		}
	case key != fyne.KeyReturn && key != fyne.KeyEnter:
		return false
	case aimed:
		p.keyed = nil
		p.join(p.Target.Port)
	default:
		p.search()
	}
	p.Refresh()
	return true
}

// step moves the loose end to the next input of its node, or else to the next node.
func (p *pull) step(direction render.Point) {
	at, next := p.Anchor.Node, p.Target
	if next.Index += int(direction.Y); p.Target.Part != render.Nothing {
		if at = p.Target.Node; direction.Y != 0 && exists(p.scene, next) {
			p.Target = next
			return
		}
	}
	id := p.nearest(at, direction, func(o *render.Outline) bool { return o.Inputs > 0 && o.ID != p.Anchor.Node })
	if id == "" {
		return
	}
	if p.Target = p.aim(render.Hit{Part: render.Body, Port: render.Port{Node: id}}); p.Target.Part == render.Nothing {
		p.Target = render.Hit{Part: render.InputPort, Port: render.Port{Node: id}}
	}
	p.Reveal(id)
}

// search ends the wire on empty space beside its node.
func (p *pull) search() {
	p.keyed = nil
	if p.Refresh(); p.OnDropWire != nil {
		p.OnDropWire(p.Anchor.Port, p.Pull.Pointer, p.WindowAt(p.Pull.Pointer))
	}
}
