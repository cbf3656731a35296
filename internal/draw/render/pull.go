package render

// drawPull draws the wire that is being dragged, and the reason if its target
// refuses it.
func (f *frame) drawPull() {
	held, heldBox, ok := f.portPlace(f.Pull.Anchor)
	if !ok {
		return
	}
	c := f.colors.Accent
	var refusal error
	loose, looseBox, onTarget := f.portPlace(f.Pull.Target)
	if !onTarget {
		loose, looseBox = f.Pull.Pointer, Rect{f.Pull.Pointer, f.Pull.Pointer}
	} else if refusal = f.refusal(f.Pull.Target); refusal != nil {
		c = f.colors.Problem
	}
	r := newRoute(held, loose, heldBox, looseBox)
	if f.Pull.Anchor.Part == InputPort {
		r = newRoute(loose, held, looseBox, heldBox)
	}
	// A wire that has hardly left its port should not loop round the node.
	r.backward = r.backward && (onTarget || r.from.X-r.to.X > steepHandle)
	f.drawRoute(r, c, 2, false)
	radius := max(portRadius*f.pixels, 2.5*f.scale)
	if onTarget {
		f.mark(disc, f.toPixel(loose), 2.2*radius, faded(c, 0.3))
	}
	f.mark(disc, f.toPixel(held), radius, c)
	f.mark(disc, f.toPixel(loose), radius, c)
	if refusal != nil {
		f.drawTip(refusal.Error(), f.view.ToScreen(loose), c)
	}
}

// portPlace returns where a port is in this frame, and its node's box.
func (f *frame) portPlace(port Hit) (at Point, box Rect, ok bool) {
	i, ok := f.scene.Index(port.Node)
	switch {
	case ok && port.Part == InputPort:
		return inputPos(f.boxes[i], port.Index), f.boxes[i], true
	case ok && port.Part == OutputPort:
		return outputPos(f.boxes[i], port.Index), f.boxes[i], true
	}
	return Point{}, Rect{}, false
}

// refusal says why a port would not take the wire that is being dragged.
func (f *frame) refusal(port Hit) error {
	if f.Pull == nil || f.Pull.Refusal == nil || port.Part == f.Pull.Anchor.Part {
		return nil
	}
	return f.Pull.Refusal(port.Port)
}
