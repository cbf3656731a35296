package app

import (
	"context"
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/layout"
	"github.com/gradwire/gradwire/internal/layout/graphviz"
	"github.com/gradwire/gradwire/internal/render"
	"github.com/gradwire/gradwire/model"
)

// placed returns doc with a position for every node. Those that had one keep it.
func placed(doc *model.Document) *model.Document {
	if !hasUnplaced(&doc.Body) {
		return doc
	}
	return doc.Edit(nil, placeBody)
}

func hasUnplaced(b *model.Body) (found bool) {
	b.Walk(func(n *model.Node) { found = found || n.Position == nil })
	return found
}

// placeBody works on the caller's own copy of a body.
func placeBody(b *model.Body) {
	positions, fresh := make([]layout.Point, len(b.Nodes)), make([]bool, len(b.Nodes))
	for i, n := range b.Nodes {
		if fresh[i] = n.Position == nil; !fresh[i] {
			positions[i] = layout.Point(*n.Position)
		}
		for k, inner := range n.Bodies {
			if hasUnplaced(inner) {
				b.Nodes[i] = b.Nodes[i].Clone()
				b.Nodes[i].Bodies[k] = inner.Clone()
				placeBody(b.Nodes[i].Bodies[k])
			}
		}
	}
	switch {
	case !slices.Contains(fresh, false):
		setPositions(b, layout.Layered(layoutOf(b)))
	case slices.Contains(fresh, true):
		setPositions(b, layout.Place(layoutOf(b), positions, fresh))
	}
}

func setPositions(b *model.Body, positions []layout.Point) {
	for i, at := range positions {
		if old := b.Nodes[i].Position; old == nil || *old != model.Position(at) {
			b.Nodes[i] = b.Nodes[i].Clone()
			b.Nodes[i].Position = &model.Position{X: at.X, Y: at.Y}
		}
	}
}

func layoutOf(b *model.Body) (g layout.Graph) {
	index := make(map[string]int, len(b.Nodes))
	for i, n := range b.Nodes {
		index[n.ID] = i
	}
	for i, n := range b.Nodes {
		p := portsOf(n)
		g.Sizes = append(g.Sizes, layout.Point(p.size()))
		for _, ref := range p.refs {
			if from, here := index[ref.Node]; here {
				g.Edges = append(g.Edges, layout.Edge{From: from, To: i})
			}
		}
	}
	return g
}

// freeSpot returns the nearest position at which a box of that size covers no node.
func (e *editor) freeSpot(wanted, size render.Point) render.Point {
	var others []layout.Box
	for _, n := range e.scene().Nodes() {
		others = append(others, layout.Box{Pos: layout.Point(n.Pos), Size: layout.Point(n.Box().Max.Sub(n.Pos))})
	}
	whole := layout.Point{X: math.Round(wanted.X), Y: math.Round(wanted.Y)}
	return render.Point(layout.Nudge(layout.Box{Pos: whole, Size: layout.Point(size)}, others))
}

func (e *editor) arrange() {
	doc, place := e.doc, e.place
	if len(doc.At(place).Nodes) == 0 {
		return
	}
	e.tell("Arranging…")
	e.background(func() func() {
		result, err := graphviz.Arrange(context.Background(), layoutOf(doc.At(place)))
		return func() {
			if err != nil || e.doc != doc || !slices.Equal(e.place, place) {
				e.tell("Not arranged, since the graph changed meanwhile")
				return
			}
			e.ghosts = ghosts{}
			e.applyToView("arrange", doc.Edit(place, func(b *model.Body) { setPositions(b, result.Positions) }))
			e.canvas.FrameAll()
		}
	})
}
