package export

import (
	"bytes"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/rnn"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// recurrentOperator is the operator for a kind of cell. gates has the cell's gates in the operator's order.
type recurrentOperator struct {
	cell, name string
	gates      []int
}

var recurrentOperators = []recurrentOperator{{"tanh", "RNN", []int{0}}, {"gru", "GRU", []int{1, 0, 2}}, {"lstm", "LSTM", []int{0, 3, 1, 2}}}

// recurrent finds a recurrent layer that ends in n, by building each kind afresh and comparing every node.
func (x *exporter) recurrent(n *ops.Node) *fusion {
	t, sequence := n.Output(0).Type(), n.Op() == "reshapeLike"
	// ONNX Runtime has these operators in no other types.
	if !sequence && !n.Is(ops.Loop) || t.DType != tensor.Float32 && t.DType != tensor.Float16 || t.Rank() != 2+oneIf(sequence) {
		return nil
	}
	units := t.Shape[t.Rank()-1]
	if units < 1 || sequence && n.Inputs()[0].Node().Op() != "transpose" {
		return nil
	}
	for _, operator := range recurrentOperators {
		g, all := ops.NewGraph(), units*len(operator.gates)
		input := g.Input("x", t.DType, 1, 1, 1)
		layer := rnn.Layer{
			Cell: operator.cell, Units: units, Sequence: sequence,
			InputWeights: g.Input("w", t.DType, 1, all), Bias: g.Input("b", t.DType, all), StateWeights: g.Input("r", t.DType, units, all),
		}
		found := pairing{}
		if pattern := layer.Build(input, func(_ string, v ops.Value) ops.Value { return v }); !found.match(pattern, n.Output(0)) {
			continue
		}
		input = found[input]
		if input.Type().Rank() != 3 {
			return nil
		}
		w, r := x.weightOf(found[layer.InputWeights], input.Type().Shape[2], all), x.weightOf(found[layer.StateWeights], units, all)
		if b := x.weightOf(found[layer.Bias], all); w != nil && r != nil && b != nil {
			return &fusion{[]ops.Value{input}, func() *value { return x.writeRecurrent(operator, sequence, x.values[input], w, r, b) }}
		}
	}
	return nil
}

// weightOf returns what v stores, if that has the given shape and cannot be fed.
func (x *exporter) weightOf(v ops.Value, shape ...int) *tensor.Tensor {
	data := v.Node().Stored()
	switch {
	case data == nil || x.isInput(v.Node()) || !x.types.of[v].Shape.Equal(shape) || slices.Min(shape) < 1:
		return nil
	case len(data.Shape()) == 0:
		return filled(data, shape)
	}
	return data
}

func (x *exporter) writeRecurrent(operator recurrentOperator, sequence bool, input *value, w, r, b *tensor.Tensor) *value {
	units, all := r.Shape()[0], b.Len()
	// The operator has a row for each unit of each gate where the layer has a column. Its second bias stays zero.
	turned := func(part string, from *tensor.Tensor, shape ...int) *value {
		to, width := tensor.Zeros(from.DType(), shape...), from.Len()/all
		for row := range all {
			column := operator.gates[row/units]*units + row%units
			for i := range width {
				to.SetBits(row*width+i, from.Bits(i*all+column))
			}
		}
		v := x.newValue(part, ops.Type{DType: to.DType()})
		x.model.graph.initializers, v.fixed = append(x.model.graph.initializers, weight{v.name, to}), true
		return v
	}
	// ONNX Runtime takes the steps only on the first axis.
	inputs := []*value{
		x.transpose(input, 1, 0, 2), turned("W", w, 1, all, w.Shape()[0]), turned("R", r, 1, all, units), turned("B", b, 1, 2*all),
	}
	results := x.emit(operator.name, inputs, slices.Repeat([]ops.Type{input.Type}, 2-oneIf(sequence))...)
	results[0].with(intAttr("hidden_size", units))
	if operator.name == "GRU" {
		results[0].with(flagAttr("linear_before_reset", true))
	}
	if sequence {
		return x.transpose(x.op("Squeeze", results[0], ints(1)), 1, 0, 2)
	}
	results[0].from.outputs[0] = nil
	return x.op("Squeeze", results[1], ints(0))
}

// pairing has, for values of a pattern, those that compute the same in a graph. A variable of the pattern stands for any value.
type pairing map[ops.Value]ops.Value

func (p pairing) match(pattern, v ops.Value) bool {
	if earlier, paired := p[pattern]; paired || !pattern.Wired() || !v.Wired() {
		return earlier == v && pattern.Wired() == v.Wired()
	}
	p[pattern] = v
	want, got := pattern.Node(), v.Node()
	if want.Op() == "variable" {
		return true
	}
	if want.Op() != got.Op() || pattern.Index() != v.Index() || !maps.Equal(settingsOf(want), settingsOf(got)) ||
		want.Stored() != nil && !bytes.Equal(want.Stored().Bytes(), got.Stored().Bytes()) {
		return false
	}
	return slices.EqualFunc(want.Inputs(), got.Inputs(), p.match) &&
		slices.EqualFunc(want.Bodies(), got.Bodies(), func(a, b *ops.Body) bool {
			same := p.match(a.Condition(), b.Condition()) && slices.EqualFunc(a.Outputs(), b.Outputs(), p.match)
			// The carries and the pass number must be this loop's, and not those of one around it.
			return same && !slices.ContainsFunc(a.Nodes(), func(n *ops.Node) bool {
				own, paired := p[n.Output(0)]
				return paired && n.Is(ops.LoopState) && own.Node().Parent() != b
			})
		})
}

// settingsOf returns a node's attributes as text, without the empty lists and the defaults, which a file may leave out.
func settingsOf(n *ops.Node) map[string]string {
	settings, given := map[string]string{}, n.Attrs()
	for _, def := range n.Call().Def.Attrs {
		text := string(notation.FormatAttr(given[def.Name]))
		if given[def.Name] != nil && text != "[]" && text != string(notation.FormatAttr(def.Default)) {
			settings[def.Name] = text
		}
	}
	return settings
}
