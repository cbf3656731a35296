package app

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Inside a body the canvas also shows ghosts, which are not nodes: one for each
// value captured from outside, and one for what the body gives back.

// ghostMark begins each ghost's id. Files are read as UTF-8, so no node's id holds this byte.
const (
	ghostMark = "\xff"
	resultsID = ghostMark
)

func ghostOf(id string) string { return ghostMark + id }

func isGhost(id string) bool { return strings.HasPrefix(id, ghostMark) }

// nodeID returns the id of the node that something on the canvas is or stands for.
func nodeID(id string) string { return strings.TrimPrefix(id, ghostMark) }

// ghosts holds where each ghost is, by its place and id. Having one keeps a captured value on show.
type ghosts map[model.NodeID]model.Position

// placeGhostsAgain follows an edit that has moved everything else.
func (e *editor) placeGhostsAgain() {
	e.ghosts = ghosts{}
	e.redraw()
}

func (b *sceneBuilder) addGhosts(scene *render.Scene) {
	bounds, _ := scene.Bounds()
	inputs, refs := resultPorts(b.scope)
	results := render.Node{ID: resultsID, Title: "results", Op: "of a pass", Family: "Control", Inputs: inputs, Ghost: true}
	if b.scope.Owner.Node.Is(ops.Branch) {
		results.Op = "of the branch"
	}
	if cause := b.scope.Owner.Cause; cause != nil && cause.Entry == b.scope.Owner {
		results.State, results.Message = render.Problem, cause.Message
	}
	b.addGhost(results, render.Point{X: max(bounds.Max.X, bounds.Min.X+2*results.Box().Max.X) + layout.ColumnGap, Y: bounds.Min.Y})
	for port, ref := range refs {
		b.wire(ref, render.Port{Node: resultsID, Index: port})
	}
	for _, box := range b.diagram.Boxes {
		for port, in := range box.Inputs {
			for _, ref := range in.From {
				if b.diagram.Showing(ref.Node) == nil {
					b.wire(ref, render.Port{Node: box.ID, Index: port})
				}
			}
		}
	}

	for _, entry := range b.inSight() {
		if _, shown := b.ghosts[b.place.NodeID(ghostOf(entry.Node.ID))]; !shown && !b.captured[entry] {
			continue
		}
		ghost := render.Node{
			ID: ghostOf(entry.Node.ID), Title: diagram.ShortName(entry.Node.ID), Op: "outside", Family: diagram.Outline(entry.Node).Family,
			Outputs: diagram.Outputs(entry), Preview: b.run.previews[entry.ID()], Ghost: true,
		}
		b.addGhost(ghost, render.Point{X: bounds.Min.X - ghost.Box().Max.X - layout.ColumnGap, Y: bounds.Min.Y})
	}
}

// wire adds a wire that the diagram lacks, since one of its ends is a ghost.
func (b *sceneBuilder) wire(ref model.Ref, to render.Port) {
	from, here := b.diagram.Port(ref)
	if source := b.scope.Resolve(ref.Node); !here && source != nil {
		from, b.captured[source] = render.Port{Node: ghostOf(ref.Node), Index: ref.Output}, true
	}
	b.wires = append(b.wires, render.Wire{From: from, To: to})
}

// addGhost puts a ghost where it was before, or else at the first free spot from start down.
func (b *sceneBuilder) addGhost(ghost render.Node, start render.Point) {
	key := b.place.NodeID(ghost.ID)
	at, known := b.ghosts[key]
	if !known {
		at = model.Position(start)
		for _, n := range b.nodes {
			if n.Ghost && n.Pos.X == at.X {
				at.Y = max(at.Y, n.Box().Max.Y+layout.RowGap)
			}
		}
		b.ghosts[key] = at
	}
	ghost.Pos = render.Point(at)
	b.nodes = append(b.nodes, ghost)
}

// inSight lists the nodes of the enclosing graphs that the body on the canvas can name.
func (e *editor) inSight() (entries []*model.Entry) {
	inner := e.scope()
	for owner := inner.Owner; owner != nil; owner = owner.Scope.Owner {
		for _, entry := range owner.Scope.Entries {
			if entry != owner && inner.Resolve(entry.Node.ID) == entry {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

const captureText = "Use a value from outside…"

func (e *editor) askCapture() {
	if len(e.place) == 0 {
		e.complain(errors.New("only a loop's body or a branch has an outside: double-click one to enter it"))
		return
	}
	var items []ui.Item
	for _, entry := range e.inSight() {
		items = append(items, ui.Item{Name: entry.Node.ID, Family: diagram.Outline(entry.Node).Family, Help: entry.Node.Op + "  " + diagram.Outputs(entry)[0].Type})
	}
	at, _ := e.canvas.Pointer()
	ui.ShowSearch(e.window.Canvas(), e.canvas.WindowAt(at), "Use a value from outside", items, func(item ui.Item) {
		id := ghostOf(item.Name)
		e.ghosts[e.place.NodeID(id)] = model.Position(e.freeSpot(at, render.NodeSize(0, 1)))
		e.selectionChanged()
		e.choose(id)
	})
}

// resultPorts returns the inputs of the box that stands for what a body gives back.
func resultPorts(scope *model.Scope) (inputs []render.Input, refs []model.Ref) {
	name := "output"
	isLoop := !scope.Owner.Node.Is(ops.Branch)
	if isLoop {
		name, inputs, refs = "next", []render.Input{{Name: "go on if"}}, []model.Ref{scope.Body.Condition}
	}
	count := len(scope.Body.Outputs) + 1
	if isLoop {
		count = max(count-1, len(scope.Owner.Node.Inputs))
	}
	for i := range count {
		var ref model.Ref
		if i < len(scope.Body.Outputs) {
			ref = scope.Body.Outputs[i]
		}
		inputs = append(inputs, render.Input{Name: fmt.Sprintf("%s %d", name, i), Optional: !isLoop && i == count-1})
		refs = append(refs, ref)
	}
	return inputs, refs
}

// resultIndex turns an input of that box into a port for edit.SetResult.
func resultIndex(scope *model.Scope, input int) int {
	switch {
	case scope.Owner.Node.Is(ops.Branch):
		return input
	case input == 0:
		return edit.ConditionPort
	}
	return input - 1
}
