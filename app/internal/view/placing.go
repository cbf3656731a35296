package view

import (
	"cmp"
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

func NewNodeOutline(op string) render.Node { return diagram.Outline(&model.Node{ID: op, Op: op}) }

// FreeSpot returns the nearest position at which a box of that size covers no node or note.
func (v *View) FreeSpot(wanted, size render.Point) render.Point {
	scene := v.Scene()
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

func SizeOf(n render.Node) render.Point { return render.NodeSize(len(n.Inputs), len(n.Outputs)) }

// FrameStart frames the graph, or its beginning if the whole would be too small to read.
func (v *View) FrameStart() {
	const readable = 40
	nodes := v.Scene().Outlines
	if len(nodes) <= readable {
		v.Canvas.FrameAll()
		return
	}
	first := slices.MinFunc(nodes, func(a, b render.Outline) int {
		return cmp.Or(cmp.Compare(v.startRank(a.ID), v.startRank(b.ID)), cmp.Compare(a.Pos.X, b.Pos.X))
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
	v.Canvas.Frame(ids...)
}

// startRank is least for the boxes where a reader would begin: the inputs.
func (v *View) startRank(id string) int {
	if box := v.doc.Diagram().Box(id); box != nil && box.Members[0].Op == "variable" && box.Members[0].Value == nil {
		return 0
	}
	return 1
}
