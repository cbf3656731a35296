package edit

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/model"
)

// Change applies change to a copy of each node at place that has one of the ids.
func Change(doc *model.Document, place model.Place, change func(*model.Node), ids ...string) *model.Document {
	chosen := SetOf(ids)
	return doc.Edit(place, func(b *model.Body) {
		for i, n := range b.Nodes {
			if chosen[n.ID] {
				b.Nodes[i] = n.Clone()
				change(b.Nodes[i])
			}
		}
	})
}

// SetOf returns ids as a set.
func SetOf(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// SetAttr sets an attribute, or with nil removes it. n must be the caller's own copy.
func SetAttr(n *model.Node, name string, value json.RawMessage) {
	if n.Attrs[name] = value; value == nil {
		delete(n.Attrs, name)
	}
}

// startingAttrs spare a new node a problem where one value is the usual one.
var startingAttrs = map[string][2]string{
	"reshape": {"shape", "[-1]"}, "maxpool": {"dims", "[2, 2]"}, "avgpool": {"dims", "[2, 2]"}, "expandDims": {"axes", "[0]"},
}

// NewNode returns a node with no id, and the attributes that its op starts with.
func NewNode(op string) *model.Node {
	n := &model.Node{Op: op, Attrs: map[string]json.RawMessage{}}
	if attr, ok := startingAttrs[op]; ok {
		n.Attrs[attr[0]] = json.RawMessage(attr[1])
	}
	return n
}

// Add returns the document with a new node, and its id. A loop or case comes with bodies to fill in.
func Add(doc *model.Document, place model.Place, op string, at model.Position) (*model.Document, string) {
	const passes = 10
	free := doc.FreeIDs()
	n := NewNode(op)
	n.ID, n.Position = free(op), &at
	switch op {
	case "constant":
		n.Value = number(1)
	case "while":
		n.Bodies = []*model.Body{countedBody(free, passes)}
		addCarry(n, free)
	case "case":
		n.Bodies = []*model.Body{{Outputs: make([]model.Ref, 1)}, {Outputs: make([]model.Ref, 1)}}
	}
	return doc.Edit(place, func(b *model.Body) { b.Nodes = append(b.Nodes, n) }), n.ID
}

func number(value int) *model.Literal {
	literal, _ := model.TextLiteral(fmt.Append(nil, value)) // a number is valid JSON
	return literal
}

// Delete removes nodes, and leaves unwired the inputs that they fed.
func Delete(doc *model.Document, place model.Place, ids ...string) *model.Document {
	gone := SetOf(ids)
	edited := doc.Edit(place, func(b *model.Body) {
		b.Nodes = slices.DeleteFunc(b.Nodes, func(n *model.Node) bool { return gone[n.ID] })
		if len(place) == 0 {
			b.Outputs = slices.DeleteFunc(b.Outputs, func(r model.Ref) bool { return gone[r.Node] })
		}
		Redirect(b, func(r model.Ref) model.Ref {
			if gone[r.Node] {
				return model.Ref{}
			}
			return r
		})
	})
	edited.Gradients = slices.DeleteFunc(slices.Clone(doc.Gradients), func(g model.Gradient) bool {
		return !slices.ContainsFunc(edited.Nodes, func(n *model.Node) bool { return n.Origin != nil && n.Origin.Gradient == g.Of.Label() })
	})
	return edited
}

// Rename gives a node another id, which everything that named it follows.
func Rename(doc *model.Document, place model.Place, old, id string) (*model.Document, error) {
	if strings.TrimSpace(id) == "" {
		return nil, errors.New("a node needs a name")
	}
	if id == old {
		return doc, nil
	}
	// The name must neither hide a node that is in sight here, nor be hidden further in.
	taken := false
	doc.At(place).Walk(func(n *model.Node) { taken = taken || n.ID == id })
	for depth := range place {
		taken = taken || doc.At(place[:depth]).Index(id) >= 0
	}
	if taken {
		return nil, fmt.Errorf("another node is called %q", id)
	}
	follow := Renaming(old, id)
	renamed := Change(doc, place, func(n *model.Node) { *n = *n.Renamed(id) }, old).Edit(place, func(b *model.Body) { Redirect(b, follow) })
	renamed = renamed.Edit(nil, func(top *model.Body) { renameOrigins(top, place, old, id) })
	if len(place) > 0 {
		return renamed, nil
	}
	renamed.Gradients = redirectGradients(doc.Gradients, follow)
	return renamed, nil
}

// redirectGradients passes the records' references through to. Each keeps its
// label, by which the gradient's nodes and outputs are known.
func redirectGradients(gradients []model.Gradient, to func(model.Ref) model.Ref) []model.Gradient {
	gradients = slices.Clone(gradients)
	for i, g := range gradients {
		gradients[i].Of, gradients[i].Wrt = keepingLabel(g.Of, to), slices.Clone(g.Wrt)
		for k, ref := range g.Wrt {
			gradients[i].Wrt[k] = keepingLabel(ref, to)
		}
	}
	return gradients
}

func keepingLabel(ref model.Ref, to func(model.Ref) model.Ref) model.Ref {
	moved := to(ref)
	if moved.Node != ref.Node {
		moved.Name = ref.Label()
	}
	return moved
}

func renameOrigins(b *model.Body, place model.Place, old, id string) {
	depth := len(place)
	for i, n := range b.Nodes {
		if n.Origin == nil {
			continue
		}
		n, origin := n.Clone(), *n.Origin
		inPlace := len(origin.Forward) > depth &&
			slices.EqualFunc(origin.Forward[:depth], place, func(id string, turn model.Turn) bool { return id == turn.ID })
		if inPlace && origin.Forward[depth] == old {
			origin.Forward = slices.Replace(slices.Clone(origin.Forward), depth, depth+1, id)
		}
		if k := slices.Index(origin.GradientOf, old); k >= 0 && depth == 0 {
			origin.GradientOf = slices.Replace(slices.Clone(origin.GradientOf), k, k+1, id)
		}
		for k, inner := range n.Bodies {
			n.Bodies[k] = inner.Clone()
			renameOrigins(n.Bodies[k], place, old, id)
		}
		n.Origin, b.Nodes[i] = &origin, n
	}
}

// SetOutput makes a top-level node's first output an output of the graph, or none of its outputs one.
func SetOutput(doc *model.Document, id string, isOutput bool) *model.Document {
	return doc.Edit(nil, func(top *model.Body) {
		first := model.Ref{Node: id}
		if !isOutput {
			top.Outputs = slices.DeleteFunc(top.Outputs, func(r model.Ref) bool { return r.Node == id })
		} else if !slices.ContainsFunc(top.Outputs, first.SameValue) {
			top.Outputs = append(top.Outputs, first)
		}
	})
}

// Distinguish renames each node whose id an earlier one in its body has, since
// an edit could not tell them apart. It returns the new ids.
func Distinguish(doc *model.Document) (*model.Document, []string) {
	free := doc.FreeIDs()
	var renamed []string
	var visit func(b *model.Body)
	visit = func(b *model.Body) {
		seen := make(map[string]bool, len(b.Nodes))
		for i, n := range b.Nodes {
			if seen[n.ID] {
				n = n.Renamed(free(n.ID))
				renamed = append(renamed, n.ID)
			} else if len(n.Bodies) > 0 {
				n = n.Clone()
			}
			for k, inner := range n.Bodies {
				n.Bodies[k] = inner.Clone()
				visit(n.Bodies[k])
			}
			b.Nodes[i], seen[n.ID] = n, true
		}
	}
	return doc.Edit(nil, visit), renamed
}
