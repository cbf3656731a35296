package view

import (
	"fmt"

	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// The parts of the form that lead to nodes with no box of their own.

// Folding is what folding has to do with one node.
type Folding struct {
	IsHeld bool
	Group  string
	// Whole says that the group was selected, and the node only stands for it.
	Whole bool
	Holds []diagram.Holding
}

func (v *View) Folding(entry *model.Entry) Folding {
	if entry.Scope != v.doc.Scope() {
		return Folding{}
	}
	box := v.doc.Diagram().Box(entry.Node.ID)
	if box == nil {
		return Folding{IsHeld: true, Holds: v.doc.Diagram().Holdings([]*model.Node{entry.Node}, "")}
	}
	if nodes := v.PickedOut(); nodes != nil {
		return Folding{Group: box.Group, Holds: v.doc.Diagram().Holdings(nodes, entry.Node.Group)}
	}
	return Folding{Group: box.Group, Whole: box.Group != "" && v.peek == "" && v.OperatorBox(entry) == nil, Holds: v.doc.Diagram().Holdings(box.Members, box.Group)}
}

// OperatorBox returns the folded box of the imported operator that entry is a part of, or nil.
func (v *View) OperatorBox(entry *model.Entry) *diagram.Box {
	box := v.doc.Diagram().Box(entry.Node.ID)
	if entry.Scope != v.doc.Scope() || box == nil || box.Group == "" || box.Group != entry.Node.Group || !IsImported(entry.Node) {
		return nil
	}
	return box
}

// Unfold keeps the group's first node where the box was on the screen, though the graph may be arranged again.
func (v *View) Unfold(box *diagram.Box, groups ...string) {
	before, view := v.Scene().Node(box.ID).Pos, v.Canvas.Viewport()
	v.doc.ApplyToView("unfold "+box.Group, diagram.Unfold(v.doc.Current(), v.doc.Place(), groups...))
	var ids []string
	for _, n := range box.Members {
		ids = append(ids, v.doc.Diagram().Showing(n.ID).ID)
	}
	v.Choose(ids...)
	after, _ := v.Scene().Bounds(ids...)
	view.Origin = view.Origin.Add(after.Min.Sub(before))
	v.Canvas.SetViewport(view)
}

// ShowHeld gives a held node a box of its own, beside the node that uses it.
func (v *View) ShowHeld(id string) {
	size := render.NodeSize(0, 1)
	user := v.Scene().Node(v.doc.Diagram().Showing(id).ID)
	at := model.Position(v.FreeSpot(user.Pos.Add(render.Point{X: -size.X - layout.ColumnGap, Y: size.Y}), size))
	v.doc.ApplyToView("show "+id, edit.Change(v.doc.Current(), v.doc.Place(), func(n *model.Node) { n.Position = &at }, id))
	v.Choose(id)
}

// layerEndingIn returns the layer whose result n is.
func (v *View) layerEndingIn(n *model.Node) (layer.Layer, bool) {
	l, found := layer.Holding(v.doc.Current(), n.ID)
	return l, found && l.Result == n
}

func EnterText(body *model.Scope) string {
	if body.Owner.Node.Is(ops.Branch) {
		return fmt.Sprintf("Enter branch %d", body.Place[len(body.Place)-1].Body)
	}
	return "Enter the body"
}
