package app

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
)

// parameterOwner is what parameters are counted, frozen and drawn anew for: a layer, a group, an operator or the whole graph.
type parameterOwner struct {
	name string
	// choice picks its variables in the document as that is now.
	choice func() layer.Choice
}

var allParameters = parameterOwner{"the graph", func() layer.Choice { return layer.Group("") }}

func (e *editor) layerParameters(id string) parameterOwner {
	return parameterOwner{id, func() layer.Choice {
		l, _ := layer.Holding(e.doc, id)
		return layer.Among(l.Members)
	}}
}

// groupParameters is for a group of the body on the canvas. Another body may have one of the same name.
func (e *editor) groupParameters(group string) parameterOwner {
	return parameterOwner{group, func() layer.Choice {
		return layer.Among(slices.DeleteFunc(slices.Clone(e.scope().Body.Nodes), func(n *model.Node) bool { return !inGroup(n.Group, group) }))
	}}
}

// operatorParameters are the variables that a node reads, or that the imported operator reads which it is a part of.
func (e *editor) operatorParameters(id string) parameterOwner {
	return parameterOwner{id, func() layer.Choice {
		nodes := e.operatorAt(id)
		for _, ref := range edit.Captures(&model.Body{Nodes: nodes}) {
			source := e.scope().Resolve(ref.Node)
			// An exporter gives a weight that several operators share another name for each.
			if source != nil && source.Node.Op == "identity" && isImported(source.Node) && len(source.Node.Inputs) == 1 {
				source = source.Scope.Resolve(source.Node.Inputs[0].Node)
			}
			if source != nil && source.Node.Op == "variable" {
				nodes = append(nodes, source.Node)
			}
		}
		return layer.Among(nodes)
	}}
}

func (e *editor) operatorAt(id string) []*model.Node {
	return operatorOf(e.scope().Resolve(id).Node, e.scope().Body.Nodes)
}

func (e *editor) freeze(owner parameterOwner, frozen bool) {
	verb := "thaw "
	if frozen {
		verb = "freeze "
	}
	e.apply(verb+owner.name, owner.choice().Freeze(e.doc, frozen))
}

// reinitialize draws other numbers each time.
func (e *editor) reinitialize(owner parameterOwner) {
	e.training.hold()
	doc, err := owner.choice().Reinitialize(e.doc, int64(e.nextRun().Number)+1)
	if e.report(err) {
		return
	}
	isOld, drawn := layer.Among(e.doc.Nodes), 0
	doc.Walk(func(n *model.Node) {
		if n.Op == "variable" && !isOld(n) {
			drawn++
		}
	})
	if drawn == 0 {
		e.complain(fmt.Errorf("nothing in %s was drawn anew: its parameters are frozen, or are vectors with no initialiser", owner.name))
		return
	}
	e.apply("re-initialise "+owner.name, doc)
	e.tell("Drew new weights for %s in %s", humanize.Count(drawn, "tensor"), owner.name)
}
