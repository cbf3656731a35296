package ops

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

var (
	indicesPort       = Port{Name: "indices", Accepts: Integers}
	scatterReductions = []string{"none", "add", "mul", "max", "min"}
)

func init() {
	indices := func(g *Graph) Value { return g.Constant(tensor.Must(tensor.New([]int32{2, 0, -2, 2}, 2, 2))) }
	register(familyShape,
		Def{
			Name: "gatherElements", Traits: Moves | Gather | KeepsFinite,
			Help: "For each entry of indices, the element of x in the same place but for its position along an " +
				"axis, which the entry gives.",
			Aliases: []string{"take_along_axis", "take_along_dim"},
			Inputs:  []Port{xPort, indicesPort}, Attrs: []AttrDef{axisAttr(0)},
			Verify: verifyElementIndices, Judge: judgeLike(1),
			Example: func(g *Graph, _ string) Value { return g.sample(2, 3).GatherElements(indices(g), 1) },
		},
		Def{
			Name: "scatterElements", Traits: Scatter,
			Help: "x with each update put where gatherElements would read it. " +
				"With no reduction, the last of several for one place stays.",
			Aliases: []string{"scatter", "scatter_reduce", "put_along_axis"},
			Inputs:  []Port{matchedPort("x"), indicesPort, matchedPort("updates")},
			Attrs: []AttrDef{
				axisAttr(0),
				{
					Name: "reduction", Kind: TextKind, Default: Text("none"),
					Help: "how an update meets what is there: none, add, mul, max or min",
				},
			},
			Verify: verifyScatter, Judge: judgeSame, Cost: costPerOutput,
			Example: func(g *Graph, _ string) Value {
				return g.sample(2, 3).ScatterElements(indices(g), g.sample(2, 2), 1, "none")
			},
		},
		Def{
			Name: "indexAdd", Traits: Scatter, Aliases: []string{"index_add", "scatter_add"},
			Help:   "x with each entry of updates added where gather would read it. In a loop it costs only the entries that it changes.",
			Inputs: []Port{{Name: "x", Accepts: Floats, Matched: true}, indicesPort, {Name: "updates", Accepts: Floats, Matched: true}},
			Attrs:  []AttrDef{axisAttr(0)},
			Verify: func(c *Call) error {
				shape, err := gatheredShape(c, c.Inputs[0].Shape)
				if err != nil {
					return err
				}
				return c.verifyShape(2, shape)
			},
			Judge: judgeSame,
			Expand: func(c *Call, in []Value) []Value {
				return []Value{in[0].Add(in[2].Op("gatherGradient", Attrs{"axis": Int(c.Int("axis"))}, in[1], in[0]))}
			},
			Example: func(g *Graph, _ string) Value { return g.sample(3, 2).IndexAdd(indices(g), g.sample(2, 2, 2), 0) },
		},
		Def{
			Name: "iota", Help: "The int64 numbers from 0 upwards, filling a shape row by row.", Aliases: []string{"range", "arange"},
			Inputs: []Port{shapePort}, Attrs: []AttrDef{required(shapeAttr)},
			Judge: func(c *Call) ([]Type, error) {
				shape, err := c.Shape("shape")
				return []Type{{DType: tensor.Int64, Shape: shape}}, err
			},
			Eval:    func(c *Call) []int { return geom.Count(c.Outputs[0].Shape.Size()) },
			Example: func(g *Graph, _ string) Value { return g.sample(2, 3).ShapeOf().Iota() },
		},
		Def{
			Name: "conceal", Traits: Moves | KeepsFinite,
			Help: "x, unchanged, but checking does not follow its elements. " +
				"A reshape to a concealed shape lets a carry or a branch's result vary in size.",
			Inputs: []Port{xPort}, Judge: judgeSame,
			Example: example(nil, dims{2, 3}),
		},
	)
	register(familyReduce, Def{
		Name: "argsort", Help: "The int64 positions that put x in order along an axis. Ties keep their order, and NaN counts as greatest.",
		Aliases: []string{"sort", "topk"},
		Inputs:  []Port{{Name: "x"}},
		Attrs:   []AttrDef{axisAttr(-1), {Name: "descending", Kind: BoolKind, Default: Bool(false), Help: "puts the greatest first"}},
		Verify:  verifyAxis, Cost: costPerInput,
		Judge:   func(c *Call) ([]Type, error) { return []Type{{DType: tensor.Int64, Shape: c.Inputs[0].Shape}}, nil },
		Example: example(nil, dims{2, 3}),
	})
}

func verifyElementIndices(c *Call) error {
	x, indices := c.Inputs[0].Shape, c.Inputs[1].Shape
	along, err := axisOf(c, x)
	if err != nil {
		return err
	}
	if len(indices) != len(x) {
		return c.blamef(1, "the indices %v and x %v must have the same number of axes", indices, x)
	}
	for axis, size := range x {
		if axis != along && size != tensor.Unknown && indices[axis] > size {
			return c.blamef(1, "the indices %v are longer than x %v along axis %d", indices, x, axis)
		}
	}
	return nil
}

func verifyScatter(c *Call) error {
	if !slices.Contains(scatterReductions, c.Text("reduction")) {
		return fmt.Errorf("reduction must be one of %q, not %q", scatterReductions, c.Text("reduction"))
	}
	if dtype := c.Inputs[0].DType; c.Text("reduction") != "none" && !dtype.HasArithmetic() {
		return c.blamef(0, "%v has no arithmetic, so reduction must be none", dtype)
	}
	if err := verifyElementIndices(c); err != nil {
		return err
	}
	return c.verifyShape(2, c.Inputs[1].Shape)
}

// GatherElements gives the elements of v that indices picks along axis, as numpy.take_along_axis does.
func (v Value) GatherElements(indices Value, axis int) Value {
	return v.Op("gatherElements", Attrs{"axis": Int(axis)}, indices)
}

// ScatterElements gives v with updates at indices along axis. reduction is "none", "add", "mul", "max" or "min".
func (v Value) ScatterElements(indices, updates Value, axis int, reduction string) Value {
	return v.Op("scatterElements", Attrs{"axis": Int(axis), "reduction": Text(reduction)}, indices, updates)
}

// IndexAdd gives v with updates added at the entries that Gather would give for indices and axis.
func (v Value) IndexAdd(indices, updates Value, axis int) Value {
	return v.Op("indexAdd", Attrs{"axis": Int(axis)}, indices, updates)
}

// Iota gives the numbers from 0 upwards, in the shape that the vector v lists.
func (v Value) Iota() Value { return v.Op("iota", nil) }

// Conceal gives v, whose elements checking then does not know.
func (v Value) Conceal() Value { return v.Op("conceal", nil) }

// Argsort gives the positions that put v in order along axis.
func (v Value) Argsort(axis int, descending bool) Value {
	return v.Op("argsort", Attrs{"axis": Int(axis), "descending": Bool(descending)})
}
