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
	for _, n := range e.scene().Nodes() {
		others = append(others, layout.Box{Pos: layout.Point(n.Pos), Size: layout.Point(sizeOf(n))})
	}
	whole := layout.Point{X: math.Round(wanted.X), Y: math.Round(wanted.Y)}
	return render.Point(layout.Nudge(layout.Box{Pos: whole, Size: layout.Point(size)}, others))
}

func sizeOf(n render.Node) render.Point { return render.NodeSize(len(n.Inputs), len(n.Outputs)) }

func (e *editor) arrange() {
	doc, place, boxes := e.doc, e.place, e.diagram
	if len(boxes.Boxes) == 0 {
		return
	}
	e.tell("Arranging…")
	e.background(func() func() {
		result, err := graphviz.Arrange(context.Background(), boxes.Layout())
		return func() {
			if err != nil || e.doc != doc || !slices.Equal(e.place, place) {
				e.tell("Not arranged, since the graph changed meanwhile")
				return
			}
			e.ghosts = ghosts{}
			e.applyToView("arrange", doc.Edit(place, func(b *model.Body) { boxes.SetPositions(b, result.Positions) }))
			e.canvas.FrameAll()
		}
	})
}

// frameStart frames the graph, or its beginning if the whole would be too small to read.
func (e *editor) frameStart() {
	const readable = 40
	nodes := slices.Clone(e.scene().Nodes())
	if len(nodes) <= readable {
		e.canvas.FrameAll()
		return
	}
	slices.SortStableFunc(nodes, func(a, b render.Node) int { return cmp.Compare(a.Pos.X, b.Pos.X) })
	var ids []string
	for _, n := range nodes[:readable] {
		if n.Pos.X < nodes[0].Pos.X+3.5*(sizeOf(n).X+layout.ColumnGap) {
			ids = append(ids, n.ID)
		}
	}
	e.canvas.Frame(ids...)
}

func (e *editor) fold(group string) {
	e.applyToView("fold "+group, diagram.Fold(e.doc, e.place, group))
	e.choose(diagram.GroupID(group))
	e.canvas.Reveal(diagram.GroupID(group))
}

// foldSelection folds the innermost group round the selected box.
func (e *editor) foldSelection() {
	if ids := e.canvas.Selection(); len(ids) > 0 && !isGhost(ids[0]) {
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
