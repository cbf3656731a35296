package diagram

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

// Fold returns doc with a group of the body at place shown as one box. Nothing moves.
func Fold(doc *model.Document, place model.Place, group string) *model.Document {
	return doc.Edit(place, func(b *model.Body) { b.Folding.Fold(group) })
}

// Collapse is Fold, after which what lies to the right closes the gap, as far as nothing else is in it.
func Collapse(doc *model.Document, place model.Place, group string) *model.Document {
	edge := math.Inf(-1)
	for _, n := range doc.At(place).Nodes {
		if n.Position != nil && slices.Contains(Groups(n), group) {
			edge = max(edge, n.Position.X)
		}
	}
	return moveBoxes(Fold(doc, place, group), place, []string{GroupID(group)}, func(_ *Diagram, drawing layout.Drawing, chosen []bool) {
		drawing.Settle(chosen)
		drawing.CloseUp(slices.Index(chosen, true), edge)
	})
}

// FoldAndArrange folds several groups, and arranges the body again.
func FoldAndArrange(doc *model.Document, place model.Place, groups ...string) *model.Document {
	return doc.Edit(place, func(b *model.Body) {
		b.Folding.Fold(groups...)
		d := New(b)
		d.SetPositions(b, layout.Layered(d.Layout()))
	})
}

// Unfold returns doc with those groups shown as what is in them. If one group does not fit,
// its neighbours give way. If several do not, the body is arranged again.
func Unfold(doc *model.Document, place model.Place, groups ...string) *model.Document {
	return doc.Edit(place, func(b *model.Body) {
		opened := edit.SetOf(groups)
		b.Folding.Groups = slices.DeleteFunc(b.Folding.Groups, func(g string) bool { return opened[g] })
		d := New(b.Clone())
		drawing, chosen := d.drawing(), make([]bool, len(d.Boxes))
		for i, box := range d.Boxes {
			chosen[i] = slices.ContainsFunc(Groups(box.Members[0]), func(g string) bool { return opened[g] })
		}
		switch among, others := drawing.Crowded(chosen); {
		case !among && !others:
			return
		case len(groups) > 1:
			drawing.Positions = layout.Layered(drawing.Graph)
		case among:
			drawing.Rearrange(chosen, drawing.Bounds(chosen).Pos)
			fallthrough
		default:
			drawing.MakeRoom(chosen)
		}
		d.SetPositions(b, drawing.Positions)
	})
}

// Unfolded returns doc with every node of the top level in a box of its own.
func Unfolded(doc *model.Document) *model.Document {
	if doc.Folding.Weights {
		doc = FoldWeights(doc, nil, false)
	}
	return Unfold(doc, nil, doc.Folding.Groups...)
}

// FoldWeights returns doc with the weights and bookkeeping of the body at place held, or as boxes, and arranged again.
func FoldWeights(doc *model.Document, place model.Place, fold bool) *model.Document {
	return doc.Edit(place, func(b *model.Body) {
		b.Folding.Weights = fold
		bookkeeping := New(b.Clone()).bookkeeping()
		for i, n := range b.Nodes {
			if fold && (n.Value != nil || bookkeeping[i]) {
				b.Nodes[i] = n.Clone()
				b.Nodes[i].Position = nil
			}
		}
		d := New(b)
		d.SetPositions(b, layout.Layered(d.Layout()))
	})
}

// Tidy returns an imported model as it is best first seen: with its weights and
// bookkeeping on the nodes that use them, and each operator that became several nodes as one box.
func Tidy(doc *model.Document) *model.Document { return doc.Edit(nil, tidyBody) }

func tidyBody(b *model.Body) {
	groups := append(operatorGroups(b), gatherUnused(b)...)
	b.Folding = model.Folding{Weights: true}
	b.Folding.Fold(groups...)
	joinAliases(b)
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

// joinAliases moves each identity of a weight into the group of the nodes that read it, if they have one in common.
// PyTorch's exporter stores equal weights once, and gives the others as such nodes, outside any module.
func joinAliases(b *model.Body) {
	d := New(b.Clone())
	for i, n := range b.Nodes {
		sources, users := d.sources.of(i), d.users.of(i)
		if n.Op != "identity" || n.Group != "" || len(users) == 0 || len(sources) != 1 || !d.isHeld(sources[0]) {
			continue
		}
		group := b.Nodes[users[0]].Group
		if !slices.ContainsFunc(users, func(user int) bool { return b.Nodes[user].Group != group }) {
			b.Nodes[i] = n.Clone()
			b.Nodes[i].Group = group
		}
	}
}

const unusedGroup = "unused"

// gatherUnused moves the weights that nothing reads into one group, which it returns if there are any.
// Exporters give axes and shapes as constants, which are left over once they have become attributes.
func gatherUnused(b *model.Body) (groups []string) {
	read := edit.Used(b)
	for i, n := range b.Nodes {
		if isWeight(n) && !read[n.ID] {
			b.Nodes[i] = n.Clone()
			b.Nodes[i].Group, groups = unusedGroup, []string{unusedGroup}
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
