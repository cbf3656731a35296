package app

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/diagram"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/layout"
	"github.com/gradwire/gradwire/internal/layout/graphviz"
	"github.com/gradwire/gradwire/internal/render"
	"github.com/gradwire/gradwire/model"
)

// freeSpot returns the nearest position at which a box of that size covers no node.
func (e *editor) freeSpot(wanted, size render.Point) render.Point {
	var others []layout.Box
	for _, n := range e.scene().Outlines {
		others = append(others, layout.Box{Pos: layout.Point(n.Pos), Size: layout.Point(render.NodeSize(n.Inputs, n.Outputs))})
	}
	whole := layout.Point{X: math.Round(wanted.X), Y: math.Round(wanted.Y)}
	return render.Point(layout.Nudge(layout.Box{Pos: whole, Size: layout.Point(size)}, others))
}

func sizeOf(n render.Node) render.Point { return render.NodeSize(len(n.Inputs), len(n.Outputs)) }

func (e *editor) arrange() { e.arrangeBoxes() }

// arrangeBoxes arranges several boxes where they are, or else all.
func (e *editor) arrangeBoxes(ids ...string) {
	doc, place, boxes := e.doc, e.place, e.diagram
	if len(boxes.Boxes) == 0 {
		return
	}
	e.tell("Arranging…")
	e.background(func() func() {
		positions, err := boxes.Arrange(context.Background(), graphviz.Positions, ids...)
		return func() {
			if err != nil {
				e.complain(err)
				return
			}
			if e.doc != doc || !slices.Equal(e.place, place) {
				e.tell("Not arranged, since the graph changed meanwhile")
				return
			}
			e.ghosts = ghosts{}
			e.applyToView("arrange", doc.Edit(place, func(b *model.Body) { boxes.SetPositions(b, positions) }))
			e.canvas.Frame(ids...)
		}
	})
}

// frameStart frames the graph, or its beginning if the whole would be too small to read.
func (e *editor) frameStart() {
	const readable = 40
	nodes := e.scene().Outlines
	if len(nodes) <= readable {
		e.canvas.FrameAll()
		return
	}
	first := slices.MinFunc(nodes, func(a, b render.Outline) int {
		return cmp.Or(cmp.Compare(e.startRank(a.ID), e.startRank(b.ID)), cmp.Compare(a.Pos.X, b.Pos.X))
	})
	const columns, rows = 3.5, 2
	size := render.NodeSize(first.Inputs, first.Outputs)
	reach := render.Point{X: columns * (size.X + layout.ColumnGap), Y: rows * (size.Y + layout.RowGap)}
	var ids []string
	for _, n := range nodes {
		if by := n.Pos.Sub(first.Pos); by.X >= 0 && by.X < reach.X && math.Abs(by.Y) < reach.Y {
			ids = append(ids, n.ID)
		}
	}
	e.canvas.Frame(ids...)
}

// startRank is least for the boxes where a reader would begin: the inputs.
func (e *editor) startRank(id string) int {
	if box := e.diagram.Box(id); box != nil && box.Members[0].Op == "variable" && box.Members[0].Value == nil {
		return 0
	}
	return 1
}

func (e *editor) fold(group string) {
	e.applyToView("fold "+group, diagram.Fold(e.doc, e.place, group))
	e.choose(diagram.GroupID(group))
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
		ids = append(ids, e.diagram.Box(n.ID).ID)
	}
	e.choose(ids...)
	after, _ := e.scene().Bounds(ids...)
	view.Origin = view.Origin.Add(after.Min.Sub(before))
	e.canvas.SetViewport(view)
}

func (e *editor) toggleWeights() {
	e.ghosts = ghosts{}
	e.applyToView("fold or unfold the weights", diagram.FoldWeights(e.doc, e.place, !e.scope().Body.Folding().Weights))
	e.frameStart()
}

// unfoldWeight gives a folded weight a box of its own, beside the node that uses it.
func (e *editor) unfoldWeight(id string) {
	size := render.NodeSize(0, 1)
	user := e.scene().Node(e.diagram.Showing(id).ID)
	at := model.Position(e.freeSpot(user.Pos.Add(render.Point{X: -size.X - layout.ColumnGap, Y: size.Y}), size))
	e.applyToView("show "+id, edit.Change(e.doc, e.place, func(n *model.Node) { n.Position = &at }, id))
	e.choose(id)
}
