package board

import "github.com/gradwire/gradwire/internal/draw/render"

// pull drags the loose end of a wire.
type pull struct {
	*Board
	render.Pull
	pressed  string // the node on which the press began
	adding   bool
	verdicts map[render.Port]error
}

func (c *Board) beginPull(port render.Hit, adding bool) *pull {
	p := &pull{Board: c, pressed: port.Node, adding: adding, verdicts: map[render.Port]error{}}
	p.Anchor, p.Refusal = port, p.refusal
	if port.Part == render.InputPort {
		if wire, ok := c.scene.WireInto(port.Port); ok {
			p.Anchor, p.Lifted = render.Hit{Part: render.OutputPort, Port: wire.From}, wire
		}
	}
	return p
}

func (p *pull) lifted() bool { return p.Lifted != render.Wire{} }

// ends returns the output and the input of the wire if it were joined to port.
func (p *pull) ends(port render.Port) (from, to render.Port) {
	if p.Anchor.Part == render.InputPort {
		return port, p.Anchor.Port
	}
	return p.Anchor.Port, port
}

func (p *pull) refusal(port render.Port) error {
	// A wire can always go back where it came from.
	if p.Accepts == nil || port == p.Lifted.To {
		return nil
	}
	verdict, known := p.verdicts[port]
	if !known {
		verdict = p.Accepts(p.ends(port))
		p.verdicts[port] = verdict
	}
	return verdict
}

func (p *pull) drag() {
	p.Pull.Pointer, p.Target = p.view.ToWorld(p.pointer), p.aim(p.underPointer())
}

// aim returns the port that the wire would join if it were dropped on hit.
func (p *pull) aim(hit render.Hit) render.Hit {
	side := render.InputPort
	if p.Anchor.Part == render.InputPort {
		side = render.OutputPort
	}
	switch {
	case hit.Part == side:
		return hit
	case !p.onNode(hit) || hit.Node == p.Anchor.Node:
		return render.Hit{}
	}
	// Anywhere else on a node means its first free port, and for choice one
	// that accepts the wire.
	var refusing render.Hit
	for port := (render.Hit{Part: side, Port: render.Port{Node: hit.Node}}); exists(p.scene, port); port.Index++ {
		switch {
		case side == render.InputPort && !p.free(port.Port):
		case p.refusal(port.Port) == nil:
			return port
		case refusing.Part == render.Nothing:
			refusing = port
		}
	}
	return refusing
}

// onNode is false for notes and frames, which are empty space to a wire.
func (p *pull) onNode(hit render.Hit) bool {
	return hit.Part != render.Nothing && p.scene.Node(hit.Node) != nil
}

func (p *pull) free(input render.Port) bool {
	_, taken := p.scene.WireInto(input)
	return input == p.Lifted.To || !taken && !p.scene.Node(input.Node).Inputs[input.Index].Captured
}

func (p *pull) show(o *render.Overlay) { o.Pull = &p.Pull }

func (p *pull) drop() {
	// The scene or the view may have changed since the pointer last moved.
	p.drag()
	world := p.Pull.Pointer
	switch {
	case p.Target.Part != render.Nothing:
		p.join(p.Target.Port)
	case !p.contains(p.pointer) || p.onMinimap() || p.onNode(p.underPointer()):
		// A miss is likelier than a wish to lose the wire.
	case p.lifted():
		if p.OnDisconnect != nil {
			p.OnDisconnect(p.Lifted)
		}
	case p.Anchor.Part == render.OutputPort && p.OnDropWire != nil:
		afterEvent(func() { p.OnDropWire(p.Anchor.Port, world, p.WindowAt(world)) })
	}
}

func (p *pull) join(port render.Port) {
	from, to := p.ends(port)
	present, _ := p.scene.WireInto(to)
	switch {
	case to == p.Lifted.To, !p.lifted() && present.From == from:
	case p.lifted():
		if p.OnRewire != nil {
			p.OnRewire(p.Lifted, to)
		}
	case p.OnConnect != nil:
		p.OnConnect(from, to)
	}
}

func (p *pull) click() { p.include(p.adding, p.pressed) }

func (p *pull) fits(scene *render.Scene) bool {
	if p.lifted() {
		wire, _ := scene.WireInto(p.Lifted.To)
		return wire == p.Lifted
	}
	return exists(scene, p.Anchor)
}

// cut removes the wire at a world position, or the one into the input there.
func (c *Board) cut(world render.Point) {
	c.keepMenuShut()
	var wire render.Wire
	var found bool
	switch hit := c.scene.Hit(world, c.view.Zoom); hit.Part {
	case render.InputPort:
		wire, found = c.scene.WireInto(hit.Port)
	case render.Nothing, render.OutputPort, render.NoteBody, render.GroupTitle:
		wire, found = c.scene.WireAt(world, c.view.Zoom)
	}
	if found && c.OnDisconnect != nil {
		c.OnDisconnect(wire)
	}
}
