package export

import (
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register(map[string]func(*call) *value{
		"zerosLike": func(c *call) *value {
			if c.in[0].Stack > 0 {
				return emptyStack(c)
			}
			return c.zerosLike(c.in[0])
		},
		"broadcastLike": func(c *call) *value { return c.op("Expand", c.in[0], c.shape(c.in[1])) },
		"reshapeLike":   func(c *call) *value { return c.reshape(c.in[0], c.shape(c.in[1])) },
		"sizeOf":        func(c *call) *value { return c.cast(c.lone(c.count(c.in[0], c.axes())), c.in[0].DType) },
		"sumLike":       sumLike, "sliceGradient": sliceGradient, "repeatGradient": repeatGradient, "gatherGradient": gatherGradient,
	})
	registerMany(map[string]rule{"splitLike": splitLike})
}

func (x *exporter) zerosLike(v *value) *value {
	zero := x.takenBy("broadcast", literal(tensor.Zeros(v.DType)))
	return x.cast(x.op("Expand", zero, x.shape(v)), v.DType)
}

// sumLike splits an axis that may or may not have been stretched in two: one to add up
// and one to keep, of which at least one has size 1 when the model runs.
func sumLike(c *call) *value {
	x, like := c.in[0], c.in[1]
	extra := x.Rank() - like.Rank()
	var sizes []func() *value
	var summed []int
	split := false
	for axis, size := range x.Shape {
		whole := func() *value { return c.size(x, axis) }
		switch {
		case axis < extra || like.Shape[axis-extra] == 1 && size != 1:
			summed, sizes = append(summed, len(sizes)), append(sizes, whole)
		case like.Shape[axis-extra] == tensor.Unknown && size != 1:
			kept := c.size(like, axis-extra)
			stretch := func() *value { return c.op("Add", c.op("Sub", whole(), kept), ints(1)) }
			summed, sizes, split = append(summed, len(sizes)), append(sizes, stretch, func() *value { return kept }), true
		default:
			sizes = append(sizes, whole)
		}
	}
	if len(summed) == 0 {
		return x
	}
	if !split {
		return c.reshape(c.sum(x, x, summed, true), c.shape(like))
	}
	x = c.reshape(x, c.join(each(sizes, func(size func() *value) *value { return size() })...))
	return c.reshape(c.reduce("ReduceSum", x, summed, true), c.shape(like))
}

func splitLike(c *call) []*value {
	x, axis := c.in[0], c.axis(c.in[1])
	sizes := c.join(each(c.in[1:], func(like *value) *value { return c.size(like, axis) })...)
	parts := c.emit("Split", []*value{x, sizes}, slices.Repeat([]ops.Type{x.Type}, len(c.Outputs))...)
	parts[0].with(intAttr("axis", axis))
	return parts
}

func (x *exporter) flat(v *value) *value { return x.reshape(v, ints(-1)) }

// scatterFlat adds each update into zeros shaped as like, at its position among all their elements.
func (x *exporter) scatterFlat(updates, positions, like *value) *value {
	zeros := x.fill(updates.DType, 0, x.count(like, geom.Count(like.Rank())))
	added := x.op("ScatterElements", zeros, x.flat(positions), x.flat(updates)).with(textAttr("reduction", "add"))
	return x.reshape(added, x.shape(like))
}

// sliceGradient slices the elements' positions to learn where each came from.
func sliceGradient(c *call) *value {
	like := c.in[1]
	positions := c.reshape(c.upTo(c.lone(c.count(like, geom.Count(like.Rank())))), c.shape(like))
	return c.scatterFlat(c.in[0], c.slice(positions, like), like)
}

func repeatGradient(c *call) *value {
	gradient, like := c.in[0], c.in[1]
	repetitions := c.repetitions(gradient.Rank())
	var sizes []*value
	var tiles []int
	for axis := range gradient.Rank() {
		tiles, sizes = append(tiles, len(sizes)), append(sizes, c.entryOf(repetitions, axis))
		if own := axis - gradient.Rank() + like.Rank(); own >= 0 {
			sizes = append(sizes, c.size(like, own))
		}
	}
	return c.reduce("ReduceSum", c.reshape(gradient, c.join(sizes...)), tiles, false)
}

func gatherGradient(c *call) *value {
	gradient, indices, like := c.in[0], c.in[1], c.in[2]
	axis := c.axis(like)
	shape := c.join(c.sizes(like, 0, axis), c.count(indices, geom.Count(indices.Rank())), c.sizes(like, axis+1, like.Rank()))
	others := slices.Delete(geom.Count(like.Rank()), axis, axis+1)
	positions := c.op("Expand", c.unsqueeze(c.flat(indices), others...), shape)
	return c.op("ScatterElements", c.fill(gradient.DType, 0, c.shape(like)), positions, c.reshape(gradient, shape)).
		with(intAttr("axis", axis), textAttr("reduction", "add"))
}
