package onnx

import (
	"slices"
	"strings"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// layerKind is what sets one sort of recurrent layer apart.
type layerKind struct {
	gates, states int
	activations   []string
	// step gives the next states, the hidden one first, from this step's input times the weights.
	step func(l cell, input ops.Value, states values) values
}

func init() {
	for operator, kind := range map[string]layerKind{
		"RNN":  {1, 1, []string{"Tanh"}, stepPlain},
		"GRU":  {3, 1, []string{"Sigmoid", "Tanh"}, stepGated},
		"LSTM": {4, 2, []string{"Sigmoid", "Tanh", "Tanh"}, stepMemory},
	} {
		converters[operator] = kind.convert
	}
}

// cell is one direction of a layer.
type cell struct {
	*call
	hidden int
	// The bias, which goes with the recurrence, and the peepholes may be left out.
	recurrence, bias, peepholes ops.Value
	activate                    []func(ops.Value) ops.Value
}

// gate cuts gates from first up to end out of an axis.
func (l cell) gate(x ops.Value, axis, first, end int) ops.Value {
	return cut(x, axis, first*l.hidden, end*l.hidden, 1)
}

func affine(x, weights, bias ops.Value) ops.Value {
	y := product(x, weights, false, true)
	if bias.Wired() {
		return y.Add(bias)
	}
	return y
}

func stepPlain(l cell, input ops.Value, states values) values {
	return values{l.activate[0](input.Add(affine(states[0], l.recurrence, l.bias)))}
}

func stepGated(l cell, input ops.Value, states values) values {
	h := states[0]
	recur := func(x ops.Value, first, end int) ops.Value {
		bias := l.bias
		if bias.Wired() {
			bias = l.gate(bias, 0, first, end)
		}
		return affine(x, l.gate(l.recurrence, 0, first, end), bias)
	}
	gates := l.activate[0](l.gate(input, 1, 0, 2).Add(recur(h, 0, 2)))
	update, reset := l.gate(gates, 1, 0, 1), l.gate(gates, 1, 1, 2)
	remembered := recur(reset.Mul(h), 2, 3)
	if l.flag("linear_before_reset") {
		remembered = reset.Mul(recur(h, 2, 3))
	}
	candidate := l.activate[1](l.gate(input, 1, 2, 3).Add(remembered))
	return values{candidate.Add(update.Mul(h.Sub(candidate)))}
}

func stepMemory(l cell, input ops.Value, states values) values {
	const inputGate, outputGate, forgetGate, candidate = 0, 1, 2, 3
	sums, memory := input.Add(affine(states[0], l.recurrence, l.bias)), states[1]
	open := func(gate int) ops.Value {
		sum := l.gate(sums, 1, gate, gate+1)
		if l.peepholes.Wired() {
			sum = sum.Add(l.gate(l.peepholes, 0, gate, gate+1).Mul(memory))
		}
		return l.activate[0](sum)
	}
	admit, keep := open(inputGate), open(forgetGate)
	if l.flag("input_forget") {
		keep = admit.Scalar(1).Sub(admit)
	}
	memory = keep.Mul(memory).Add(admit.Mul(l.activate[1](l.gate(sums, 1, candidate, candidate+1))))
	return values{open(outputGate).Mul(l.activate[2](memory)), memory}
}

// gateFunctions returns the activations of every direction, which take their alphas and betas in turn.
func (c *call) gateFunctions(defaults []string, perDirection int) (functions []func(ops.Value) ops.Value) {
	names := defaults
	if c.given("activations") {
		names = c.attribute("activations").Texts
	}
	if len(names) < len(defaults) {
		refuse("it lists %d activations, not %d", len(names), len(defaults))
	}
	given := [2][]float32{c.attribute("activation_alpha").Floats, c.attribute("activation_beta").Floats}
	for _, name := range names {
		a := findActivation(name)
		var options [2]float64
		for i, otherwise := range a.defaults {
			options[i], given[i] = shortest(firstOr(given[i], otherwise)), given[i][min(1, len(given[i])):]
		}
		// As in ONNX Runtime, clip spares the third function, which is applied to the memory and not to a gate.
		clipped := c.given("clip") && len(functions)%perDirection < 2
		functions = append(functions, func(x ops.Value) ops.Value {
			if limit := c.float("clip", 0); clipped {
				x = x.Clip(-limit, limit)
			}
			return a.apply(x, options[0], options[1])
		})
	}
	return functions
}

func findActivation(name string) activation {
	for standard, a := range activations {
		if strings.EqualFold(name, standard) {
			return a
		}
	}
	refuse("the activation %q is not supported", name)
	return activation{}
}

func (kind layerKind) convert(c *call) values {
	backwards := choose(c, "direction", "forward", map[string][]bool{"forward": {false}, "reverse": {true}, "bidirectional": {false, true}})
	functions := c.gateFunctions(slices.Repeat(kind.activations, len(backwards)), len(kind.activations))
	x, batchFirst := c.in(0), c.flag("layout")
	if batchFirst {
		x = moved(x, 0, 1)
	}
	parts := make([]values, 1+kind.states)
	for direction, backward := range backwards {
		for i, result := range kind.run(c, x, direction, backward, functions[direction*len(kind.activations):]) {
			parts[i] = append(parts[i], result.ExpandDims(-3))
		}
	}
	outputs := make(values, len(parts))
	for i, part := range parts {
		if outputs[i] = part[0]; len(part) > 1 {
			outputs[i] = part[0].Concat(-3, part[1:]...)
		}
		if batchFirst {
			outputs[i] = moved(outputs[i], rank(outputs[i])-2, 0)
		}
	}
	return outputs
}

// run adds the loop of one direction, and returns every step's hidden state and then the last states.
func (kind layerKind) run(c *call, x ops.Value, direction int, backward bool, functions []func(ops.Value) ops.Value) values {
	const weightsInput, recurrenceInput, biasInput, lengthsInput, firstState, peepholesInput = 1, 2, 3, 4, 5, 7
	own := func(input, axis int) ops.Value {
		if !c.has(input) {
			return ops.Value{}
		}
		return c.in(input).Gather(c.graph.Scalar(tensor.Int64, float64(direction)), axis)
	}
	l := cell{
		call: c, hidden: c.int("hidden_size", 0), recurrence: own(recurrenceInput, 0),
		peepholes: own(peepholesInput, 0), activate: functions,
	}
	if l.hidden == 0 {
		l.hidden = c.fixedSize(l.recurrence, 1)
	}
	bias := own(biasInput, 0)
	if bias.Wired() {
		bias, l.bias = l.gate(bias, 0, 0, kind.gates), l.gate(bias, 0, kind.gates, 2*kind.gates)
	}
	inputs, stateShape := affine(x, own(weightsInput, 0), bias), c.join(c.size(x, 1), c.vector(l.hidden))
	start := make(values, kind.states)
	for i := range start {
		if start[i] = own(firstState+i, c.int("layout", 0)); !start[i].Wired() {
			start[i] = c.broadcast(x.Scalar(0), stateShape)
		}
	}
	count := scalar(c.size(x, 0))
	last, stacked := c.repeat(start, true, func(iteration ops.Value, states values) (condition ops.Value, next, items values) {
		time := iteration
		if backward {
			time = count.SubScalar(1).Sub(iteration)
		}
		next = kind.step(l, inputs.Gather(time, 0), states)
		hidden := next[0]
		if c.has(lengthsInput) {
			// Beyond the end of its sequence an example keeps its states and gives zeros.
			within := test("lt", time, as(c.in(lengthsInput), tensor.Int64)).ExpandDims(1)
			hidden = within.Where(hidden, hidden.Scalar(0))
			for i, state := range states {
				next[i] = within.Where(next[i], state)
			}
		}
		if firstOr(c.node.Outputs, "") != "" {
			items = values{hidden}
		}
		return test("lt", iteration, count), next, items
	})
	// If no one reads every step's state, what stands for them here is never written out.
	all := c.reshape(firstOr(stacked, x.Scalar(0).Op("broadcast", nil, c.join(c.size(x, 0), stateShape))), c.size(x, 0), stateShape)
	if backward {
		all = flipped(all, 0)
	}
	return append(values{all}, last...)
}
