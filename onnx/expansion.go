package onnx

import (
	"fmt"

	"github.com/gradwire/gradwire/internal/base/limits"
	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/onnx/internal/proto"
)

// checkExpansion refuses a model by the number of operators that its functions expand to.
// A few lines can double that at each call, so they are counted and not built.
func (im *importer) checkExpansion(g *proto.Graph) {
	const bytesPerOperator = 2200
	sizes := map[*proto.Function]int{}
	var count func(nodes []*proto.Node, depth int) int
	count = func(nodes []*proto.Node, depth int) (total int) {
		for _, n := range nodes {
			total++
			for _, a := range n.Attributes {
				if a.Graph != nil {
					total += count(a.Graph.Nodes, depth)
				}
			}
			if f := im.functions[functionKey{n.Domain, n.Type, n.Overload}]; f != nil {
				if _, counted := sizes[f]; !counted {
					checkCallDepth(f, depth)
					sizes[f] = count(f.Nodes, depth+1)
				}
				total += sizes[f]
			}
			if total > limits.Nodes {
				panic(abort{fmt.Errorf("with its functions expanded %w", limits.ErrNodes)})
			}
		}
		return total
	}
	if err := memory.Check(int64(count(g.Nodes, 0)) * bytesPerOperator); err != nil {
		panic(abort{fmt.Errorf("the model %w", err)})
	}
}

func checkCallDepth(f *proto.Function, depth int) {
	if depth > limits.CallNesting {
		panic(abort{
			fmt.Errorf("its function %q calls itself, or calls are nested more than %d deep, which is the limit",
				f.Name, limits.CallNesting),
		})
	}
}
