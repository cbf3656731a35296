package grad

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
)

// flow says which operands of a loop or case each output depends on
// differentiably. Without it, a carry that the objective ignores would be
// differentiated with a zero gradient, and 0 × Inf there would spoil the rest.
type flow struct {
	sources []values
	// carries lists, for each output of a loop, the carries that reach it over any number of passes.
	carries [][]int
	// captures lists, for each carry of a loop, the captured values that one pass reads for it.
	captures []values
}

// sources returns the values that a gradient for v passes to directly.
func (d *deriver) sources(v ops.Value) values {
	n := v.Node()
	if !differentiable(v) {
		return nil
	}
	if n.Is(ops.Loop | ops.Branch) {
		return d.flowOf(n).sources[v.Index()]
	}
	if rule, known := Lookup(n.Op()); known && rule.Backward == nil {
		return nil
	}
	var sources values
	for i, input := range n.Inputs() {
		if port, _ := n.Call().Def.Port(i); input.Wired() && !port.TypeOnly && differentiable(input) {
			sources = append(sources, input)
		}
	}
	return sources
}

// certainSources leaves out of sources those of a loop or case, which depend on the run.
func (d *deriver) certainSources(v ops.Value) values {
	if len(v.Node().Bodies()) > 0 {
		return nil
	}
	return d.sources(v)
}

func (d *deriver) flowOf(n *ops.Node) *flow {
	switch {
	case d.flows[n] != nil:
	case n.Is(ops.Loop):
		d.flows[n] = d.loopFlow(n)
	default:
		d.flows[n] = d.caseFlow(n)
	}
	return d.flows[n]
}

func (d *deriver) caseFlow(n *ops.Node) *flow {
	f := &flow{sources: make([]values, len(n.Outputs()))}
	for i, fallback := range n.Inputs()[1:] {
		f.sources[i] = values{fallback}
	}
	for _, branch := range n.Bodies() {
		for i, out := range branch.Outputs()[:min(len(branch.Outputs()), len(f.sources))] {
			_, captures := reach(branch, d.sources, out)
			f.sources[i] = append(f.sources[i], captures...)
		}
	}
	return f
}

func (d *deriver) loopFlow(n *ops.Node) *flow {
	body, count := n.Bodies()[0], len(n.Inputs())
	f := &flow{make([]values, count), make([][]int, count), make([]values, count)}
	direct := make([][]int, count)
	for i, next := range body.Outputs() {
		direct[i], f.captures[i] = reach(body, d.sources, next)
	}
	for i := range count {
		reached, seen := []int{i}, make([]bool, count)
		seen[i] = true
		for k := 0; k < len(reached); k++ {
			carry := reached[k]
			f.sources[i] = append(append(f.sources[i], n.Inputs()[carry]), f.captures[carry]...)
			for _, earlier := range direct[carry] {
				if !seen[earlier] {
					reached, seen[earlier] = append(reached, earlier), true
				}
			}
		}
		f.carries[i] = reached
	}
	return f
}

// reach returns the carries and captured values that gradients for roots, in body, pass to.
func reach(body *ops.Body, sources func(ops.Value) values, roots ...ops.Value) (carries []int, captures values) {
	seen := map[ops.Value]bool{}
	for work := slices.Clone(roots); len(work) > 0; {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		switch {
		case seen[v] || !differentiable(v):
		case v.Node().Parent() != body:
			captures = append(captures, v)
		case v.Node().Op() == "carry":
			carries = append(carries, v.Node().Call().Int("index"))
		default:
			work = append(work, sources(v)...)
		}
		seen[v] = true
	}
	return carries, captures
}

// differentiable reports whether v is a tensor or a stack of a float type that has arithmetic.
func differentiable(v ops.Value) bool { return ops.Floats.Has(ops.Type{DType: v.Type().DType}) }
