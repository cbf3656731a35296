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
type sceneBuilder struct {
	*editor
	scope    *model.Scope
	nodes    []render.Node
	wires    []render.Wire
	captured map[*model.Entry]bool
	warnings map[*model.Entry]string
	// chosen is the selected node, and partner its forward node.
	chosen, partner *model.Entry
}

func (e *editor) scene() *render.Scene {
	b := &sceneBuilder{editor: e, scope: e.scope(), captured: map[*model.Entry]bool{}, warnings: map[*model.Entry]string{}, chosen: e.selected()}
	if b.chosen != nil {
		b.partner = e.checked.Forward(b.chosen)
	}
	for _, warning := range e.checked.Warnings {
		b.warnings[warning.Entry] = warning.Message
	}
	b.nodes, b.wires = e.diagram.Describe(b.scope)
	var paused *diagram.Box
	if next := e.run.next; next != nil && e.run.paused() && slices.Equal(next.Scope.Place, e.place) {
		paused = e.diagram.Showing(next.Node.ID)
	}
	for i, box := range e.diagram.Boxes {
		b.nodes[i].Paused = box == paused
		b.decorate(&b.nodes[i], box)
	}
	if b.scope.Owner != nil {
		b.addGhosts()
	}
	scene := render.NewScene(b.nodes, b.wires)
	scene.Hint = "Drag an operation from the palette, or double-click here to search"
	return scene
}

func (b *sceneBuilder) decorate(n *render.Node, box *diagram.Box) {
	n.Preview = b.run.previews[b.place.Key(box.Result().Node)]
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
