package ops

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

var (
	xPort    = Port{Name: "x", Accepts: AnyElements}
	likePort = Port{Name: "like", Accepts: AnyElements, TypeOnly: true}

	slicePorts = []Port{attrPort("start"), attrPort("stop"), attrPort("step")}
	sliceAttrs = []AttrDef{
		{Name: "start", Kind: BoundsKind, Help: "first position on each axis; null for the end it starts from"},
		{Name: "stop", Kind: BoundsKind, Help: "position after the last; null to run to the end"},
		{Name: "step", Kind: BoundsKind, Help: "1s by default; negative runs backwards"},
		{Name: "axes", Kind: IntsKind, Help: "the axes sliced; the leading ones by default"},
	}
	repetitionsAttr = AttrDef{Name: "repetitions", Kind: IntsKind, Required: true, Help: "copies along each axis"}
)

func required(attr AttrDef) AttrDef {
	attr.Required = true
	return attr
}

func matchedPort(name string) Port { return Port{Name: name, Accepts: AnyElements, Matched: true} }

func init() {
	register(familyShape,
		Def{
			Name: "reshape", Traits: Reshape | KeepsFinite,
			Help:    "The same elements under another shape. One size may be -1, for whatever is left.",
			Aliases: []string{"view"},
			Inputs:  []Port{xPort, shapePort}, Attrs: []AttrDef{required(shapeAttr)},
			Judge: judgeReshape, Eval: evalSame,
			Example: example(Attrs{"shape": Sizes(3, -1)}, dims{2, 3}),
		},
		Def{
			Name: "transpose", Traits: Moves | KeepsFinite, Help: "Reorders the axes.", Aliases: []string{"permute", "swapaxes"},
			Inputs: []Port{xPort},
			Attrs:  []AttrDef{{Name: "order", Kind: IntsKind, Help: "the input axis for each output axis; reversed by default"}},
			Judge: func(c *Call) ([]Type, error) {
				order, err := geom.Order(c, c.Inputs[0].Rank())
				shape := make(tensor.Shape, len(order))
				for axis, from := range order {
					shape[axis] = c.Inputs[0].Shape[from]
				}
				return c.Inputs[0].shaped(shape), err
			},
			Eval:    evalTranspose,
			Example: example(Attrs{"order": Ints{1, 2, 0}}, dims{2, 3, 4}),
		},
		Def{
			Name: "slice", Traits: Moves | KeepsFinite,
			Help: "Part of x, as x[start:stop:step] in Python.", Aliases: []string{"narrow", "flip", "crop"},
			Inputs: append([]Port{xPort}, slicePorts...), Attrs: sliceAttrs,
			Judge: func(c *Call) ([]Type, error) {
				shape, err := slicedShape(c, c.Inputs[0].Shape)
				return c.Inputs[0].shaped(shape), err
			},
			Eval:    evalSlice,
			Example: example(Attrs{"start": Ints{1, -1}, "stop": Ints{3, Open}, "step": Ints{1, -2}}, dims{3, 5}),
		},
		Def{
			Name: "pad", Traits: Moves | KeepsFinite, Help: "Surrounds x with zeros. A negative amount cuts instead.",
			Inputs: []Port{xPort, attrPort("before"), attrPort("after")},
			Attrs: []AttrDef{
				{Name: "before", Kind: IntsKind, Help: "amount at the start of each axis; 0s by default"},
				{Name: "after", Kind: IntsKind, Help: "amount at the end of each axis; 0s by default"},
			},
			Judge:   judgePad,
			Example: example(Attrs{"before": Ints{1, -1}, "after": Ints{0, 2}}, dims{2, 3}),
		},
		Def{
			Name: "repeat", Traits: Moves | KeepsFinite, Help: "Tiles x along each axis.", Aliases: []string{"tile"},
			Inputs: []Port{xPort, attrPort("repetitions")}, Attrs: []AttrDef{repetitionsAttr},
			Judge: func(c *Call) ([]Type, error) {
				shape, err := repeatedShape(c, c.Inputs[0].Shape)
				return c.Inputs[0].shaped(shape), err
			},
			Example: example(Attrs{"repetitions": Ints{2, 1, 3}}, dims{2, 2}),
		},
		Def{
			Name: "broadcast", Traits: Moves | ReshapeIfSameSize | KeepsFinite,
			Help: "Stretches x, as a pointwise op with a tensor of that shape would.", Aliases: []string{"expand", "broadcast_to"},
			Inputs: []Port{xPort, shapePort}, Attrs: []AttrDef{required(shapeAttr)},
			Judge: func(c *Call) ([]Type, error) {
				shape, err := c.Shape("shape")
				if err == nil {
					shape, err = geom.Broadcast(c.Inputs[0].Shape, shape)
				}
				return c.Inputs[0].shaped(shape), err
			},
			Eval:    evalBroadcast,
			Example: example(Attrs{"shape": Sizes(2, 2, 3)}, dims{2, 1}),
		},
		Def{
			Name: "concat", Traits: Moves | KeepsFinite, Help: "Joins tensors along an axis.",
			Aliases: []string{"cat", "concatenate", "join"},
			Inputs:  []Port{{Name: "x", Accepts: AnyElements, Matched: true, Variadic: true}}, Attrs: []AttrDef{axisAttr(0)},
			Judge: func(c *Call) ([]Type, error) {
				shape, err := joinedShape(c, 0)
				return c.Inputs[0].shaped(shape), err
			},
			Eval:    evalConcat,
			Example: example(Attrs{"axis": Int(1)}, dims{2, 1}, dims{2, 3}),
		},
		Def{
			Name: "gather", Traits: Moves | Gather | KeepsFinite,
			Help:    "The entries of x along an axis at the given positions, as numpy.take. Negative positions count from the end.",
			Aliases: []string{"take", "index_select", "embedding"},
			Inputs:  []Port{xPort, {Name: "indices", Accepts: Integers}}, Attrs: []AttrDef{axisAttr(0)},
			Judge: func(c *Call) ([]Type, error) {
				shape, err := gatheredShape(c, c.Inputs[0].Shape)
				return c.Inputs[0].shaped(shape), err
			},
			Eval: evalGather,
			Example: func(g *Graph, _ string) Value {
				return g.sample(2, 3).Gather(g.Constant(tensor.Vector[int32](2, -3, 2)), 1)
			},
		},
		Def{
			Name: "expandDims", Traits: Reshape | KeepsFinite, Help: "Inserts axes of size 1.", Aliases: []string{"unsqueeze"},
			Inputs: []Port{xPort},
			Attrs:  []AttrDef{{Name: "axes", Kind: IntsKind, Required: true, Help: "where the new axes are in the result"}},
			Verify: func(c *Call) error { return unknownShape(c.Inputs[0].Rank() + len(c.Ints("axes"))).Validate() },
			Judge: func(c *Call) ([]Type, error) {
				shape := slices.Clone(c.Inputs[0].Shape)
				axes, err := geom.Distinct(c.Ints("axes"), len(shape)+len(c.Ints("axes")))
				for _, axis := range slices.Sorted(slices.Values(axes)) {
					shape = slices.Insert(shape, axis, 1)
				}
				return c.Inputs[0].shaped(shape), err
			},
			Eval:    evalSame,
			Example: example(Attrs{"axes": Ints{0, -1}}, dims{2, 3}),
		},
		Def{
			Name: "shapeOf", Traits: Moves,
			Help: "The shape of x, as a vector of int64.", Aliases: []string{"shape", "size"},
			Inputs: []Port{{Name: "x", Accepts: AnyElements, TypeOnly: true}},
			Judge: func(c *Call) ([]Type, error) {
				return []Type{{DType: tensor.Int64, Shape: tensor.Shape{c.Inputs[0].Rank()}}}, nil
			},
			Eval: func(c *Call) []int {
				if shape := c.Inputs[0].Shape; shape.Known() {
					return append([]int{}, shape...)
				}
				return nil
			},
			Example: example(nil, dims{2, 3}),
		},
		Def{
			Name: "identity", Traits: Identity | KeepsFinite, Help: "x, unchanged.", Aliases: []string{"copy"},
			Inputs: []Port{{Name: "x", Accepts: AnyValue}}, Judge: judgeSame, Eval: evalSame,
			Example: example(nil, dims{2, 3}),
		},
	)
}

