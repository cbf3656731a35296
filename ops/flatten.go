package ops

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

// These ops reshape without naming a size, so they stay right when the sizes of x change.

func init() {
	register(familyShape, Def{
		Name: "flatten", Traits: Moves | KeepsFinite, Help: "Joins an axis and all those after it into one.",
		Inputs: []Port{xPort}, Attrs: []AttrDef{axisAttr(0)},
		Judge: func(c *Call) ([]Type, error) {
			shape := c.Inputs[0].Shape
			axis, err := firstFlattened(c)
			return c.Inputs[0].shaped(append(slices.Clone(shape[:axis]), shape[axis:].Size())), err
		},
		Expand: func(c *Call, in []Value) []Value {
			axis, _ := firstFlattened(c)
			joined := sizesBetween(in[0], axis, c.Inputs[0].Rank()).Prod().Reshape(1)
			return []Value{in[0].Op("reshape", nil, sizesBetween(in[0], 0, axis).Concat(0, joined))}
		},
		Example: example(Attrs{"axis": Int(1)}, dims{2, 3, 2}),
	}, Def{
		Name: "squeeze", Traits: Moves | KeepsFinite, Help: "Drops an axis, which must have size 1.",
		Inputs: []Port{xPort}, Attrs: []AttrDef{axisAttr(0)},
		Judge: func(c *Call) ([]Type, error) {
			shape := c.Inputs[0].Shape
			axis, err := axisOf(c, shape)
			if err != nil {
				return nil, err
			}
			if shape[axis] != 1 && shape[axis] != tensor.Unknown {
				return nil, fmt.Errorf("axis %d of %v does not have size 1", axis, shape)
			}
			return c.Inputs[0].shaped(slices.Delete(slices.Clone(shape), axis, axis+1)), nil
		},
		Expand: func(c *Call, in []Value) []Value {
			axis, _ := axisOf(c, c.Inputs[0].Shape)
			return []Value{
				in[0].Op("reshape", nil, sizesBetween(in[0], 0, axis).Concat(0, sizesBetween(in[0], axis+1, c.Inputs[0].Rank()))),
			}
		},
		Example: example(Attrs{"axis": Int(1)}, dims{2, 1, 3}),
	})
}

// firstFlattened lets a scalar pass as a vector of one element.
func firstFlattened(c *Call) (int, error) {
	axis, err := geom.Axis(c.Int("axis"), max(c.Inputs[0].Rank(), 1))
	if err != nil {
		return 0, err
	}
	return axis, nil
}

func sizesBetween(v Value, start, stop int) Value {
	return v.ShapeOf().Op("slice", Attrs{"start": Ints{start}, "stop": Ints{stop}})
}
