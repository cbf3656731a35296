package onnx

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	define(map[string]func(*call) ops.Value{
		"Concat":    func(c *call) ops.Value { return c.in(0).Concat(c.int("axis", 1), c.from(1)...) },
		"Transpose": func(c *call) ops.Value { return c.in(0).Transpose(c.ints("perm")...) },
		"Expand":    func(c *call) ops.Value { return c.in(0).Op("broadcast", nil, c.in(1)) },
		"Tile":      func(c *call) ops.Value { return c.in(0).Op("repeat", nil, c.in(1)) },
		"Size":      func(c *call) ops.Value { return scalar(c.extent(c.in(0), 0, rank(c.in(0)))) },
		"Shape":     func(c *call) ops.Value { return c.shapeOf(c.in(0)) },
		"Reshape":   reshape, "Flatten": flatten, "Squeeze": squeeze, "Unsqueeze": unsqueeze,
		"DepthToSpace": depthToSpace, "SpaceToDepth": spaceToDepth,
	})
}

func (c *call) shapeOf(x ops.Value) ops.Value {
	sizes := x.ShapeOf()
	if c.int("start", 0) == 0 && !c.given("end") {
		return sizes
	}
	return entries(sizes, c.int("start", 0), c.int("end", ops.Open))
}

func reshape(c *call) ops.Value {
	x, sizes := c.in(0), c.list("shape", 1)
	if c.flag("allowzero") || !mayHoldZero(sizes) {
		return x.Op("reshape", nil, sizes)
	}
	// A 0 stands for the size that x has on that axis.
	count := length(sizes)
	own := c.join(c.sizes(x, 0, min(count, rank(x))), c.filled(max(count-rank(x), 0), 0))
	zero := c.folded(sizes.Scalar(1).Sub(sizes.Mul(sizes).MinScalar(1)))
	return c.reshape(x, sizes.Add(zero.Mul(own)))
}

// mayHoldZero reports whether a shape may have a 0 that is not the size of an empty tensor.
func mayHoldZero(sizes ops.Value) bool {
	carriers := map[string]int{ // how many inputs the entries come from
		"identity": 1, "cast": 1, "gather": 1, "slice": 1, "reshape": 1, "expandDims": 1,
		"mul": 2, "div": 2, "concat": math.MaxInt, "shapeOf": 0,
	}
	seen := map[ops.Value]bool{}
	for work := (values{sizes}); len(work) > 0; work = work[1:] {
		v := work[0]
		count, carries := carriers[v.Node().Op()]
		switch {
		case seen[v]:
		case slices.Contains(known(v), 0), known(v) == nil && !carries:
			return true
		case known(v) == nil:
			work = append(work, v.Node().Inputs()[:min(count, len(v.Node().Inputs()))]...)
		}
		seen[v] = true
	}
	return false
}

func flatten(c *call) ops.Value {
	x := c.in(0)
	if c.int("axis", 1) == rank(x) {
		return c.matrix(x, rank(x))
	}
	return c.matrix(x, c.axis(x, 1))
}

// matrix makes rows of the axes before axis, and columns of the rest.
func (c *call) matrix(x ops.Value, axis int) ops.Value {
	if columns := shape(x)[axis:].Size(); columns > 0 {
		return x.Reshape(-1, columns)
	}
	return c.reshape(x, c.extent(x, 0, axis), c.extent(x, axis, rank(x)))
}

func squeeze(c *call) ops.Value {
	x, axes := c.in(0), c.list("axes", 1)
	if axes.Wired() && length(axes) > 0 {
		return c.squeeze(x, axes)
	}
	if shape(x).Known() {
		return c.without(x, onesIn(shape(x))...)
	}
	// The operators after it are built for the rank that usual sizes give. Data decides the true one.
	c.givesLoose = true
	ones := onesIn(shape(x))
	if probed := c.probe(x.ShapeOf()); probed != nil {
		ones = slices.DeleteFunc(span(0, rank(x)), func(axis int) bool { return probed.Int(axis) != 1 })
	}
	if record := c.scope.infos[c.node.Outputs[0]]; record != nil && record.Shape != nil && len(record.Shape) < rank(x)-len(ones) {
		// The model knows of more axes of size 1, so they are found when it runs.
		x = c.squeeze(x, entries(x.ShapeOf().EqScalar(1).Argsort(0, true), 0, rank(x)-len(record.Shape)))
	} else if len(ones) > len(onesIn(shape(x))) {
		x = c.without(x, ones...)
	}
	return x.Op("squeezeAll", nil)
}

func onesIn(sizes tensor.Shape) []int {
	return slices.DeleteFunc(span(0, len(sizes)), func(axis int) bool { return sizes[axis] != 1 })
}

func (c *call) squeeze(x, axes ops.Value) ops.Value {
	if listed := slices.Clone(known(axes)); listed != nil {
		for i, axis := range listed {
			listed[i] = axisIn(axis, rank(x))
		}
		return c.without(x, listed...)
	}
	staying := entries(c.marks(axes, rank(x)).Argsort(0, false), 0, rank(x)-length(axes))
	return c.reshape(x, x.ShapeOf().Gather(staying, 0))
}

func unsqueeze(c *call) ops.Value {
	x, axes := c.in(0), c.list("axes", 1)
	if known(axes) != nil {
		return x.ExpandDims(known(axes)...)
	}
	total := rank(x) + length(axes)
	old := entries(c.marks(axes, total).Argsort(0, false), 0, rank(x))
	return c.reshape(x, c.spread(c.filled(total, 1), old, x.ShapeOf()))
}

func (c *call) blocks() (batch, channels, height, width, side ops.Value) {
	x := c.in(0)
	if rank(x) != 4 || c.int("blocksize", 0) < 1 {
		refuse("it needs an image of 4 axes and a positive blocksize")
	}
	return c.size(x, 0), c.size(x, 1), c.size(x, 2), c.size(x, 3), c.vector(c.int("blocksize", 0))
}

func depthToSpace(c *call) ops.Value {
	batch, channels, height, width, side := c.blocks()
	channels = channels.Div(side.Mul(side))
	blocks := c.reshape(c.in(0), batch, side, side, channels, height, width).Transpose(0, 3, 4, 1, 5, 2)
	if choose(c, "mode", "DCR", map[string]bool{"DCR": false, "CRD": true}) {
		blocks = c.reshape(c.in(0), batch, channels, side, side, height, width).Transpose(0, 1, 4, 2, 5, 3)
	}
	return c.reshape(blocks, batch, channels, height.Mul(side), width.Mul(side))
}

func spaceToDepth(c *call) ops.Value {
	batch, channels, height, width, side := c.blocks()
	height, width = height.Div(side), width.Div(side)
	blocks := c.reshape(c.in(0), batch, channels, height, side, width, side).Transpose(0, 3, 5, 1, 2, 4)
	return c.reshape(blocks, batch, channels.Mul(side).Mul(side), height, width)
}
