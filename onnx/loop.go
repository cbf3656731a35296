package onnx

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() { converters["Loop"], converters["Scan"] = loop, scan }

// pass builds one pass of a loop. Its items are stacked along a new first axis.
type pass func(iteration ops.Value, carries values) (condition ops.Value, next, items values)

// repeat adds a loop, and returns its last carries and its stacked items. If
// steady is set, no carry changes its shape. The body is built again until the
// types of the carries, and of the tensors that collect the items, have settled.
func (c *call) repeat(start values, steady bool, build pass) (last, stacked values) {
	count, loosened := len(start), map[int]bool{}
	start = slices.Clone(start)
	for undo := c.checkpoint(); ; undo() {
		var items values
		body := c.fill(c.graph.OpenLoop(typesOf(start)), func() (condition ops.Value, next values) {
			carries := make(values, len(start))
			for i := range carries {
				carries[i] = c.graph.Op("carry", ops.Attrs{"index": ops.Int(i)})
			}
			iteration := c.graph.Op("iteration", nil)
			if condition, next, items = build(iteration, carries[:count]); len(next) != count {
				refuse("its body gives %d values to carry, not %d", len(next), count)
			}
			for i, earlier := range carries[count:] {
				next = append(slices.Clip(next), earlier.Op("appendRow", nil, items[i]))
			}
			return condition, next
		})
		settled := len(start) == count+len(items)
		for i, next := range body.Outputs()[:count] {
			if !steady && !loosened[i] && (!shape(next).Equal(shape(start[i])) || !shape(next).Known()) {
				start[i], loosened[i], settled = varying(start[i]), true, false
			}
		}
		if settled {
			outputs := checked(c.graph.Add(ops.Spec{Op: "while", Inputs: start, Bodies: []*ops.Body{body}}).Output(0)).Node().Outputs()
			return outputs[:count], outputs[count:]
		}
		start = start[:count]
		for _, item := range items {
			start = append(start, c.noItems(item.Type()))
		}
	}
}

func typesOf(list values) (types []ops.Type) {
	for _, v := range list {
		types = append(types, checked(v).Type())
	}
	return types
}

// noItems returns what a loop that makes no pass has stacked.
func (c *call) noItems(item ops.Type) ops.Value {
	sizes := []int{0}
	for _, size := range item.Shape {
		sizes = append(sizes, max(size, 0))
	}
	return c.graph.Constant(tensor.Zeros(item.DType)).Op("broadcast", nil, c.vector(sizes...).Conceal())
}

func rolled(c *call) values {
	c.solidify(nil)
	g, limit, going := c.subgraph("body"), c.optional(0), c.graph.Scalar(tensor.Bool, 1)
	if limit.Wired() {
		limit = scalar(limit)
	}
	if c.has(1) {
		going = scalar(c.in(1))
	}
	start := append(values{going}, c.from(2)...)
	last, stacked := c.repeat(start, false, func(iteration ops.Value, carries values) (condition ops.Value, next, items values) {
		if condition = carries[0]; limit.Wired() {
			// With a count and no condition, what the body says of going on is ignored.
			if condition = test("lt", iteration, limit); c.has(1) {
				condition = condition.Mul(carries[0])
			}
		}
		results := c.apply(g, append(values{iteration}, carries...)...)
		if len(results) < len(carries) {
			refuse("its body has too few outputs")
		}
		results[0] = scalar(results[0])
		return condition, results[:len(carries)], results[len(carries):]
	})
	return slices.Concat(last[1:], stacked)
}

func scan(c *call) values {
	if c.since(9) {
		return c.scan(c.from(0), "scan_input_directions")
	}
	// In opset 8 every input has a batch axis first, and each example is scanned apart.
	if c.has(0) {
		refuse("sequence_lens is not supported")
	}
	count := scalar(c.size(c.in(1), 0))
	_, stacked := c.repeat(values{count}, true, func(example ops.Value, carries values) (condition ops.Value, next, items values) {
		var inputs values
		for _, batch := range c.from(1) {
			inputs = append(inputs, batch.Gather(example, 0))
		}
		return test("lt", example, count), carries, c.scan(inputs, "directions")
	})
	return stacked
}

func (c *call) scan(inputs values, directions string) values {
	g, states := c.subgraph("body"), len(inputs)-c.int("num_scan_inputs", 0)
	if states < 0 || states >= len(inputs) || len(g.Outputs) < states {
		refuse("its num_scan_inputs does not suit its inputs and body")
	}
	option := func(name string, i int) int { return firstOr(c.ints(name)[min(i, len(c.ints(name))):], 0) }
	var sequences values
	for i, x := range inputs[states:] {
		if x = moved(x, axisIn(option("scan_input_axes", i), rank(x)), 0); option(directions, i) != 0 {
			x = flipped(x, 0)
		}
		sequences = append(sequences, x)
	}
	count := scalar(c.size(sequences[0], 0))
	// A body needs something to carry, so the count rides along.
	last, stacked := c.repeat(append(values{count}, inputs[:states]...),
		true, func(step ops.Value, carries values) (condition ops.Value, next, items values) {
			arguments := slices.Clone(carries[1:])
			for _, x := range sequences {
				arguments = append(arguments, x.Gather(step, 0))
			}
			results := c.apply(g, arguments...)
			return test("lt", step, carries[0]), slices.Concat(carries[:1], results[:states]), results[states:]
		})
	outputs := slices.Clone(last[1:])
	for i, y := range stacked {
		if option("scan_output_directions", i) != 0 {
			y = flipped(y, 0)
		}
		outputs = append(outputs, moved(y, 0, axisIn(option("scan_output_axes", i), rank(y))))
	}
	return outputs
}
