package app

import (
	"slices"
	"time"

	"github.com/gradwire/gradwire/internal/diagram"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/internal/render"
	"github.com/gradwire/gradwire/model"
)

// sceneBuilder adds to the diagram what only the editor knows: the run, the selection and the ghosts.
// The canvas asks it about the nodes that it draws, so it keeps the graph that it was made for.
type sceneBuilder struct {
	*editor
	checked *model.Checked
	scope   *model.Scope
	diagram *diagram.Diagram
	// nodes and wires are the ghosts'.
	nodes    []render.Node
	wires    []render.Wire
	captured map[*model.Entry]bool
	warnings map[*model.Entry]string
	// chosen is the selected node, and partner its forward node.
	chosen, partner *model.Entry
	paused          *diagram.Box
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
	decor := render.Decor{Node: b.decorate}
	if next := e.run.next; next != nil && e.run.paused() && slices.Equal(next.Scope.Place, e.place) {
		if b.paused = e.diagram.Showing(next.Node.ID); b.paused != nil {
			decor.Flagged = append(decor.Flagged, b.paused.ID)
		}
	}
	if box := e.selectedBox(); box != nil && e.run.failure != nil {
		decor.Flagged = append(decor.Flagged, box.ID) // a failure selects its node
	}
	scene := e.diagram.Scene(b.scope)
	if b.scope.Owner != nil {
		b.addGhosts(scene)
		scene = scene.With(b.nodes, b.wires).Scene()
	}
	scene = scene.Decorated(decor)
	scene.Hint = "Drag an operation from the palette, or double-click here to search"
	return scene
}

func (b *sceneBuilder) decorate(n *render.Node) {
	box := b.diagram.Box(n.ID)
	if box == nil {
		return
	}
	n.Paused, n.Preview = box == b.paused, b.run.previews[b.scope.Place.Key(box.Result().Node)]
	var took time.Duration
	for _, member := range box.Members {
		entry := b.scope.Resolve(member.ID)
		key := keyOf(entry)
		if row, timed := b.run.times[key]; timed && len(member.Inputs) > 0 {
			took += row.inclusive
			n.Time = human.Duration(took)
		}
		n.Lit = n.Lit || entry == b.partner || b.chosen != nil && member.Origin != nil && slices.Equal(member.Origin.Forward, b.chosen.Path())
		switch {
		case b.run.failure != nil && b.run.failure.key == key:
			n.State, n.Message = render.Problem, member.Op+": "+b.run.failure.message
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

// keyOf identifies a node across checks of a document.
func keyOf(entry *model.Entry) string { return entry.Scope.Place.Key(entry.Node.ID) }
