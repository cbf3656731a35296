package diagram

import (
	"slices"

	"github.com/gradwire/gradwire/internal/layout"
	"github.com/gradwire/gradwire/internal/render"
	"github.com/gradwire/gradwire/model"
)

// position returns the top left corner of the box's members, and whether any has one.
func (b *Box) position() (corner render.Point, known bool) {
	for _, n := range b.Members {
		switch at := n.Position; {
		case at == nil:
		case known:
			corner = render.Point{X: min(corner.X, at.X), Y: min(corner.Y, at.Y)}
		default:
			corner, known = render.Point(*at), true
		}
	}
	return corner, known
}

// Layout returns the boxes and wires for arranging.
func (d *Diagram) Layout() (g layout.Graph) {
	index := make(map[*Box]int, len(d.Boxes))
	for i, box := range d.Boxes {
		index[box] = i
	}
	for i, box := range d.Boxes {
		g.Sizes = append(g.Sizes, layout.Point(box.Size()))
		for _, in := range box.Inputs {
			for _, ref := range in.From {
				if from := d.byID[ref.Node]; from != nil {
					g.Edges = append(g.Edges, layout.Edge{From: index[from], To: i})
				}
			}
		}
	}
	return g
}

// SetPositions moves each box, in the caller's own copy of the diagram's body. A group's members move together.
func (d *Diagram) SetPositions(b *model.Body, positions []layout.Point) {
	moved := map[string]model.Position{}
	for i, box := range d.Boxes {
		old, _ := box.position()
		for _, n := range box.Members {
			at := render.Point(positions[i])
			if n.Position != nil {
				at = at.Add(render.Point(*n.Position).Sub(old))
			}
			moved[n.ID] = model.Position(at)
		}
	}
	for i, n := range b.Nodes {
		if at, shown := moved[n.ID]; shown && (n.Position == nil || *n.Position != at) {
			b.Nodes[i] = n.Clone()
			b.Nodes[i].Position = &at
		}
	}
}

// Placed returns doc with a position for every node but the folded weights.
// Those that had one keep it, and if all did, it returns doc itself.
func Placed(doc *model.Document) *model.Document {
	body := placedBody(&doc.Body)
	if body == &doc.Body {
		return doc
	}
	placed := *doc
	placed.Body = *body
	return &placed
}

func placedBody(original *model.Body) *model.Body {
	b := original
	own := func() {
		if b == original {
			b = original.Clone()
		}
	}
	for i, n := range original.Nodes {
		for k, inner := range n.Bodies {
			if placed := placedBody(inner); placed != inner {
				own()
				b.Nodes[i] = b.Nodes[i].Clone()
				b.Nodes[i].Bodies[k] = placed
			}
		}
	}
	unplaced := func(n *model.Node) bool { return n.Position == nil }
	if !slices.ContainsFunc(b.Nodes, unplaced) {
		return b
	}
	d := New(b)
	if !slices.ContainsFunc(d.Boxes, func(box *Box) bool { return slices.ContainsFunc(box.Members, unplaced) }) {
		return b
	}
	positions, fresh := make([]layout.Point, len(d.Boxes)), make([]bool, len(d.Boxes))
	for i, box := range d.Boxes {
		at, known := box.position()
		positions[i], fresh[i] = layout.Point(at), !known
	}
	own()
	if slices.Contains(fresh, false) {
		d.SetPositions(b, layout.Place(d.Layout(), positions, fresh))
	} else {
		d.SetPositions(b, layout.Layered(d.Layout()))
	}
	return b
}
