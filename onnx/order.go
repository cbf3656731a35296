package onnx

import (
	"slices"

	"github.com/gradwire/gradwire/onnx/internal/proto"
)

// sortModel puts every list of operators in the order of its wires. The standard asks for that, but
// tools that rewrite a model often append their operators, and ONNX Runtime takes any order.
func sortModel(m *proto.Model) {
	sortOperators(m.Graph.Nodes)
	for _, f := range m.Functions {
		sortOperators(f.Nodes)
	}
}

// sortOperators moves an operator only to bring it before the first that reads it. It leaves
// a cycle for the import to find, and returns the names that the operators read from outside.
func sortOperators(nodes []*proto.Node) (outside []string) {
	type visit struct {
		node    *proto.Node
		reads   []string
		entered bool
	}
	visits, makers := make([]visit, len(nodes)), map[string]*visit{}
	for i, n := range nodes {
		visits[i] = visit{node: n, reads: readBy(n)}
		for _, name := range n.Outputs {
			if name != "" && makers[name] == nil {
				makers[name] = &visits[i]
			}
		}
	}
	sorted := nodes[:0]
	var path []*visit
	enter := func(v *visit) {
		if !v.entered {
			v.entered, path = true, append(path, v)
		}
	}
	for i := range visits {
		for enter(&visits[i]); len(path) > 0; {
			top := path[len(path)-1]
			if len(top.reads) == 0 {
				sorted, path = append(sorted, top.node), path[:len(path)-1]
				continue
			}
			name := top.reads[0]
			if top.reads = top.reads[1:]; makers[name] != nil {
				enter(makers[name])
			} else {
				outside = append(outside, name)
			}
		}
	}
	return outside
}

// readBy sorts an operator's bodies, and returns its inputs with what those bodies capture.
func readBy(n *proto.Node) []string {
	names := slices.Clip(n.Inputs)
	for _, a := range n.Attributes {
		if a.Graph == nil {
			continue
		}
		own := map[string]bool{}
		for _, info := range a.Graph.Inputs {
			own[info.Name] = true
		}
		for _, t := range a.Graph.Initializers {
			own[t.Name] = true
		}
		wanted := sortOperators(a.Graph.Nodes)
		for _, inner := range a.Graph.Nodes {
			for _, name := range inner.Outputs {
				own[name] = true
			}
		}
		for _, info := range a.Graph.Outputs {
			wanted = append(wanted, info.Name)
		}
		names = append(names, slices.DeleteFunc(wanted, func(name string) bool { return own[name] })...)
	}
	return names
}
