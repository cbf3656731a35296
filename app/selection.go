package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

func (e *editor) selectionChanged() {
	now := append(e.canvas.Selection(), fmt.Sprint(e.place), e.peek)
	if !slices.Equal(now, e.announced) {
		e.announced = now
		e.notify(func(f feature) func() { return f.selected })
	}
	e.redraw()
}

// redraw brings the canvas and the side panel up to date.
func (e *editor) redraw() {
	e.canvas.SetScene(e.scene())
	panics.Guard(e.side.refresh)
}

// choose selects boxes on the canvas, or those on which nodes show.
func (e *editor) choose(ids ...string) {
	e.selectBoxes(ids)
	e.selectionChanged()
}

func (e *editor) selectBoxes(ids []string) {
	boxes := slices.Clone(ids)
	e.peek = ""
	for i, id := range ids {
		if box := e.diagram.Showing(id); box != nil && box.ID != id {
			boxes[i], e.peek = box.ID, id
		}
	}
	if len(ids) > 1 {
		e.peek = ""
	}
	e.canvas.Select(boxes...)
}

// selection returns the ids of the nodes in the selected boxes.
func (e *editor) selection() []string { return e.diagram.Members(e.canvas.Selection()...) }

// selectedBox returns the one box that is selected, or nil.
func (e *editor) selectedBox() *diagram.Box {
	if ids := e.canvas.Selection(); len(ids) == 1 {
		return e.diagram.Box(ids[0])
	}
	return nil
}

// pickedOut returns the node that the panels show from within a selected box, with the rest of the imported operator that
// it is a part of, or of the layer whose result it is. It gives nil where the panels are about the selection as a whole.
func (e *editor) pickedOut() []*model.Node {
	box := e.selectedBox()
	if box == nil || e.diagram.Showing(e.peek) != box || e.selected() == nil {
		return nil
	}
	picked := e.selected().Node
	nodes := operatorOf(picked, box.Members)
	if l, found := e.layerEndingIn(picked); found {
		nodes = l.Members
	}
	if len(nodes) == len(box.Members) && slices.Contains(box.Members, picked) {
		return nil
	}
	return nodes
}

// operatorOf returns those among some nodes that make up one imported operator with n, or else n alone.
// An operator of several nodes has a group to itself, in which only its outputs have element types.
func operatorOf(n *model.Node, among []*model.Node) []*model.Node {
	parts := slices.DeleteFunc(slices.Clone(among), func(other *model.Node) bool {
		return !isImported(n) || !isImported(other) || other.Group != n.Group || other.Origin.Operator != n.Origin.Operator
	})
	if slices.Contains(parts, n) && slices.ContainsFunc(parts, func(part *model.Node) bool { return len(part.Origin.Elements) == 0 }) {
		return parts
	}
	return []*model.Node{n}
}

func isImported(n *model.Node) bool { return n.Origin != nil && n.Origin.Operator != "" }

// inFocus is selection for an action on "the selected node": one that was picked out of a folded group stands for itself alone.
func (e *editor) inFocus() []string {
	if e.pickedOut() != nil {
		return []string{e.peek}
	}
	return e.selection()
}

// selectedGroup returns the path of the group that is selected, whether folded or by its frame, or else nothing.
func (e *editor) selectedGroup() string {
	if box := e.selectedBox(); box != nil {
		return box.Group
	}
	ids := e.selection()
	if len(ids) < 2 {
		return ""
	}
	group := e.scope().Resolve(ids[0]).Node.Group
	for _, id := range ids {
		for other := e.scope().Resolve(id).Node.Group; group != "" && !inGroup(other, group); {
			group = group[:max(strings.LastIndex(group, "/"), 0)]
		}
	}
	if group == "" {
		return ""
	}
	whole := 0
	for _, entry := range e.scope().Entries {
		if inGroup(entry.Node.Group, group) && e.diagram.Box(entry.Node.ID) != nil {
			whole++
		}
	}
	if len(ids) < whole {
		return ""
	}
	return group
}

// inGroup reports whether the group at path is group, or lies inside it.
func inGroup(path, group string) bool {
	rest, found := strings.CutPrefix(path, group)
	return found && (rest == "" || rest[0] == '/')
}

// selected returns the node that the panels are about, or nil: the one selected,
// the one that a selected ghost stands for, or the result of a selected group.
func (e *editor) selected() *model.Entry {
	switch box, ids := e.selectedBox(), e.canvas.Selection(); {
	case box != nil && e.diagram.Showing(e.peek) == box:
		return e.scope().Resolve(e.peek)
	case box != nil:
		return e.scope().Resolve(box.Result().Node)
	case len(ids) == 1:
		return e.scope().Resolve(nodeID(ids[0]))
	}
	return nil
}

// chosen returns the selected nodes and notes, for an edit.
func (e *editor) chosen() edit.Selection { return e.contentsOf(e.canvas.Selection()...) }

// contentsOf returns the nodes and notes that some things on the canvas stand for.
func (e *editor) contentsOf(ids ...string) edit.Selection {
	contents := edit.Selection{Nodes: e.diagram.Members(ids...)}
	for _, id := range ids {
		if index, isNote := diagram.NoteOf(id); isNote {
			contents.Notes = append(contents.Notes, index)
		}
	}
	return contents
}

// canvasIDs is the reverse of contentsOf, for what an edit has added. It leaves out weights that have no box.
func canvasIDs(doc *model.Document, place model.Place, added edit.Selection) (ids []string) {
	isAdded := edit.SetOf(added.Nodes)
	for _, n := range doc.At(place).Nodes {
		if isAdded[n.ID] && n.Position != nil {
			ids = append(ids, n.ID)
		}
	}
	for _, index := range added.Notes {
		ids = append(ids, diagram.NoteID(index))
	}
	return ids
}

// withOwnHeld returns ids, and the weights and other held nodes that only those need.
func (e *editor) withOwnHeld(ids []string) []string { return append(e.diagram.Held(ids, true), ids...) }

// withAllHeld adds the held nodes that a copy needs.
func (e *editor) withAllHeld(chosen edit.Selection) edit.Selection {
	chosen.Nodes = append(e.diagram.Held(chosen.Nodes, false), chosen.Nodes...)
	return chosen
}

// subject words some nodes for Undo.
func subject(ids []string) string {
	if len(ids) == 1 {
		return ids[0]
	}
	return humanize.Count(len(ids), "node")
}

// subjectOf is subject for a selection that may hold notes alone.
func subjectOf(chosen edit.Selection) string {
	if len(chosen.Nodes) == 0 {
		return humanize.Count(len(chosen.Notes), "note")
	}
	return subject(chosen.Nodes)
}

func isEmpty(chosen edit.Selection) bool { return len(chosen.Nodes)+len(chosen.Notes) == 0 }
