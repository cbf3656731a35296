package diagram

import (
	"context"
	"slices"

	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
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

// Layout returns the boxes, wires and frames for arranging.
func (d *Diagram) Layout() layout.Graph {
	links, outputs := d.links()
	g := layout.Graph{Sizes: make([]layout.Point, len(d.Boxes)), Edges: make([]layout.Edge, len(links))}
	for i, box := range d.Boxes {
		g.Sizes[i] = layout.Point(render.NodeSize(len(box.Inputs), outputs[i]))
	}
	for i, l := range links {
		g.Edges[i] = layout.Edge{From: l.From, To: l.To}
	}
	for _, frame := range d.frames() {
		g.Groups = append(g.Groups, frame.Group)
	}
	return g
}

// drawing is Layout with the boxes where they are, among the notes.
func (d *Diagram) drawing() layout.Drawing {
	drawing := layout.Drawing{Graph: d.Layout(), Positions: make([]layout.Point, len(d.Boxes))}
	for i, box := range d.Boxes {
		at, _ := box.position()
		drawing.Positions[i] = layout.Point(at)
	}
	for _, note := range Notes(d.body) {
		box := note.Box()
		drawing.Fixed = append(drawing.Fixed, layout.Box{Pos: layout.Point(box.Min), Size: layout.Point(box.Max.Sub(box.Min))})
	}
	return drawing
}

// chosen marks the boxes that have those ids or hold those nodes, and reports whether there are any.
func (d *Diagram) chosen(ids []string) (chosen []bool, found bool) {
	chosen = make([]bool, len(d.Boxes))
	for _, id := range ids {
		if i, ok := d.boxIndex(id); ok {
			chosen[i], found = true, true
		}
	}
	return chosen, found
}

// An Arranger lays a whole graph out, as layout.LayeredContext does.
type Arranger func(context.Context, layout.Graph) ([]layout.Point, error)

// Arrange returns positions for SetPositions. Given the ids of several boxes, it arranges only
// those, where they are and clear of the rest. It may run on any goroutine.
func (d *Diagram) Arrange(ctx context.Context, arrange Arranger, ids ...string) ([]layout.Point, error) {
	drawing := d.drawing()
	chosen, _ := d.chosen(ids)
	part, boxes := drawing.Part(chosen)
	var corner layout.Point
	if len(boxes) > 1 {
		corner = drawing.Bounds(chosen).Pos
	} else {
		chosen = slices.Repeat([]bool{true}, len(d.Boxes))
		part, boxes = drawing.Part(chosen)
	}
	arranged, err := arrange(ctx, part)
	if err != nil || len(boxes) == 0 {
		return nil, err
	}
	for i, at := range arranged {
		drawing.Positions[boxes[i]] = at
	}
	drawing.MoveTo(chosen, corner)
	drawing.MakeRoom(chosen)
	return drawing.Positions, nil
}

// Settle returns doc with new nodes of the body at place moved together to the free place nearest to corner.
// They keep their arrangement if all have positions, as after a paste, and otherwise get one.
func Settle(doc *model.Document, place model.Place, corner render.Point, ids ...string) *model.Document {
	return moveBoxes(doc, place, ids, func(d *Diagram, drawing layout.Drawing, chosen []bool) {
		for i, box := range d.Boxes {
			if _, known := box.position(); chosen[i] && !known {
				drawing.Rearrange(chosen, layout.Point{})
				break
			}
		}
		drawing.MoveTo(chosen, layout.Point(corner))
		drawing.Settle(chosen)
	})
}

// SettleWithNotes is Settle for new nodes and notes, which move as one.
func SettleWithNotes(doc *model.Document, place model.Place, corner render.Point, added edit.Selection) *model.Document {
	if len(added.Notes) == 0 {
		return Settle(doc, place, corner, added.Nodes...)
	}
	doc = Placed(doc)
	d := New(doc.At(place))
	drawing := d.drawing()
	chosen, _ := d.chosen(added.Nodes)
	// The new notes are laid out as nodes are.
	notes := drawing.Fixed
	drawing.Fixed = nil
	for i, note := range notes {
		drawing.Sizes, drawing.Positions = append(drawing.Sizes, note.Size), append(drawing.Positions, note.Pos)
		chosen = append(chosen, slices.Contains(added.Notes, i))
	}
	from := drawing.Bounds(chosen).Pos
	drawing.MoveTo(chosen, layout.Point(corner))
	drawing.Settle(chosen)
	return edit.Move(doc, place, added, model.Position(render.Point(drawing.Bounds(chosen).Pos).Sub(render.Point(from))))
}

// MakeRoom returns doc with nothing under those nodes, as one that was put into a wire needs: what lies to their right gives way.
func MakeRoom(doc *model.Document, place model.Place, ids ...string) *model.Document {
	return moveBoxes(doc, place, ids, func(_ *Diagram, drawing layout.Drawing, chosen []bool) { drawing.MakeRoom(chosen) })
}

func moveBoxes(doc *model.Document, place model.Place, ids []string, move func(*Diagram, layout.Drawing, []bool)) *model.Document {
	d := New(doc.At(place))
	chosen, found := d.chosen(ids)
	if !found {
		return doc
	}
	drawing := d.drawing()
	move(d, drawing, chosen)
	return doc.Edit(place, func(b *model.Body) { d.SetPositions(b, drawing.Positions) })
}

// SetPositions moves each box, in the caller's own copy of the diagram's body. A group's members move together.
func (d *Diagram) SetPositions(b *model.Body, positions []layout.Point) {
	corners := make([]render.Point, len(d.Boxes))
	for i, box := range d.Boxes {
		corners[i], _ = box.position()
	}
	for i, n := range b.Nodes {
		box, shown := d.boxIndex(n.ID)
		if !shown {
			continue
		}
		at := model.Position(positions[box])
		if n.Position != nil {
			if render.Point(at) == corners[box] {
				continue
			}
			at = model.Position(render.Point(at).Add(render.Point(*n.Position).Sub(corners[box])))
		}
		moved := *n
		moved.Position, b.Nodes[i] = &at, &moved
	}
}

// Placed returns doc with a position for every node that is not held.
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
	if !lacksPositions(b) {
		return b
	}
	d := New(b)
	drawing, fresh := d.drawing(), make([]bool, len(d.Boxes))
	for i, box := range d.Boxes {
		_, known := box.position()
		fresh[i] = !known
	}
	if slices.Contains(fresh, true) {
		drawing.Add(fresh)
	}
	own()
	d.SetPositions(b, drawing.Positions)
	return b
}

// lacksPositions reports whether a node that is not held has none. It runs on every edit, so it makes no ports or boxes.
func lacksPositions(b *model.Body) bool {
	foldsWeights, unplaced := b.Folding.Weights, 0
	for _, n := range b.Nodes {
		if n.Position != nil {
			continue
		}
		if unplaced++; !foldsWeights || !isWeight(n) && !mayKeepBooks(n) {
			return true
		}
	}
	if unplaced == 0 {
		return false
	}
	d := &Diagram{body: b, index: indexOf(b.Nodes), sources: adjacency{starts: []int{0}}}
	for _, n := range b.Nodes {
		if d.addSources(n.Inputs); len(n.Bodies) > 0 {
			d.addSources(edit.Captures(n.Bodies...))
		}
		d.sources.starts = append(d.sources.starts, len(d.sources.nodes))
	}
	d.users = d.sources.reversed()
	return len(d.findHosts()) < unplaced
}
