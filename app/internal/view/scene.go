package view

import (
	"slices"

	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/model"
)

// Marks is what is drawn over the diagram: the selection, the ghosts and whatever the features add.
// The canvas asks it about the nodes that it draws, so it keeps the graph that it was made for.
type Marks struct {
	Checked *model.Checked
	Scope   *model.Scope
	Diagram *diagram.Diagram
	// Decor is for a feature's Flagged, Path, Legend and Banner, which know boxes by id. For its Node, use EachBox.
	Decor render.Decor
	// Preview, if set, gives the numbers to draw on the ghost of a node.
	Preview func(*model.Entry) []float64

	view    *View
	markers []func(*render.Node, *diagram.Box)

	// nodes and wires are the ghosts'.
	nodes    []render.Node
	wires    []render.Wire
	captured map[*model.Entry]bool
	warnings map[*model.Entry]string
	// chosen is the selected node, and partner its forward node.
	chosen, partner *model.Entry
}

// EachBox has mark called for each box that comes to be drawn, after the marks of earlier features.
func (b *Marks) EachBox(mark func(*render.Node, *diagram.Box)) {
	b.markers = append(b.markers, mark)
}

// Scene costs next to nothing while the document stays the same.
func (v *View) Scene() *render.Scene {
	b := &Marks{
		view: v, Checked: v.doc.Checked(), Scope: v.doc.Scope(), Diagram: v.doc.Diagram(),
		captured: map[*model.Entry]bool{}, warnings: map[*model.Entry]string{}, chosen: v.Selected(),
	}
	if b.chosen != nil {
		b.partner = v.doc.Checked().Forward(b.chosen)
	}
	for _, warning := range v.doc.Checked().Warnings {
		b.warnings[warning.Entry] = warning.Message
	}
	b.EachBox(b.markChecked)
	v.owner.Decorate(b)
	b.Decor.Node = func(n *render.Node) {
		if box := b.Diagram.Box(n.ID); box != nil {
			for _, mark := range b.markers {
				mark(n, box)
			}
		}
	}
	scene := v.doc.Diagram().Scene(b.Scope)
	if b.Scope.Owner != nil {
		b.addGhosts(scene)
		scene = scene.With(b.nodes, b.wires).Scene()
	}
	scene = scene.Decorated(b.Decor)
	scene.Hint = "Drag an operation from the palette, or double-click here to search"
	return scene
}

// markChecked shows warnings, and lights the selection's forward or gradient nodes.
func (b *Marks) markChecked(n *render.Node, box *diagram.Box) {
	for _, member := range box.Members {
		entry := b.Scope.Resolve(member.ID)
		n.Lit = n.Lit || entry == b.partner || b.chosen != nil && member.Origin.IsFor(b.chosen.ID())
		switch {
		case n.State != render.Normal:
		case b.warnings[entry] != "":
			n.State, n.Message = render.Warning, b.warnings[entry]
		case feed.Unfed(b.Checked, entry) && member.Feed != nil:
			n.State, n.Message = render.Warning, "reading its file…"
		case feed.Unfed(b.Checked, entry):
			n.State, n.Message = render.Warning, "has no data yet"
		}
	}
}

// BoxOf returns the box on which a node of any check shows, or nil if it is in another body.
func (b *Marks) BoxOf(entry *model.Entry) *diagram.Box {
	if entry == nil || !slices.Equal(entry.Scope.Place, b.Scope.Place) {
		return nil
	}
	return b.Diagram.Showing(entry.Node.ID)
}

// BoxAround is BoxOf that also gives the loop or case which holds the node.
func (b *Marks) BoxAround(entry *model.Entry) *diagram.Box {
	for entry != nil && len(entry.Scope.Place) > len(b.Scope.Place) {
		entry = entry.Scope.Owner
	}
	return b.BoxOf(entry)
}

// CallOut puts a message by a node, or by what holds it.
func (b *Marks) CallOut(entry *model.Entry, state render.State, message string) {
	target := b.BoxAround(entry)
	if target == nil {
		return
	}
	if state == render.Problem {
		b.Decor.Flagged = append(b.Decor.Flagged, target.ID)
	}
	b.EachBox(func(n *render.Node, box *diagram.Box) {
		if box == target {
			n.State, n.Message = state, message
		}
	})
}
