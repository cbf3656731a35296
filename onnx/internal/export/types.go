package export

import (
	"maps"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// typing has the types of values under other sizes than the graph was checked with.
type typing struct {
	// sizes gives named dimensions their size. One left out is unknown.
	sizes map[string]int
	// isInput tells the variables whose value, if they have one, may be replaced when the model runs.
	isInput func(*ops.Node) bool
	of      map[ops.Value]ops.Operand
}

// add types nodes whose operands it has. carries are those of the enclosing loop.
func (t *typing) add(nodes []*ops.Node, carries []ops.Type) {
	for _, n := range nodes {
		for i, operand := range t.judge(n, carries) {
			t.of[n.Output(i)] = operand
		}
	}
}

func (t *typing) judge(n *ops.Node, carries []ops.Type) []ops.Operand {
	if n.Op() == "variable" {
		out := n.Call().Outputs[0]
		if n.Call().Has("shape") {
			out.Shape = n.Call().Dims("shape").Resolve(t.sizes)
		}
		if out.Known = nil; n.Stored() != nil && !t.isInput(n) && n.Stored().Shape().Equal(out.Shape) {
			out = ops.OperandOf(n.Stored())
		}
		return []ops.Operand{out}
	}
	typeOf := func(v ops.Value) ops.Type { return t.of[v].Type }
	context := ops.Context{Sizes: t.sizes, Carries: carries}
	for _, body := range n.Bodies() {
		ends := body.Outputs()
		if body.IsLoop() {
			carries, ends = each(n.Inputs(), typeOf), append(slices.Clip(ends), body.Condition())
		}
		t.add(body.Nodes(), carries)
		context.Bodies = append(context.Bodies, each(ends, typeOf))
	}
	if call, err := n.Recheck(each(n.Inputs(), func(v ops.Value) ops.Operand { return t.of[v] }), context); err == nil {
		return call.Outputs
	}
	// The node does not take these sizes, or needs to know more. Its ranks hold all the same.
	return each(n.Call().Outputs, func(out ops.Operand) ops.Operand {
		out.Shape, out.Known = unknownSizes(out.Rank()), nil
		return out
	})
}

func unknownSizes(rank int) tensor.Shape { return slices.Repeat(tensor.Shape{tensor.Unknown}, rank) }

// typed types nodes with each dimension that an input has at the given size.
func (x *exporter) typed(nodes []*ops.Node, size func(rank int) int) *typing {
	t := &typing{sizes: maps.Clone(x.checked.Sizes), isInput: x.isInput, of: map[ops.Value]ops.Operand{}}
	for _, e := range x.checked.Entries {
		if isForeign(e) {
			for _, v := range outputsOf(e) {
				for _, dim := range v.Node().Call().Dims("shape") {
					delete(t.sizes, dim.Name) // an unknown operator decides it, unless an input does
				}
			}
		}
	}
	for rank, name := range slices.Sorted(maps.Keys(x.dimensions)) {
		if t.sizes[name] = size(rank); t.sizes[name] == tensor.Unknown {
			delete(t.sizes, name)
		}
	}
	t.add(nodes, nil)
	return t
}

// trials types nodes at small, middling and large sizes, to see which sizes follow a named dimension.
func (x *exporter) trials(nodes []*ops.Node) []*typing {
	if len(x.dimensions) == 0 {
		return nil
	}
	return []*typing{
		x.typed(nodes, func(rank int) int { return 1 + rank }),
		x.typed(nodes, func(rank int) int { return 96 + 32*rank }),
		x.typed(nodes, func(rank int) int { return 1009 + 2*rank }),
	}
}

// outputDims gives each axis of v the size, or else the name, that fits the checked graph and every trial.
func (x *exporter) outputDims(v ops.Value, trials []*typing) ops.Dims {
	dims := ops.Sizes(x.types.of[v].Shape...)
	if x.loose[v] && !x.isStandIn(v.Node()) {
		return ops.Sizes(unknownSizes(len(dims))...) // an output must declare some rank
	}
	for axis, size := range v.Type().Shape {
		if dims[axis].Size != tensor.Unknown || size == tensor.Unknown {
			continue
		}
		candidates := []ops.Dim{{Size: size}}
		for _, name := range slices.Sorted(maps.Keys(x.dimensions)) {
			if x.checked.Sizes[name] == size {
				candidates = append(candidates, ops.Dim{Name: name})
			}
		}
		telling := 0
		for _, t := range trials {
			if found := t.of[v].Shape[axis]; found != tensor.Unknown {
				candidates = slices.DeleteFunc(candidates, func(d ops.Dim) bool { return ops.Dims{d}.Resolve(t.sizes)[0] != found })
				telling++
			}
		}
		if telling > 1 && len(candidates) == 1 {
			dims[axis] = candidates[0]
		}
	}
	return dims
}
