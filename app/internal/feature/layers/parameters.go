package layers

import (
	"slices"

	"github.com/gradwire/gradwire/app/internal/edits"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
)

func (ls *layers) layerParameters(id string) edits.ParameterOwner {
	return edits.ParameterOwner{Name: id, Choice: func() layer.Choice {
		l, _ := layer.Holding(ls.doc.Current(), id)
		return layer.Among(l.Members)
	}}
}

// groupParameters is for a group of the body on the canvas. Another body may have one of the same name.
func (ls *layers) groupParameters(group string) edits.ParameterOwner {
	return edits.ParameterOwner{Name: group, Choice: func() layer.Choice {
		return layer.Among(slices.DeleteFunc(slices.Clone(ls.doc.Scope().Body.Nodes), func(n *model.Node) bool { return !view.InGroup(n.Group, group) }))
	}}
}

// operatorParameters are the variables that a node reads, or that the imported operator reads which it is a part of.
func (ls *layers) operatorParameters(id string) edits.ParameterOwner {
	return edits.ParameterOwner{Name: id, Choice: func() layer.Choice {
		nodes := ls.operatorAt(id)
		for _, ref := range edit.Captures(&model.Body{Nodes: nodes}) {
			source := ls.doc.Scope().Resolve(ref.Node)
			// An exporter gives a weight that several operators share another name for each.
			if source != nil && source.Node.Op == "identity" && view.IsImported(source.Node) && len(source.Node.Inputs) == 1 {
				source = source.Scope.Resolve(source.Node.Inputs[0].Node)
			}
			if source != nil && source.Node.Op == "variable" {
				nodes = append(nodes, source.Node)
			}
		}
		return layer.Among(nodes)
	}}
}

func (ls *layers) operatorAt(id string) []*model.Node {
	return view.OperatorOf(ls.doc.Scope().Resolve(id).Node, ls.doc.Scope().Body.Nodes)
}

func (ls *layers) freeze(owner edits.ParameterOwner, frozen bool) {
	verb := "thaw "
	if frozen {
		verb = "freeze "
	}
	ls.doc.Apply(verb+owner.Name, owner.Choice().Freeze(ls.doc.Current(), frozen))
}
