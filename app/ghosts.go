package app

import (
	"errors"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/layout"
	"github.com/gradwire/gradwire/internal/render"
	"github.com/gradwire/gradwire/model"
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

// ghosts holds where each ghost is, by its place's key for it. Having one keeps a captured value on show.
type ghosts map[string]render.Point

func (b *sceneBuilder) addGhosts() {
	bounds, _ := render.NewScene(b.nodes, nil).Bounds()
	inputs, refs := resultPorts(b.scope)
	results := render.Node{ID: resultsID, Title: "results", Op: "of a pass", Family: "Control", Inputs: inputs, Ghost: true}
	if b.scope.Owner.Node.Op == "case" {
		results.Op = "of the branch"
	}
	if cause := b.scope.Owner.Cause; cause != nil && cause.Entry == b.scope.Owner {
		results.State, results.Message = render.Problem, cause.Message
	}
	b.addGhost(results, render.Point{X: max(bounds.Max.X, bounds.Min.X+2*results.Box().Max.X) + layout.ColumnGap, Y: bounds.Min.Y})
	b.wire(resultsID, refs)

	for _, entry := range b.inSight() {
		if _, shown := b.ghosts[b.place.Key(ghostOf(entry.Node.ID))]; !shown && !slices.Contains(b.captured, entry) {
			continue
		}
		p := portsOf(entry.Node)
		ghost := render.Node{
			ID: ghostOf(entry.Node.ID), Title: entry.Node.ID, Op: "outside", Family: outline(entry.Node, p).Family,
			Outputs: outputsOf(entry, p.outputs), Preview: b.run.previews[keyOf(entry)], Ghost: true,
		}
		b.addGhost(ghost, render.Point{X: bounds.Min.X - ghost.Box().Max.X - layout.ColumnGap, Y: bounds.Min.Y})
	}
}

// addGhost puts a ghost where it was before, or else at the first free spot from start down.
func (b *sceneBuilder) addGhost(ghost render.Node, start render.Point) {
	key := b.place.Key(ghost.ID)
	at, known := b.ghosts[key]
	if !known {
		at = start
		for _, n := range b.nodes {
			if n.Ghost && n.Pos.X == at.X {
				at.Y = max(at.Y, n.Box().Max.Y+layout.RowGap)
			}
		}
		b.ghosts[key] = at
	}
	ghost.Pos = at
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

func (e *editor) askCapture() {
	if len(e.place) == 0 {
		e.complain(errors.New("only a loop's body or a branch has an outside: double-click one to enter it"))
		return
	}
	var items []ui.Item
	for _, entry := range e.inSight() {
		p := portsOf(entry.Node)
		items = append(items, ui.Item{Name: entry.Node.ID, Family: outline(entry.Node, p).Family, Help: entry.Node.Op + "  " + outputsOf(entry, p.outputs)[0].Type})
	}
	at, _ := e.canvas.Pointer()
	ui.ShowSearch(e.window.Canvas(), e.canvas.WindowAt(at), "Use a value from outside", items, func(item ui.Item) {
		id := ghostOf(item.Name)
		e.ghosts[e.place.Key(id)] = e.freeSpot(at, render.NodeSize(0, 1))
		e.selectionChanged()
		e.choose(id)
	})
}
