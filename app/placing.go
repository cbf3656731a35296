package app

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/layout/graphviz"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

// freeSpot returns the nearest position at which a box of that size covers no node or note.
func (e *editor) freeSpot(wanted, size render.Point) render.Point {
	scene := e.scene()
	// What is near nearly always decides, which spares sorting a large graph.
	for reach := 1000.0; ; reach *= 8 {
		margin := render.Point{X: 2 * reach, Y: 2 * reach}
		var others []layout.Box
		for _, id := range scene.Touching(render.Span(wanted.Sub(margin), wanted.Add(size).Add(margin))) {
			box, _ := scene.Place(id)
			others = append(others, layout.Box{Pos: layout.Point(box.Min), Size: layout.Point(box.Max.Sub(box.Min))})
		}
		spot := render.Point(layout.Nudge(layout.Box{Pos: layout.Point(wanted), Size: layout.Point(size)}, others))
		if far := spot.Sub(wanted).Len() > reach; !far {
			return spot
		}
	}
}

func sizeOf(n render.Node) render.Point { return render.NodeSize(len(n.Inputs), len(n.Outputs)) }

func (e *editor) arrange() { e.arrangeBoxes() }

func (e *editor) arrangeSelection() {
	if len(e.canvas.Selection()) < 2 {
		e.complain(errors.New("select two or more nodes to arrange"))
		return
	}
	e.arrangeBoxes(e.canvas.Selection()...)
}

// arrangeBoxes arranges several boxes where they are, or else all.
func (e *editor) arrangeBoxes(ids ...string) {
	doc, place, boxes := e.doc, e.place, e.diagram
	if len(boxes.Boxes) == 0 {
		return
	}
	e.startTask("Arranging", func(ctx context.Context) (func(), error) {
		positions, err := boxes.Arrange(ctx, graphviz.Positions, ids...)
		if err != nil {
			return nil, err
		}
		arranged := doc.Edit(place, func(b *model.Body) { boxes.SetPositions(b, positions) })
		return func() {
			e.applyToView("arrange", arranged)
			e.placeGhostsAgain()
			e.canvas.Frame(ids...)
		}, nil
	})
}

func (e *editor) alignActions() (actions []action) {
	for _, how := range edit.Alignments {
		actions = append(actions, action{label: how.String(), do: func() { e.align(how) }})
	}
	return actions
}

func (e *editor) align(how edit.Alignment) {
	var boxes []edit.Box
	scene := e.scene()
	for _, id := range slices.DeleteFunc(e.canvas.Selection(), isGhost) {
		box, _ := scene.Place(id)
		size := box.Max.Sub(box.Min)
		boxes = append(boxes, edit.Box{Selection: e.contentsOf(id), Corner: model.Position(box.Min), Width: size.X, Height: size.Y})
	}
	if len(boxes) < 2 {
		e.complain(errors.New("select two or more nodes to line up"))
		return
	}
	e.applyToView(strings.ToLower(how.String()), edit.Align(e.doc, e.place, how, boxes))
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
	const columns, rows = 2.5, 1.2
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
