package view

import (
	"errors"
	"fmt"
	"strings"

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
	ResultsID = ghostMark
)

// GhostOf returns the id of the ghost that stands for a node outside.
func GhostOf(id string) string { return ghostMark + id }

// IsGhost reports whether an id on the canvas is a ghost's.
func IsGhost(id string) bool { return strings.HasPrefix(id, ghostMark) }

// NodeBehind returns the id of the node that something on the canvas is or stands for.
func NodeBehind(id string) string { return strings.TrimPrefix(id, ghostMark) }

// PlaceGhostsAgain follows an edit that has moved everything else.
func (v *View) PlaceGhostsAgain() {
	v.Ghosts = map[model.NodeID]model.Position{}
	v.Redraw()
}

func (b *Marks) addGhosts(scene *render.Scene) {
	bounds, _ := scene.Bounds()
	inputs, refs := resultPorts(b.Scope)
	results := render.Node{ID: ResultsID, Title: "results", Op: "of a pass", Family: "Control", Inputs: inputs, Ghost: true}
	if b.Scope.Owner.Node.Is(ops.Branch) {
		results.Op = "of the branch"
	}
	if cause := b.Scope.Owner.Cause; cause != nil && cause.Entry == b.Scope.Owner {
		results.State, results.Message = render.Problem, cause.Message
	}
	b.addGhost(results, render.Point{X: max(bounds.Max.X, bounds.Min.X+2*results.Box().Max.X) + layout.ColumnGap, Y: bounds.Min.Y})
	for port, ref := range refs {
		b.wire(ref, render.Port{Node: ResultsID, Index: port})
	}
	for _, box := range b.Diagram.Boxes {
		for port, in := range box.Inputs {
			for _, ref := range in.From {
				if b.Diagram.Showing(ref.Node) == nil {
					b.wire(ref, render.Port{Node: box.ID, Index: port})
				}
			}
		}
	}

	for _, entry := range b.view.InSight() {
		if _, shown := b.view.Ghosts[b.Scope.Place.NodeID(GhostOf(entry.Node.ID))]; !shown && !b.captured[entry] {
			continue
		}
		ghost := render.Node{
			ID: GhostOf(entry.Node.ID), Title: diagram.ShortName(entry.Node.ID), Op: "outside", Family: diagram.Outline(entry.Node).Family,
			Outputs: diagram.Outputs(entry), Ghost: true,
		}
		if b.Preview != nil {
			ghost.Preview = b.Preview(entry)
		}
		b.addGhost(ghost, render.Point{X: bounds.Min.X - ghost.Box().Max.X - layout.ColumnGap, Y: bounds.Min.Y})
	}
}

// wire adds a wire that the diagram lacks, since one of its ends is a ghost.
func (b *Marks) wire(ref model.Ref, to render.Port) {
	from, here := b.Diagram.Port(ref)
	if source := b.Scope.Resolve(ref.Node); !here && source != nil {
		from, b.captured[source] = render.Port{Node: GhostOf(ref.Node), Index: ref.Output}, true
	}
	b.wires = append(b.wires, render.Wire{From: from, To: to})
}

// addGhost puts a ghost where it was before, or else at the first free spot from start down.
func (b *Marks) addGhost(ghost render.Node, start render.Point) {
	key := b.Scope.Place.NodeID(ghost.ID)
	at, known := b.view.Ghosts[key]
	if !known {
		at = model.Position(start)
		for _, n := range b.nodes {
			if n.Ghost && n.Pos.X == at.X {
				at.Y = max(at.Y, n.Box().Max.Y+layout.RowGap)
			}
		}
		b.view.Ghosts[key] = at
	}
	ghost.Pos = render.Point(at)
	b.nodes = append(b.nodes, ghost)
}

// InSight lists the nodes of the enclosing graphs that the body on the canvas can name.
func (v *View) InSight() (entries []*model.Entry) {
	inner := v.doc.Scope()
	for owner := inner.Owner; owner != nil; owner = owner.Scope.Owner {
		for _, entry := range owner.Scope.Entries {
			if entry != owner && inner.Resolve(entry.Node.ID) == entry {
				entries = append(entries, entry)
			}
		}
	}
	return entries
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

// ResultIndex turns an input of that box into a port for edit.SetResult.
func ResultIndex(scope *model.Scope, input int) int {
	switch {
	case scope.Owner.Node.Is(ops.Branch):
		return input
	case input == 0:
		return edit.ConditionPort
	}
	return input - 1
}

// RefTo returns the value that leaves by a port on the canvas.
func (v *View) RefTo(output render.Port) model.Ref {
	if box := v.doc.Diagram().Box(output.Node); box != nil && box.Group != "" {
		return box.Outputs[output.Index][0]
	}
	return model.Ref{Node: NodeBehind(output.Node), Output: output.Index}
}

// InputsAt returns the inputs that a port on the canvas stands for. The last of a group's may stand for none.
func (v *View) InputsAt(port render.Port) (inputs []edit.Input) {
	if port.Node == ResultsID {
		return []edit.Input{{Port: ResultIndex(v.doc.Scope(), port.Index)}}
	}
	for _, to := range v.doc.Diagram().Box(port.Node).Inputs[port.Index].To {
		input := edit.Input{Node: to.Node, Port: to.Index}
		if p := diagram.PortsOf(v.doc.Scope().Resolve(to.Node).Node); to.Index >= p.Own {
			input = edit.Input{Node: to.Node, Captured: p.Refs[to.Index]}
		}
		inputs = append(inputs, input)
	}
	return inputs
}

// ErrSharedPort is for a port of a folded group that cannot take a wire.
var ErrSharedPort = errors.New("that port stands for several: double-click the group to unfold it")
