package export

import "slices"

// dropUnusedConstants removes those that a rule took as an attribute, or whose value it knew. ONNX Runtime warns of each.
func (g *graph) dropUnusedConstants() {
	used := map[string]bool{}
	g.walk(func(g *graph) {
		for _, d := range g.outputs {
			used[d.value.name] = true
		}
		for _, n := range g.nodes {
			for _, v := range n.inputs {
				if v != nil {
					used[v.name] = true
				}
			}
		}
	})
	g.walk(func(g *graph) {
		dropped := map[string]bool{}
		g.nodes = slices.DeleteFunc(g.nodes, func(n *node) bool {
			if n.operator != "Constant" || n.domain != "" || used[n.outputs[0].name] {
				return false
			}
			dropped[n.outputs[0].name] = true
			return true
		})
		g.records = slices.DeleteFunc(g.records, func(d declaration) bool { return dropped[d.value.name] })
	})
}

// walk visits g and then the bodies and branches inside it.
func (g *graph) walk(visit func(*graph)) {
	visit(g)
	for _, n := range g.nodes {
		for _, a := range n.attributes {
			if a.graph != nil {
				a.graph.walk(visit)
			}
		}
	}
}
