package app

import (
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/model"
)

// sceneBuilder adds to the diagram what only the editor knows: the selection, the ghosts and the features' marks.
// The canvas asks it about the nodes that it draws, so it keeps the graph that it was made for.
type sceneBuilder struct {
	*editor
	checked *model.Checked
	scope   *model.Scope
	diagram *diagram.Diagram
	// decor is for a feature's Flagged, Path, Legend and Banner, which know boxes by id. For its Node, use eachBox.
	decor   render.Decor
	markers []func(*render.Node, *diagram.Box)

	// nodes and wires are the ghosts'.
	nodes    []render.Node
	wires    []render.Wire
	captured map[*model.Entry]bool
	warnings map[*model.Entry]string
	// chosen is the selected node, and partner its forward node.
	chosen, partner *model.Entry
}

// eachBox has mark called for each box that comes to be drawn, after the marks of earlier features.
func (b *sceneBuilder) eachBox(mark func(*render.Node, *diagram.Box)) {
	b.markers = append(b.markers, mark)
}

// scene costs next to nothing while the document stays the same.
func (e *editor) scene() *render.Scene {
	b := &sceneBuilder{
		editor: e, checked: e.checked, scope: e.scope(), diagram: e.diagram,
		captured: map[*model.Entry]bool{}, warnings: map[*model.Entry]string{}, chosen: e.selected(),
	}
	if b.chosen != nil {
		b.partner = e.checked.Forward(b.chosen)
	}
	for _, warning := range e.checked.Warnings {
		b.warnings[warning.Entry] = warning.Message
	}
	b.eachBox(b.markChecked)
	decorateRun(b)
	for _, f := range e.features {
		if f.decorate != nil {
			panics.Guard(func() { f.decorate(b) })
		}
	}
	b.decor.Node = func(n *render.Node) {
		if box := b.diagram.Box(n.ID); box != nil {
			for _, mark := range b.markers {
				mark(n, box)
			}
		}
	}
	scene := e.diagram.Scene(b.scope)
	if b.scope.Owner != nil {
		b.addGhosts(scene)
		scene = scene.With(b.nodes, b.wires).Scene()
	}
	scene = scene.Decorated(b.decor)
	scene.Hint = "Drag an operation from the palette, or double-click here to search"
	return scene
}

// markChecked shows warnings, and lights the selection's forward or gradient nodes.
func (b *sceneBuilder) markChecked(n *render.Node, box *diagram.Box) {
	for _, member := range box.Members {
		entry := b.scope.Resolve(member.ID)
		n.Lit = n.Lit || entry == b.partner || b.chosen != nil && member.Origin.IsFor(b.chosen.ID())
		switch {
		case n.State != render.Normal:
		case b.warnings[entry] != "":
			n.State, n.Message = render.Warning, b.warnings[entry]
		case feed.Unfed(b.checked, entry) && member.Feed != nil:
			n.State, n.Message = render.Warning, "reading its file…"
		case feed.Unfed(b.checked, entry):
			n.State, n.Message = render.Warning, "has no data yet"
		}
	}
}
