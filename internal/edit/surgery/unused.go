// Package surgery rewrites many nodes of a checked document at once. Each edit has been judged:
// one that would add a problem is refused, with the node and the cause.
package surgery

import (
	"slices"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// RemoveUnused removes the nodes that no output, gradient or training needs, in bodies too, and counts them.
func RemoveUnused(checked *model.Checked) (*model.Document, int, error) {
	doc := edit.WithOutputsListed(checked)
	for _, scope := range scopesInsideOut(checked.Top) {
		doc = sweep(doc, scope.Place, func(*model.Node) bool { return true })
	}
	removed := len(checked.Entries)
	if doc.Walk(func(*model.Node) { removed-- }); removed == 0 {
		return checked.Document, 0, nil
	}
	doc, err := edit.Judged(checked, doc)
	return doc, removed, err
}

// scopesInsideOut lists a body and all within it, each before the one that holds it.
func scopesInsideOut(scope *model.Scope) (scopes []*model.Scope) {
	for _, e := range scope.Entries {
		for _, body := range e.Bodies {
			scopes = append(scopes, scopesInsideOut(body)...)
		}
	}
	return append(scopes, scope)
}

// results lists the values of the body at place that are read from outside it.
func results(doc *model.Document, place model.Place) []model.Ref {
	body := doc.At(place)
	refs := append(slices.Clone(body.Outputs), body.Condition)
	if len(place) > 0 {
		return refs
	}
	for _, g := range doc.Gradients {
		refs = append(append(refs, g.Of), g.Wrt...)
	}
	for _, setting := range doc.Training {
		if id, isText := notation.Unquote(setting); isText {
			refs = append(refs, model.Ref{Node: id})
		}
	}
	return refs
}

// sweep removes those nodes of the body at place that may go, and that nothing which stays needs.
func sweep(doc *model.Document, place model.Place, mayGo func(*model.Node) bool) *model.Document {
	nodes, byID, needed := doc.At(place).Nodes, map[string]*model.Node{}, map[string]bool{}
	for _, n := range nodes {
		byID[n.ID] = n
	}
	need := func(queue ...model.Ref) {
		for ; len(queue) > 0; queue = queue[1:] {
			if n := byID[queue[0].Node]; n != nil && !needed[n.ID] {
				needed[n.ID], queue = true, append(queue, edit.Reads(n)...)
			}
		}
	}
	need(results(doc, place)...)
	for _, n := range nodes {
		if !mayGo(n) || n.Is(ops.LoopState) {
			need(model.Ref{Node: n.ID})
		}
	}
	// A node also matters if training stores its result in a variable that does, or if its data sizes a shape that does.
	unbound := unboundNames(nodes, needed)
	for _, n := range nodes {
		updates := slices.ContainsFunc(n.Updates, func(u model.Update) bool {
			return u.Input >= 0 && u.Input < len(n.Inputs) && (needed[n.Inputs[u.Input].Node] || byID[n.Inputs[u.Input].Node] == nil)
		})
		if updates || n.Feedable() && slices.ContainsFunc(dimensionNames(n), func(name string) bool { return unbound[name] }) {
			need(model.Ref{Node: n.ID})
		}
	}
	var gone []string
	for _, n := range nodes {
		if !needed[n.ID] {
			gone = append(gone, n.ID)
		}
	}
	if len(gone) == 0 {
		return doc
	}
	return edit.Delete(doc, place, gone...)
}

// unboundNames returns the named dimensions that the needed nodes use, and that none of their variables gives a size.
func unboundNames(nodes []*model.Node, needed map[string]bool) map[string]bool {
	unbound, bound := map[string]bool{}, map[string]bool{}
	kept := model.Body{Nodes: slices.DeleteFunc(slices.Clone(nodes), func(n *model.Node) bool { return !needed[n.ID] })}
	kept.Walk(func(n *model.Node) {
		for _, name := range dimensionNames(n) {
			bound[name] = bound[name] || n.Feedable()
			unbound[name] = !bound[name]
		}
	})
	return unbound
}

// dimensionNames lists the named dimensions in a node's attributes.
func dimensionNames(n *model.Node) (names []string) {
	if !ops.Registered(n.Op) {
		return nil
	}
	def, _ := ops.Lookup(n.Op)
	for _, attr := range def.Attrs {
		if attr.Kind != ops.DimsKind || n.Attrs[attr.Name] == nil {
			continue
		}
		parsed, _ := notation.ParseAttr(attr, n.Attrs[attr.Name]) // checking reports it
		dims, _ := parsed.(ops.Dims)
		for _, dim := range dims {
			if dim.Name != "" {
				names = append(names, dim.Name)
			}
		}
	}
	return names
}

func inGradient(n *model.Node) bool { return n.Origin != nil && n.Origin.Gradient != "" }
