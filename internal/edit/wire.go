package edit

import (
	"slices"
	"sync"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Connect wires from to an input of the node with that id. Wiring a loop's spare input gives it another carry.
func Connect(doc *model.Document, place model.Place, from model.Ref, id string, port int) *model.Document {
	return Change(doc, place, func(n *model.Node) {
		free := sync.OnceValue(doc.FreeIDs)
		for port >= len(n.Inputs) {
			if n.Is(ops.Loop) && len(n.Bodies) == 1 && len(n.Bodies[0].Outputs) == len(n.Inputs) {
				addCarry(n, free())
			} else {
				n.Inputs = append(n.Inputs, model.Ref{})
			}
		}
		n.Inputs[port] = from
	}, id)
}

// Disconnect leaves an input unwired. The inputs of an op such as concat close up.
func Disconnect(doc *model.Document, place model.Place, id string, port int) *model.Document {
	return Change(doc, place, func(n *model.Node) {
		if port >= len(n.Inputs) {
			return
		}
		n.Inputs[port] = model.Ref{}
		if n.Is(ops.Loop) {
			return // its inputs are numbered by the carries in its body
		}
		if def, err := ops.Lookup(n.Op); err == nil && !n.Is(ops.Branch) {
			if declared, _ := def.Port(port); declared.Variadic {
				n.Inputs = slices.Delete(n.Inputs, port, port+1)
			}
		}
		n.Inputs = trimUnwired(n.Inputs, 0)
	}, id)
}

func trimUnwired(refs []model.Ref, least int) []model.Ref {
	for len(refs) > least && refs[len(refs)-1] == (model.Ref{}) {
		refs = refs[:len(refs)-1]
	}
	return refs
}

// ConditionPort stands for a loop's condition among the outputs of its body.
const ConditionPort = -1

// SetResult wires from, which may be the zero Ref, to an output of the body at place.
func SetResult(doc *model.Document, place model.Place, from model.Ref, port int) *model.Document {
	owner := doc.At(place[:len(place)-1])
	isLoop := owner.Nodes[owner.Index(place[len(place)-1].ID)].Is(ops.Loop)
	return doc.Edit(place, func(b *model.Body) {
		if port == ConditionPort {
			b.Condition = from
			return
		}
		b.Outputs = append(b.Outputs, make([]model.Ref, max(port+1-len(b.Outputs), 0))...)
		if b.Outputs[port] = from; !isLoop {
			b.Outputs = trimUnwired(b.Outputs, 1)
		}
	})
}

// Redirect passes every reference that is looked up in b, from its nested
// bodies too, through to. b must be the caller's own copy.
func Redirect(b *model.Body, to func(model.Ref) model.Ref) {
	for i, n := range b.Nodes {
		b.Nodes[i] = redirected(n, to)
	}
	for i, ref := range b.Outputs {
		b.Outputs[i] = to(ref)
	}
	b.Condition = to(b.Condition)
}

// Replacing is for Redirect. It swaps each value in table for another, and keeps an output's name.
func Replacing(table map[model.Ref]model.Ref) func(model.Ref) model.Ref {
	return func(r model.Ref) model.Ref {
		if to, ok := table[model.Ref{Node: r.Node, Output: r.Output}]; ok {
			r.Node, r.Output = to.Node, to.Output
		}
		return r
	}
}

// Renaming is for Redirect. It follows a node to another id.
func Renaming(old, id string) func(model.Ref) model.Ref {
	return func(r model.Ref) model.Ref {
		if r.Node == old {
			r.Node = id
		}
		return r
	}
}

// redirected returns n itself if nothing in it changes.
func redirected(n *model.Node, to func(model.Ref) model.Ref) *model.Node {
	if len(n.Bodies) == 0 && !slices.ContainsFunc(n.Inputs, func(r model.Ref) bool { return to(r) != r }) {
		return n
	}
	n = n.Clone()
	for i, ref := range n.Inputs {
		n.Inputs[i] = to(ref)
	}
	for i, inner := range n.Bodies {
		own := ownIDs(inner)
		n.Bodies[i] = inner.Clone()
		Redirect(n.Bodies[i], func(r model.Ref) model.Ref {
			if own[r.Node] {
				return r
			}
			return to(r)
		})
	}
	return n
}

func ownIDs(b *model.Body) map[string]bool {
	own := make(map[string]bool, len(b.Nodes))
	for _, n := range b.Nodes {
		own[n.ID] = true
	}
	return own
}

// Captures lists, once each, the references in bodies that they do not resolve themselves.
func Captures(bodies ...*model.Body) []model.Ref {
	var captures []model.Ref
	seen := map[model.Ref]bool{{}: true}
	for _, b := range bodies {
		own := ownIDs(b)
		note := func(refs ...model.Ref) {
			for _, ref := range refs {
				if ref = (model.Ref{Node: ref.Node, Output: ref.Output}); !own[ref.Node] && !seen[ref] {
					captures, seen[ref] = append(captures, ref), true
				}
			}
		}
		for _, n := range b.Nodes {
			note(n.Inputs...)
			note(Captures(n.Bodies...)...)
		}
		note(b.Condition)
		note(b.Outputs...)
	}
	return captures
}

// Reads lists, once each, the values that a node takes, as inputs or in its bodies.
func Reads(n *model.Node) []model.Ref {
	return Captures(&model.Body{Nodes: []*model.Node{{Inputs: n.Inputs, Bodies: n.Bodies}}})
}

// Used returns the ids that the nodes, outputs or condition of b read.
func Used(b *model.Body) map[string]bool {
	used := map[string]bool{b.Condition.Node: true}
	for _, ref := range b.Outputs {
		used[ref.Node] = true
	}
	for _, n := range b.Nodes {
		for _, ref := range slices.Concat(n.Inputs, Captures(n.Bodies...)) {
			used[ref.Node] = true
		}
	}
	return used
}

// Recapture makes the bodies of a loop or case use another value, which may be
// the zero Ref, wherever they captured old. If one of them has a node that would
// hide it, it returns doc and false.
func Recapture(doc *model.Document, place model.Place, id string, old, from model.Ref) (edited *model.Document, ok bool) {
	ok = true
	edited = Change(doc, place, func(n *model.Node) {
		for _, b := range n.Bodies {
			b.Walk(func(inner *model.Node) { ok = ok && inner.ID != from.Node })
		}
		inputs := n.Inputs
		*n = *redirected(n, func(r model.Ref) model.Ref {
			if r.SameValue(old) {
				return from
			}
			return r
		})
		n.Inputs = inputs
	}, id)
	if !ok {
		return doc, false
	}
	return edited, true
}
