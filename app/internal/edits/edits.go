// Package edits has the edits that several features make, with what the user then sees.
package edits

import (
	"fmt"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
)

// AddNode adds a node near a position, with from, if that is not zero, on one of its ports.
func AddNode(h host.Host, op string, at render.Point, from model.Ref, port int) {
	ui.CommitField(h.Window())
	size := view.SizeOf(view.NewNodeOutline(op))
	spot := h.View().FreeSpot(at, size)
	doc, id := edit.Add(h.Document().Current(), h.Document().Place(), op, model.Position(spot))
	if from.Node != "" {
		doc = edit.Connect(doc, h.Document().Place(), from, id, port)
	}
	ShowAdded(h, "add "+id, Dropped(h, doc, id, at.Add(size.Mul(0.5))), id)
	if _, inSight := h.View().Canvas.WorldAt(h.View().Canvas.WindowAt(spot)); !inSight || spot.Sub(at).Len() > 1 {
		h.View().Reveal(id)
	} else {
		h.View().Canvas.Reveal(id)
	}
}

// Dropped returns doc with a node in the group whose frame on the canvas is round the place where its middle was dropped.
func Dropped(h host.Host, doc *model.Document, id string, middle render.Point) *model.Document {
	if group, inFrame := diagram.GroupOf(h.View().Scene().GroupAt(middle)); inFrame {
		return edit.Join(doc, h.Document().Place(), id, group)
	}
	return doc
}

// ShowAdded makes an edit that adds nodes, and selects them.
func ShowAdded(h host.Host, label string, doc *model.Document, ids ...string) {
	h.Document().ApplySelecting(label, doc, ids...)
	h.SelectPage(host.NodePage)
	h.View().Focus()
}

// ParameterOwner is what parameters are counted, frozen and drawn anew for: a layer, a group, an operator or the whole graph.
type ParameterOwner struct {
	Name string
	// Choice picks its variables in the document as that is now.
	Choice func() layer.Choice
}

// Reinitialize draws other numbers each time.
func Reinitialize(h host.Host, owner ParameterOwner) {
	h.Document().PauseTraining()
	doc, err := owner.Choice().Reinitialize(h.Document().Current(), int64(h.Run().NextRun().Number)+1)
	if h.Report(err) {
		return
	}
	isOld, drawn := layer.Among(h.Document().Current().Nodes), 0
	doc.Walk(func(n *model.Node) {
		if n.Op == "variable" && !isOld(n) {
			drawn++
		}
	})
	if drawn == 0 {
		h.Complain(fmt.Errorf("nothing in %s was drawn anew: its parameters are frozen, or are vectors with no initialiser", owner.Name))
		return
	}
	h.Document().Apply("re-initialise "+owner.Name, doc)
	h.Tell("Drew new weights for %s in %s", humanize.Count(drawn, "tensor"), owner.Name)
}
