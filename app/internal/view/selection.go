package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// SelectionChanged tells the owner of any change, and redraws.
func (v *View) SelectionChanged() {
	now := append(v.Canvas.Selection(), fmt.Sprint(v.doc.Place()), v.peek)
	if !slices.Equal(now, v.announced) {
		v.announced = now
		v.owner.Selected()
	}
	v.Redraw()
}

// Redraw brings the canvas and the side panel up to date.
func (v *View) Redraw() {
	v.Canvas.SetScene(v.Scene())
	v.owner.Redrawn()
}

// Choose selects boxes on the canvas, or those on which nodes show.
func (v *View) Choose(ids ...string) {
	v.selectBoxes(ids)
	v.SelectionChanged()
}

func (v *View) selectBoxes(ids []string) {
	boxes := slices.Clone(ids)
	v.peek = ""
	for i, id := range ids {
		if box := v.doc.Diagram().Showing(id); box != nil && box.ID != id {
			boxes[i], v.peek = box.ID, id
		}
	}
	if len(ids) > 1 {
		v.peek = ""
	}
	v.Canvas.Select(boxes...)
}

// Selection returns the ids of the nodes in the selected boxes.
func (v *View) Selection() []string { return v.doc.Diagram().Members(v.Canvas.Selection()...) }

// SelectedBox returns the one box that is selected, or nil.
func (v *View) SelectedBox() *diagram.Box {
	if ids := v.Canvas.Selection(); len(ids) == 1 {
		return v.doc.Diagram().Box(ids[0])
	}
	return nil
}

// PickedOut returns the node that the panels show from within a selected box, with the rest of the imported operator that
// it is a part of, or of the layer whose result it is. It gives nil where the panels are about the selection as a whole.
func (v *View) PickedOut() []*model.Node {
	box := v.SelectedBox()
	if box == nil || v.doc.Diagram().Showing(v.peek) != box || v.Selected() == nil {
		return nil
	}
	picked := v.Selected().Node
	nodes := OperatorOf(picked, box.Members)
	if l, found := v.layerEndingIn(picked); found {
		nodes = l.Members
	}
	if len(nodes) == len(box.Members) && slices.Contains(box.Members, picked) {
		return nil
	}
	return nodes
}

// OperatorOf returns those among some nodes that make up one imported operator with n, or else n alone.
// An operator of several nodes has a group to itself, in which only its outputs have element types.
func OperatorOf(n *model.Node, among []*model.Node) []*model.Node {
	parts := slices.DeleteFunc(slices.Clone(among), func(other *model.Node) bool {
		return !IsImported(n) || !IsImported(other) || other.Group != n.Group || other.Origin.Operator != n.Origin.Operator
	})
	if slices.Contains(parts, n) && slices.ContainsFunc(parts, func(part *model.Node) bool { return len(part.Origin.Elements) == 0 }) {
		return parts
	}
	return []*model.Node{n}
}

// IsImported reports whether a node came from an ONNX operator.
func IsImported(n *model.Node) bool { return n.Origin != nil && n.Origin.Operator != "" }

// InFocus is Selection for an action on "the selected node": one that was picked out of a folded group stands for itself alone.
func (v *View) InFocus() []string {
	if v.PickedOut() != nil {
		return []string{v.peek}
	}
	return v.Selection()
}

// SelectedGroup returns the path of the group that is selected, whether folded or by its frame, or else nothing.
func (v *View) SelectedGroup() string {
	if box := v.SelectedBox(); box != nil {
		return box.Group
	}
	ids := v.Selection()
	if len(ids) < 2 {
		return ""
	}
	group := v.doc.Scope().Resolve(ids[0]).Node.Group
	for _, id := range ids {
		for other := v.doc.Scope().Resolve(id).Node.Group; group != "" && !InGroup(other, group); {
			group = group[:max(strings.LastIndex(group, "/"), 0)]
		}
	}
	if group == "" {
		return ""
	}
	whole := 0
	for _, entry := range v.doc.Scope().Entries {
		if InGroup(entry.Node.Group, group) && v.doc.Diagram().Box(entry.Node.ID) != nil {
			whole++
		}
	}
	if len(ids) < whole {
		return ""
	}
	return group
}

// InGroup reports whether the group at path is group, or lies inside it.
func InGroup(path, group string) bool {
	rest, found := strings.CutPrefix(path, group)
	return found && (rest == "" || rest[0] == '/')
}

// Selected returns the node that the panels are about, or nil: the one selected,
// the one that a selected ghost stands for, or the result of a selected group.
func (v *View) Selected() *model.Entry {
	switch box, ids := v.SelectedBox(), v.Canvas.Selection(); {
	case box != nil && v.doc.Diagram().Showing(v.peek) == box:
		return v.doc.Scope().Resolve(v.peek)
	case box != nil:
		return v.doc.Scope().Resolve(box.Result().Node)
	case len(ids) == 1:
		return v.doc.Scope().Resolve(NodeBehind(ids[0]))
	}
	return nil
}

// Chosen returns the selected nodes and notes, for an edit.
func (v *View) Chosen() edit.Selection { return v.ContentsOf(v.Canvas.Selection()...) }

// ContentsOf returns the nodes and notes that some things on the canvas stand for.
func (v *View) ContentsOf(ids ...string) edit.Selection {
	contents := edit.Selection{Nodes: v.doc.Diagram().Members(ids...)}
	for _, id := range ids {
		if index, isNote := diagram.NoteOf(id); isNote {
			contents.Notes = append(contents.Notes, index)
		}
	}
	return contents
}

// WithOwnHeld returns ids, and the weights and other held nodes that only those need.
func (v *View) WithOwnHeld(ids []string) []string {
	return append(v.doc.Diagram().Held(ids, true), ids...)
}

// WithAllHeld adds the held nodes that a copy needs.
func (v *View) WithAllHeld(chosen edit.Selection) edit.Selection {
	chosen.Nodes = append(v.doc.Diagram().Held(chosen.Nodes, false), chosen.Nodes...)
	return chosen
}

// Subject words some nodes for Undo.
func Subject(ids []string) string {
	if len(ids) == 1 {
		return ids[0]
	}
	return humanize.Count(len(ids), "node")
}

// SubjectOf is Subject for a selection that may hold notes alone.
func SubjectOf(chosen edit.Selection) string {
	if len(chosen.Nodes) == 0 {
		return humanize.Count(len(chosen.Notes), "note")
	}
	return Subject(chosen.Nodes)
}

// IsEmpty reports whether a selection has neither nodes nor notes.
func IsEmpty(chosen edit.Selection) bool { return len(chosen.Nodes)+len(chosen.Notes) == 0 }

// Folding is what folding has to do with one node.
type Folding struct {
	IsHeld bool
	Group  string
	// Whole says that the group was selected, and the node only stands for it.
	Whole bool
	Holds []diagram.Holding
}

// Folding says how a node of the body on the canvas is folded.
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
	whole := box.Group != "" && v.peek == "" && v.OperatorBox(entry) == nil
	return Folding{Group: box.Group, Whole: whole, Holds: v.doc.Diagram().Holdings(box.Members, box.Group)}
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

// EnterText labels the action that enters a body.
func EnterText(body *model.Scope) string {
	if body.Owner.Node.Is(ops.Branch) {
		return fmt.Sprintf("Enter branch %d", body.Place[len(body.Place)-1].Body)
	}
	return "Enter the body"
}
