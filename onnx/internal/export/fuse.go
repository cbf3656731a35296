package export

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Some runs of nodes are one operator in ONNX. They are found by what they compute, and never by the layer
// that they claim to be, so one that has been edited is written node by node.

// fusion writes the first output of a node straight from values further up.
type fusion struct {
	operands []ops.Value
	write    func() *value
}

// findFusions looks among the top level's nodes and in their bodies.
func (x *exporter) findFusions(roots []ops.Value, top []*ops.Node) {
	reads, nodes := map[ops.Value]int{}, slices.Clone(top)
	count := func(values ...ops.Value) {
		for _, v := range values {
			reads[v]++
		}
	}
	count(roots...)
	for i := 0; i < len(nodes); i++ {
		count(slices.Concat(nodes[i].Operands(), x.hidden[nodes[i]])...)
		for _, body := range nodes[i].Bodies() {
			count(append(slices.Clip(body.Outputs()), body.Condition())...)
			nodes = append(nodes, body.Nodes()...)
		}
	}
	x.fusions = map[*ops.Node]*fusion{}
	for _, n := range nodes {
		e := x.checked.EntryOf(n)
		laterRead := slices.ContainsFunc(n.Outputs()[1:], func(v ops.Value) bool { return reads[v] > 0 })
		if e == nil || isImported(e.Node) || laterRead {
			continue
		}
		f := x.withBias(n, reads)
		if f == nil {
			f = x.recurrent(n)
		}
		if f != nil && !slices.ContainsFunc(f.operands, func(v ops.Value) bool { return x.loose[v] }) {
			x.fusions[n] = f
		}
	}
}

// withBias finds a product or a convolution whose only use is to have a bias added by n.
func (x *exporter) withBias(n *ops.Node, reads map[ops.Value]int) *fusion {
	if n.Op() != "add" && n.Op() != "addBias" {
		return nil
	}
	for i, product := range n.Inputs() {
		inner, bias, t := product.Node(), n.Inputs()[1-i], x.types.of[product].Type
		single := t.DType == tensor.Float32 || t.DType == tensor.Float16
		perChannel := t.Rank() >= 2 && t.Shape[1] > 0 && x.types.of[bias].Shape.Equal(t.Shape[1:2])
		if reads[product] != 1 || inner.Parent() != n.Parent() || !perChannel {
			continue
		}
		in := inner.Operands()
		operands := append(slices.Clip(in), bias)
		switch op := inner.Op(); {
		case op == "matmul" && (single || t.DType == tensor.Float64) && in[0].Type().Rank() == 2 && in[1].Type().Rank() == 2:
			return &fusion{operands, func() *value { return x.gemm(inner.Call(), x.lookUp(operands)) }}
		case (op == "convolution" || op == "convolutionTranspose" && len(in) == 2) && single && n.Op() == "addBias":
			return &fusion{operands, func() *value {
				out := rules[op](&call{exporter: x, Call: inner.Call(), node: inner, in: x.lookUp(inner.Inputs())})[0]
				out.from.inputs, out.fixed = append(out.from.inputs, x.values[bias]), out.fixed && x.values[bias].fixed
				return out
			}}
		}
	}
	return nil
}

func (x *exporter) gemm(product *ops.Call, operands []*value) *value {
	out := x.op("Gemm", operands...)
	for _, side := range []string{"A", "B"} {
		if product.Bool("transpose" + side) {
			out.with(flagAttr("trans"+side, true))
		}
	}
	return out
}
