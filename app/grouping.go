package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

func (e *editor) groupSelection() {
	ids := e.selection()
	// A weight that is kept elsewhere stays there, or it would pull the new group out of its module.
	around := edit.GroupOf(e.scope().Body, ids...)
	members := slices.DeleteFunc(e.withOwnHeld(ids), func(id string) bool { return around != "" && !inGroup(e.scope().Resolve(id).Node.Group, around) })
	doc, path, err := edit.Group(e.doc, e.place, members...)
	if !e.report(err) {
		e.applyToViewSelecting("group "+subject(ids), doc, ids...)
		e.tell("Grouped as %s. F2 renames it, and F4 folds it", path)
	}
}

func (e *editor) ungroupSelection() {
	group := cmp.Or(e.selectedGroup(), edit.GroupOf(e.scope().Body, e.selection()...))
	if group == "" {
		e.complain(errors.New("select a group to dissolve"))
		return
	}
	e.ungroup(group)
}

func (e *editor) ungroup(group string) {
	doc := e.doc
	if e.diagram.Box(diagram.GroupID(group)) != nil {
		doc = diagram.Unfold(doc, e.place, group) // makes room for what was hidden
	}
	e.applyToViewSelecting("ungroup "+group, edit.Ungroup(doc, e.place, group), e.selection()...)
}

func (e *editor) askGroupName(group string) {
	name := ui.NewEntry(group[strings.LastIndex(group, "/")+1:], nil)
	ui.Dialog{Title: "Rename the group", OK: "Rename", Content: name, Focus: name, OnOK: func() error {
		doc, _, err := edit.RenameGroup(e.doc, e.place, group, name.Text())
		if err == nil && doc != e.doc {
			e.applyToViewSelecting("rename "+group, doc, e.selection()...)
		}
		return err
	}}.Show(e.window.Canvas())
	name.SelectAll()
}

// foldAll folds every outermost group that holds several boxes, or if there is none, unfolds those that are folded.
func (e *editor) foldAll() {
	var open, folded []string
	for _, frame := range e.scene().Groups {
		if group, _ := diagram.GroupOf(frame.ID); frame.Parent < 0 {
			open = append(open, group)
		}
	}
	for _, box := range e.diagram.Boxes {
		if box.Group != "" {
			folded = append(folded, box.Group)
		}
	}
	if len(open)+len(folded) == 0 {
		e.complain(errors.New("there are no groups here"))
		return
	}
	before, place := e.doc, e.place
	e.report(e.perform("Folding", e.isSmall(), func(context.Context) (func(), error) {
		label, doc := "unfold the groups", before
		if len(open) > 0 {
			label, doc = "fold the groups", diagram.FoldAndArrange(doc, place, open...)
		} else {
			doc = diagram.Unfold(doc, place, folded...)
		}
		return func() {
			e.applyToViewSelecting(label, doc, e.selection()...)
			e.placeGhostsAgain()
			e.frameStart()
		}, nil
	}))
}

func (e *editor) fold(group string) {
	e.applyToViewSelecting("fold "+group, diagram.Collapse(e.doc, e.place, group), diagram.GroupID(group))
	e.canvas.Reveal(diagram.GroupID(group))
}

// foldedBeside returns doc with a new group of the main graph folded, to the right of a node.
func (e *editor) foldedBeside(doc *model.Document, group, id string) *model.Document {
	doc = diagram.Fold(doc, nil, group)
	box, neighbour := diagram.New(&doc.Body).Box(diagram.GroupID(group)), e.scene().Node(e.diagram.Showing(id).ID)
	if box == nil {
		return doc
	}
	var members []string
	for _, n := range box.Members {
		members = append(members, n.ID)
	}
	at := model.Position(e.freeSpot(neighbour.Pos.Add(render.Point{X: sizeOf(*neighbour).X + 2*layout.ColumnGap}), box.Size()))
	return edit.Change(doc, nil, func(n *model.Node) { n.Position = cmp.Or(n.Position, &at) }, members...)
}

// foldSelection folds the innermost group round the selected box.
func (e *editor) foldSelection() {
	if group := e.selectedGroup(); group != "" && e.selectedBox() == nil {
		e.fold(group)
		return
	}
	if ids := e.canvas.Selection(); len(ids) > 0 && e.diagram.Box(ids[0]) != nil {
		if groups := enclosingGroups(e.diagram.Box(ids[0])); len(groups) > 0 {
			e.fold(groups[0])
			return
		}
	}
	e.complain(errors.New("select a node that is in a group"))
}

// enclosingGroups lists the groups round a box, innermost first.
func enclosingGroups(box *diagram.Box) []string {
	groups := diagram.Groups(box.Members[0])
	if own := slices.Index(groups, box.Group); own >= 0 {
		groups = groups[:own]
	}
	slices.Reverse(groups)
	return groups
}

// unfold keeps the group's first node where the box was on the screen, though the graph may be arranged again.
func (e *editor) unfold(box *diagram.Box, groups ...string) {
	before, view := e.scene().Node(box.ID).Pos, e.canvas.Viewport()
	e.applyToView("unfold "+box.Group, diagram.Unfold(e.doc, e.place, groups...))
	var ids []string
	for _, n := range box.Members {
		ids = append(ids, e.diagram.Showing(n.ID).ID)
	}
	e.choose(ids...)
	after, _ := e.scene().Bounds(ids...)
	view.Origin = view.Origin.Add(after.Min.Sub(before))
	e.canvas.SetViewport(view)
}

func (e *editor) toggleWeights() {
	e.applyToView("fold or unfold the weights", diagram.FoldWeights(e.doc, e.place, !e.scope().Body.Folding.Weights))
	e.placeGhostsAgain()
	e.frameStart()
}

// showHeld gives a held node a box of its own, beside the node that uses it.
func (e *editor) showHeld(id string) {
	size := render.NodeSize(0, 1)
	user := e.scene().Node(e.diagram.Showing(id).ID)
	at := model.Position(e.freeSpot(user.Pos.Add(render.Point{X: -size.X - layout.ColumnGap, Y: size.Y}), size))
	e.applyToView("show "+id, edit.Change(e.doc, e.place, func(n *model.Node) { n.Position = &at }, id))
	e.choose(id)
}