func judgeReshape(c *Call) ([]Type, error) {
	x, dims := c.Inputs[0], c.Dims("shape")
	if c.Pending() {
		return x.shaped(unknownShape(len(dims))), nil
	}
	shape := dims.Resolve(c.context.Sizes)
	open := slices.Index(dims, Dim{Size: -1})
	if open >= 0 {
		if slices.Contains(dims[open+1:], Dim{Size: -1}) {
			return nil, fmt.Errorf("shape %v has more than one -1", dims)
		}
		shape[open] = 1
	}
	if err := shape.Validate(); err != nil {
		return nil, err
	}
	have, rest := x.Shape.Size(), shape.Size()
	switch {
	case open < 0:
	case rest == 0:
		return nil, fmt.Errorf("the -1 in shape %v could be any size, since the rest is empty", dims)
	case have == tensor.Unknown || rest == tensor.Unknown:
		shape[open] = tensor.Unknown
	default:
		shape[open] = have / rest
	}
	if !geom.Agree(have, shape.Size()) {
		return nil, c.blamef(0, "the %d elements of %v do not fill shape %v", have, x.Shape, dims)
	}
	return x.shaped(shape), nil
}

func slicedShape(c *Call, whole tensor.Shape) (tensor.Shape, error) {
	ranges, err := geom.Slice(c, whole)
	shape := slices.Clone(whole)
	for axis, part := range ranges {
		shape[axis] = part.Count
	}
	if c.Pending() {
		shape = unknownShape(len(whole))
	}
	return shape, err
}

