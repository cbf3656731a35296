package profiler

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
)

// nodesOf returns the nodes that a plan is compiled from, each after its inputs and before those in its bodies.
func nodesOf(compile exec.Options) (nodes []*ops.Node) {
	roots := slices.Clone(compile.Keep)
	for _, u := range compile.Updates {
		roots = append(roots, u.Next)
	}
	for i := range roots {
		for roots[i].Node().Parent() != nil {
			roots[i] = roots[i].Node().Parent().Owner().Output(0)
		}
	}
	work := ops.Sort(roots...)
	slices.Reverse(work)
	for len(work) > 0 {
		n := work[len(work)-1]
		work, nodes = work[:len(work)-1], append(nodes, n)
		for _, body := range slices.Backward(n.Bodies()) {
			for _, inner := range slices.Backward(body.Nodes()) {
				work = append(work, inner)
			}
		}
	}
	return nodes
}

// twins finds, for a node that has no step, an earlier one that has and that computes the same.
type twins struct {
	// stand has the value that stands for one whose node has no step.
	stand map[ops.Value]ops.Value
	first map[string]*ops.Node
}

func newTwins() twins { return twins{map[ops.Value]ops.Value{}, map[string]*ops.Node{}} }

func (t twins) standing(v ops.Value) ops.Value {
	if other, replaced := t.stand[v]; replaced {
		return other
	}
	return v
}

// note takes the nodes in order, and returns the twin of one that is not planned, or nil.
func (t twins) note(n *ops.Node, planned bool) *ops.Node {
	key := fmt.Append(nil, n.Op(), n.Attrs())
	if stored := n.Stored(); stored != nil && stored.Len() == 1 {
		key = append(key, stored.Bytes()...)
	} else if len(n.Inputs()) == 0 {
		return nil
	}
	for _, in := range n.Inputs() {
		if in = t.standing(in); in.Wired() {
			key = fmt.Appendf(key, " %p:%d", in.Node(), in.Index())
		}
	}
	twin := t.first[string(key)]
	switch {
	case planned && n.Op() != "variable":
		t.first[string(key)] = n
	case planned:
	case twin != nil:
		for i, out := range n.Outputs() {
			t.stand[out] = twin.Output(i)
		}
		return twin
	case len(n.Inputs()) > 0 && n.Inputs()[0].Wired() && n.Output(0).Type().Fits(n.Inputs()[0].Type()):
		t.stand[n.Output(0)] = t.standing(n.Inputs()[0])
	}
	return nil
}
