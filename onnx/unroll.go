package onnx

import (
	"path"
	"slices"
	"strconv"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// mostUnrolled bounds the passes that are written out in a whole model, since loops nest.
const mostUnrolled = 1024

// loop prefers a while. One of a fixed count that no while can hold, since it carries a sequence
// or changes a carry's rank, is written out pass by pass. PyTorch exports as_strided in that form.
func loop(c *call) values {
	if !c.has(0) || len(known(c.in(0))) != 1 || known(c.in(0))[0] < 1 || known(c.in(0))[0] > mostUnrolled-c.unrolled {
		return rolled(c)
	}
	forms := []converter{rolled, unrolled}
	if slices.ContainsFunc(c.inputs, c.isToken) {
		slices.Reverse(forms)
	}
	if outputs, err := c.attempt(forms[0]); err == nil {
		return outputs
	}
	return forms[1](c)
}

func unrolled(c *call) values {
	body, going, carries := *c.subgraph("body"), c.graph.Scalar(tensor.Bool, 1), c.from(2)
	if len(body.Outputs) <= len(carries) {
		refuse("its body has too few outputs")
	}
	// The passes share the body's weights.
	shared := c.scope.enter(&body)
	for _, t := range body.Initializers {
		c.addInitializer(shared, t, nil)
	}
	body.Initializers = nil
	group := c.level.freeGroup(path.Join(c.place()))
	if c.has(1) {
		going = c.in(1)
	}
	items := make([]values, len(body.Outputs)-1-len(carries))
	for pass := 0; pass < known(c.in(0))[0] && (!c.has(1) || isTrue(going)); pass++ {
		if c.unrolled++; c.unrolled > mostUnrolled {
			refuse("its carries change their types over too many passes")
		}
		s := shared.enter(&body)
		s.frame = shared.frame.pass(group + "/" + strconv.Itoa(pass))
		results := c.inPlace(s, &body, append(values{c.graph.Scalar(tensor.Int64, float64(pass)), going}, carries...))
		going, carries = results[0], results[1:1+len(carries)]
		for i, item := range results[1+len(carries):] {
			items[i] = append(items[i], c.solid(s, body.Outputs[1+len(carries)+i].Name, item))
		}
	}
	carries = slices.Clip(carries)
	for _, list := range items {
		carries = append(carries, piled(list, 0))
	}
	return carries
}

func isTrue(condition ops.Value) bool {
	if len(known(condition)) != 1 {
		refuse("its carries change their types, and its condition depends on data")
	}
	return known(condition)[0] != 0
}
