package model

import (
	"errors"
	"fmt"

	"github.com/gradwire/gradwire/internal/notation"
	"github.com/gradwire/gradwire/ops"
)

// FromGraph returns the document of a graph that was built in Go: the outputs and
// all that they depend on. Each is named as its node is, with ":K" for a later output K.
//
// A gradient among them becomes plain nodes, which no edit marks stale. For one
// that stays tied to its objective, pass the forward graph and call Document.Derive.
func FromGraph(outputs ...ops.Value) (*Document, error) {
	if len(outputs) == 0 {
		return nil, errors.New("a graph needs an output")
	}
	for _, v := range outputs {
		if err := v.Err(); err != nil {
			return nil, err
		}
		if v.Node().Graph() != outputs[0].Node().Graph() {
			return nil, v.Node().Errorf("belongs to another graph than the first output")
		}
		if v.Node().Parent() != nil {
			return nil, v.Node().Errorf("is inside a loop or branch, so it cannot be an output")
		}
	}
	doc := &Document{Dims: outputs[0].Node().Graph().Sizes()}
	free := doc.FreeIDs()
	e := &emitter{ids: map[*ops.Node]string{}, name: func(n *ops.Node) string { return free(n.Name()) }}
	// The top level is named first, so that no body takes an input's or output's name.
	top := ops.Sort(outputs...)
	for _, n := range top {
		e.ids[n] = e.name(n)
	}
	doc.Nodes = each(top, e.node)
	for _, v := range outputs {
		ref := e.ref(v)
		if ref.Output > 0 {
			ref.Name = fmt.Sprintf("%s:%d", ref.Node, ref.Output)
		}
		doc.Outputs = append(doc.Outputs, ref)
	}
	return doc, nil
}

// emitter writes nodes of a checked graph as nodes of a document.
type emitter struct {
	ids map[*ops.Node]string
	// name gives a node that has no id yet one that no other node has.
	name func(*ops.Node) string
	// gradient goes into each node's origin.
	gradient string
}

func (e *emitter) ref(v ops.Value) Ref {
	if !v.Wired() {
		return Ref{}
	}
	return Ref{Node: e.ids[v.Node()], Output: v.Index()}
}

func (e *emitter) node(n *ops.Node) *Node {
	if e.ids[n] == "" {
		e.ids[n] = e.name(n)
	}
	node := &Node{ID: e.ids[n], Op: n.Op(), Inputs: each(n.Inputs(), e.ref), Attrs: fields{}}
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
	if forward := n.Forward(); forward != nil {
		node.Origin = &Origin{Gradient: e.gradient, Forward: forward.Path()}
	}
	for _, body := range n.Bodies() {
		inner := &Body{Nodes: each(body.Nodes(), e.node)}
		inner.Condition, inner.Outputs = e.ref(body.Condition()), each(body.Outputs(), e.ref)
		node.Bodies = append(node.Bodies, inner)
	}
	return node
}

// mustKeepEmpty reports whether an empty list means something other than leaving the attribute out.
func mustKeepEmpty(n *ops.Node, name string) bool {
	def, _ := n.Call().Def.Attr(name)
	return def.Required || def.Default != nil || def.Kind == ops.DimsKind
}