func judgePad(c *Call) ([]Type, error) {
	const widest = 1 << 56
	x := c.Inputs[0]
	shape := slices.Clone(x.Shape)
	for _, name := range []string{"before", "after"} {
		amounts := c.Ints(name)
		if len(amounts) != 0 && len(amounts) != x.Rank() {
			return nil, fmt.Errorf("%s has %d entries, but %v has %d axes", name, len(amounts), x.Shape, x.Rank())
		}
		for axis, amount := range amounts {
			if amount < -widest || amount > widest {
				return nil, fmt.Errorf("%s has the amount %d, which is beyond the size of any tensor", name, amount)
			}
			shape[axis] += amount
		}
	}
	for axis, size := range x.Shape {
		if size == tensor.Unknown || c.Pending() {
			shape[axis] = tensor.Unknown
		} else if shape[axis] < 0 {
			return nil, fmt.Errorf("more is cut from axis %d than its %d elements", axis, size)
		}
	}
	return x.shaped(shape), nil
}

func repeatedShape(c *Call, tile tensor.Shape) (tensor.Shape, error) {
	counts := geom.Pad(c.Ints("repetitions"), len(tile))
	if c.Pending() {
		return unknownShape(len(counts)), nil
	}
	shape := geom.Pad(tile, len(counts))
	for axis, count := range counts {
		if count < 0 {
			return nil, errors.New("repetitions cannot be negative")
		}
		shape[axis] = geom.Times(shape[axis], count)
	}
	return shape, nil
}

// axisOf resolves "axis" for a shape that must have one.
func axisOf(c *Call, shape tensor.Shape) (int, error) {
	if len(shape) == 0 {
		return 0, errors.New("a scalar has no axis")
	}
	return geom.Axis(c.Int("axis"), len(shape))
}

// joinedShape returns the shape of the inputs from first on, joined along "axis".
func joinedShape(c *Call, first int) (tensor.Shape, error) {
	shape := slices.Clone(c.Inputs[first].Shape)
	along, err := axisOf(c, shape)
	if err != nil {
		return nil, c.Blame(first, err)
	}
	for i := first + 1; i < len(c.Inputs); i++ {
		part := c.Inputs[i].Shape
		if len(part) != len(shape) {
			return nil, c.blamef(i, "shapes %v and %v have different numbers of axes", c.Inputs[first].Shape, part)
		}
		for axis, size := range part {
			switch {
			case axis != along && !geom.Agree(size, shape[axis]):
				return nil, c.blamef(i, "shapes %v and %v differ on axis %d, and may differ only on axis %d",
					c.Inputs[first].Shape, part, axis, along)
			case axis != along:
				shape[axis] = max(shape[axis], size)
			case size == tensor.Unknown || shape[axis] == tensor.Unknown:
				shape[axis] = tensor.Unknown
			default:
				shape[axis] = min(shape[axis], math.MaxInt-size) + size // too big, if it would overflow
			}
		}
	}
	return shape, nil
}

func gatheredShape(c *Call, source tensor.Shape) (tensor.Shape, error) {
	axis, err := axisOf(c, source)
	if err != nil {
		return nil, err
	}
	return slices.Concat(source[:axis], c.Inputs[1].Shape, source[axis+1:]), nil
}
