package ops

import (
	"fmt"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

// The ops here take a shape from another value. They let gradient rules write
// no size into the graph, so that a gradient is right for any batch.

var gradientPort = Port{Name: "gradient", Accepts: Floats, Matched: true}

func init() {
	register(familyGradient,
		Def{
			Name: "stopGradient", Traits: KeepsFinite,
			Help: "x, unchanged. No gradient flows back through it.", Aliases: []string{"detach"},
			Inputs: []Port{{Name: "x", Accepts: AnyValue}}, Judge: judgeSame, Eval: evalSame,
			Example: example(nil, dims{2, 3}),
		},
		Def{
			Name: "zerosLike", Traits: Moves | KeepsFinite, Help: "Zeros of the type of like. For a stack, an empty one.",
			Inputs: []Port{{Name: "like", Accepts: AnyValue, TypeOnly: true}}, Judge: judgeSame,
			Example: example(nil, dims{2, 3}),
		},
		Def{
			Name: "sumLike", Traits: ReshapeIfSameSize, Help: "Undoes broadcasting: adds up x to the shape of like.",
			Inputs: []Port{{Name: "x", Accepts: Numbers}, likePort},
			Verify: func(c *Call) error { return verifyStretch(c.Inputs[1].Shape, c.Inputs[0].Shape) },
			Judge:  judgeLike(1), Cost: costPerInput,
			Example: example(nil, dims{2, 2, 3}, dims{2, 1}),
		},
		Def{
			Name: "broadcastLike", Traits: Moves | ReshapeIfSameSize | KeepsFinite, Help: "Stretches x to the shape of like.",
			Inputs:  []Port{xPort, likePort},
			Verify:  func(c *Call) error { return verifyStretch(c.Inputs[0].Shape, c.Inputs[1].Shape) },
			Judge:   judgeLike(1),
			Example: example(nil, dims{2, 1}, dims{2, 2, 3}),
		},
		Def{
			Name: "reshapeLike", Traits: Reshape | KeepsFinite, Help: "The elements of x under the shape of like.",
			Inputs: []Port{xPort, likePort},
			Verify: func(c *Call) error {
				if x, like := c.Inputs[0].Shape, c.Inputs[1].Shape; !geom.Agree(x.Size(), like.Size()) {
					return fmt.Errorf("the %d elements of %v do not fill shape %v", x.Size(), x, like)
				}
				return nil
			},
			Judge:   judgeLike(1),
			Example: example(nil, dims{2, 3}, dims{6}),
		},
		Def{
			Name: "sizeOf", Help: "How many elements lie along axes, as a scalar of x's element type.", Aliases: []string{"numel"},
			Inputs: []Port{{Name: "x", Accepts: Numbers, TypeOnly: true}}, Attrs: []AttrDef{axesAttr},
			Judge: func(c *Call) ([]Type, error) {
				_, err := reducedAxes(c)
				return c.Inputs[0].shaped(nil), err
			},
			Example: example(Attrs{"axes": Ints{1}}, dims{2, 3}),
		},
		Def{
			Name: "splitLike", Traits: Moves | KeepsFinite,
			Help:   "Undoes concat: cuts x along an axis into parts with the shapes of the other inputs.",
			Inputs: []Port{xPort, {Name: "like", Accepts: AnyElements, TypeOnly: true, Variadic: true}}, Attrs: []AttrDef{axisAttr(0)},
			Verify: undoing(func(c *Call) (tensor.Shape, error) { return joinedShape(c, 1) }),
			Judge: func(c *Call) (parts []Type, _ error) {
				for _, like := range c.Inputs[1:] {
					parts = append(parts, c.Inputs[0].shaped(like.Shape)...)
				}
				return parts, nil
			},
			Example: example(Attrs{"axis": Int(1)}, dims{2, 4}, dims{2, 1}, dims{2, 3}),
		},
		Def{
			Name: "sliceGradient", Help: "Undoes slice: puts the gradient into that part of zeros shaped as like.",
			Inputs: append([]Port{gradientPort, likePort}, slicePorts...), Attrs: sliceAttrs,
			Verify:  undoing(func(c *Call) (tensor.Shape, error) { return slicedShape(c, c.Inputs[1].Shape) }),
			Judge:   judgeLike(1),
			Example: example(Attrs{"start": Ints{1}, "step": Ints{2}}, dims{2, 2}, dims{5, 2}),
		},
		Def{
			Name: "repeatGradient", Help: "Undoes repeat: adds up the tiles, each of which is shaped as like.",
			Inputs: []Port{gradientPort, likePort, attrPort("repetitions")}, Attrs: []AttrDef{repetitionsAttr},
			Verify: undoing(func(c *Call) (tensor.Shape, error) { return repeatedShape(c, c.Inputs[1].Shape) }),
			Judge:  judgeLike(1), Cost: costPerInput,
			Example: example(Attrs{"repetitions": Ints{2, 3}}, dims{4, 3}, dims{2, 1}),
		},
		Def{
			Name: "gatherGradient", Help: "Undoes gather: adds each entry of the gradient, at its index, into zeros shaped as like.",
			Inputs: []Port{gradientPort, {Name: "indices", Accepts: Integers}, likePort}, Attrs: []AttrDef{axisAttr(0)},
			Verify: undoing(func(c *Call) (tensor.Shape, error) { return gatheredShape(c, c.Inputs[2].Shape) }),
			Judge:  judgeLike(2), Cost: costPerInput,
			Example: func(g *Graph, op string) Value {
				return g.Op(op, nil, g.sample(3, 2), g.Constant(tensor.Vector[int32](1, 0, 1)), g.sample(4, 2))
			},
		},
	)
}

// judgeLike gives the first input's elements the shape of input i.
func judgeLike(i int) func(*Call) ([]Type, error) {
	return func(c *Call) ([]Type, error) { return c.Inputs[0].shaped(c.Inputs[i].Shape), nil }
}

// undoing verifies that the first input has the shape of the result of the op being undone.
func undoing(forward func(*Call) (tensor.Shape, error)) func(*Call) error {
	return func(c *Call) error {
		shape, err := forward(c)
		if err != nil {
			return err
		}
		return c.verifyShape(0, shape)
	}
}

func (c *Call) verifyShape(i int, want tensor.Shape) error {
	if got := c.Inputs[i].Shape; !shapesAgree(got, want) {
		return c.blamef(i, "%s must have shape %v, not %v", c.portName(i), want, got)
	}
	return nil
}

func verifyStretch(small, large tensor.Shape) error {
	fits := len(small) <= len(large)
	for axis := 0; fits && axis < len(small); axis++ {
		fits = small[axis] == 1 || geom.Agree(small[axis], large[axis+len(large)-len(small)])
	}
	if !fits {
		return fmt.Errorf("shape %v does not broadcast to %v", small, large)
	}
	return nil
}
