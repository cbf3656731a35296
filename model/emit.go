package model

import (
	"fmt"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
)

// Emit returns the document's node for a node of a checked graph: its op, inputs, attributes, value and bodies.
// Ids are the caller's to give. ref returns the reference to a wired value, and nodes emits those of a body.
func Emit(n *ops.Node, ref func(ops.Value) Ref, nodes func([]*ops.Node) []*Node) *Node {
	wire := func(v ops.Value) Ref {
		if !v.Wired() {
			return Ref{}
		}
		return ref(v)
	}
	node := &Node{Op: n.Op(), Inputs: each(n.Inputs(), wire), Attrs: fields{}}
	for len(node.Inputs) > 0 && node.Inputs[len(node.Inputs)-1] == (Ref{}) {
		node.Inputs = node.Inputs[:len(node.Inputs)-1]
	}
	for name, value := range n.Attrs() {
		if list, isList := value.(ops.Ints); value != nil && (!isList || len(list) > 0 || mustKeepEmpty(n, name)) {
			node.Attrs[name] = notation.FormatAttr(value)
		}
	}
	if stored := n.Stored(); stored != nil {
		node.Value = TensorLiteral(stored)
	}
	for _, body := range n.Bodies() {
		inner := &Body{Nodes: nodes(body.Nodes())}
		inner.Condition, inner.Outputs = wire(body.Condition()), each(body.Outputs(), wire)
		node.Bodies = append(node.Bodies, inner)
	}
	return node
}

// mustKeepEmpty reports whether an empty list means something other than leaving the attribute out.
func mustKeepEmpty(n *ops.Node, name string) bool {
	def, _ := n.Call().Def.Attr(name)
	return def.Required || def.Default != nil || def.Kind == ops.DimsKind
}

// namer gives ids and origins to the nodes of a graph that was built in Go or derived.
type namer struct {
	ids map[*ops.Node]string
	// name gives a node that has no id yet one that no other node has.
	name func(*ops.Node) string
	// labels has the name that each objective is known by, for the origins of its gradient's nodes.
	labels map[ops.Value]string
}

func (e *namer) ref(v ops.Value) Ref { return Ref{Node: e.ids[v.Node()], Output: v.Index()} }

// namedRef is ref with the name "ID:K" for a later output K.
func (e *namer) namedRef(v ops.Value) Ref {
	ref := e.ref(v)
	if ref.Output > 0 {
		ref.Name = fmt.Sprintf("%s:%d", ref.Node, ref.Output)
	}
	return ref
}

func (e *namer) node(n *ops.Node) *Node {
	if e.ids[n] == "" {
		e.ids[n] = e.name(n)
	}
	node := Emit(n, e.ref, e.nodes)
	node.ID = e.ids[n]
	if forward := n.Forward(); forward != nil {
		node.Origin = &Origin{Forward: forward.Path()}
		if d := n.Derivation(); d != nil {
			node.Origin.Gradient = e.labels[d.Objective]
		}
	}
	return node
}

func (e *namer) nodes(all []*ops.Node) []*Node { return each(all, e.node) }
