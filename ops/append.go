package ops

import "github.com/gradwire/gradwire/tensor"

func init() {
	register(familyShape, Def{
		Name: "appendRow", Traits: Moves | KeepsFinite, Aliases: []string{"vstack"},
		Help: "x with row after its last entry along the first axis. An x with no rows takes any row of its rank. " +
			"In a loop it costs one row a pass, where concat copies all of x.",
		Inputs: []Port{matchedPort("x"), matchedPort("row")},
		Judge:  judgeAppend,
		Expand: func(_ *Call, in []Value) []Value {
			x, row := in[0], in[1].ExpandDims(0)
			sizes := func(v Value, attrs Attrs) Value { return v.ShapeOf().Op("slice", attrs) }
			shape := sizes(x, Attrs{"stop": Ints{1}}).Concat(0, sizes(row, Attrs{"start": Ints{1}}))
			return []Value{x.Op("reshape", nil, shape).Concat(0, row)}
		},
		Example: func(g *Graph, op string) Value {
			return g.Op(op, nil, g.Op(op, nil, g.sample(1, 3), g.sample(3)), g.sample(3))
		},
	})
}

func judgeAppend(c *Call) ([]Type, error) {
	x, row := c.Inputs[0].Shape, c.Inputs[1].Shape
	switch {
	case len(x) != len(row)+1:
		return nil, c.blamef(1, "a row of %v must have one axis fewer, not the shape %v", x, row)
	case x[0] > 0 && !shapesAgree(x[1:], row):
		return nil, c.blamef(1, "the rows so far have shape %v, not %v", x[1:], row)
	}
	shape := append(tensor.Shape{tensor.Unknown}, row...)
	if x[0] != tensor.Unknown {
		shape[0] = x[0] + 1
	}
	return c.Inputs[0].shaped(shape), nil
}
