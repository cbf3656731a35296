package diagram

import (
	"slices"

	"github.com/gradwire/gradwire/internal/layout"
	"github.com/gradwire/gradwire/internal/render"
	"github.com/gradwire/gradwire/model"
)

// Fold returns doc with a group of the body at place shown as one box. Nothing moves.
func Fold(doc *model.Document, place model.Place, group string) *model.Document {
	return doc.Edit(place, func(b *model.Body) {
		f := b.Folding()
		f.Groups = append(f.Groups, group)
		b.SetFolding(f)
	})
}

// Unfold returns doc with those groups shown as what is in them. If that does not fit, the body is arranged again.
func Unfold(doc *model.Document, place model.Place, groups ...string) *model.Document {
	return doc.Edit(place, func(b *model.Body) {
		f := b.Folding()
		f.Groups = slices.DeleteFunc(f.Groups, func(g string) bool { return slices.Contains(groups, g) })
		b.SetFolding(f)
		d := New(b)
		if d.crowded(func(box *Box) bool {
			return slices.ContainsFunc(Groups(box.Members[0]), func(g string) bool { return slices.Contains(groups, g) })
		}) {
			d.SetPositions(b, layout.Layered(d.Layout()))
		}
	})
}

// crowded reports whether any of the chosen boxes lies on another box.
func (d *Diagram) crowded(chosen func(*Box) bool) bool {
	nodes := make([]render.Node, len(d.Boxes))
	for i, box := range d.Boxes {
		nodes[i] = box.outline()
	}
	scene := render.NewScene(nodes, nil)
	for i, box := range d.Boxes {
		if chosen(box) && len(scene.Touching(nodes[i].Box())) > 1 {
			return true
		}
	}
	return false
}

// FoldWeights returns doc with the weights of the body at place on the nodes that use them, or as nodes, and arranged again.
func FoldWeights(doc *model.Document, place model.Place, fold bool) *model.Document {
	return doc.Edit(place, func(b *model.Body) {
		f := b.Folding()
		f.Weights = fold
		b.SetFolding(f)
		for i, n := range b.Nodes {
			if fold && n.Value != nil {
				b.Nodes[i] = n.Clone()
				b.Nodes[i].Position = nil
			}
		}
		d := New(b)
		d.SetPositions(b, layout.Layered(d.Layout()))
	})
}

// Tidy returns an imported model as it is best first seen: with its weights on
// the nodes that use them, and each operator that became several nodes as one box.
func Tidy(doc *model.Document) *model.Document { return doc.Edit(nil, tidyBody) }

func tidyBody(b *model.Body) {
	b.SetFolding(model.Folding{Groups: append(operatorGroups(b), gatherUnused(b)...), Weights: true})
	for i, n := range b.Nodes {
		if len(n.Bodies) > 0 {
			b.Nodes[i] = n.Clone()
		}
		for k, inner := range n.Bodies {
			b.Nodes[i].Bodies[k] = inner.Clone()
			tidyBody(b.Nodes[i].Bodies[k])
		}
	}
}

// gatherUnused moves the weights that nothing reads into one group, which it returns if there are any.
// Exporters give axes and shapes as constants, which are left over once they have become attributes.
func gatherUnused(b *model.Body) (groups []string) {
	const group = "unused"
	read := map[string]bool{b.Condition.Node: true}
	for _, ref := range b.Outputs {
		read[ref.Node] = true
	}
	for _, n := range b.Nodes {
		for _, ref := range PortsOf(n).Refs {
			read[ref.Node] = true
		}
	}
	for i, n := range b.Nodes {
		if isWeight(n) && !read[n.ID] {
			b.Nodes[i] = n.Clone()
			b.Nodes[i].Group, groups = group, []string{group}
		}
	}
	return groups
}

// operatorGroups finds them by the parts that are no value of the model.
func operatorGroups(b *model.Body) (groups []string) {
	for _, n := range b.Nodes {
		if o := n.Origin; o != nil && o.Operator != "" && len(o.Elements) == 0 && n.Group != "" {
			groups = append(groups, n.Group)
		}
	}
	return groups
}
