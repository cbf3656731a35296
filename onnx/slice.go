package onnx

import (
	"maps"
	"math"
	"slices"

	"github.com/gradwire/gradwire/ops"
)

func init() {
	define(map[string]func(*call) ops.Value{"Slice": slice})
	converters["Split"] = split
}

func slice(c *call) ops.Value {
	x, axes, steps := c.in(0), c.list("axes", 3), c.list("steps", 4)
	bounds := values{c.clampedStarts(x, c.list("starts", 1), steps, axes), c.list("ends", 2), steps}
	attrs := ops.Attrs{}
	if axes.Wired() && known(axes) != nil {
		attrs["axes"], axes = ops.Ints(known(axes)), ops.Value{}
	}
	for i, name := range []string{"start", "stop", "step"} {
		switch bound := bounds[i]; {
		case !bound.Wired():
		case axes.Wired():
			bounds[i] = c.spread(c.filled(rank(x), []int{0, math.MaxInt, 1}[i]), axes, bound)
		case c.labels[bound.Node()] == nil && known(bound) != nil:
			listed := slices.Clone(known(bound))
			for k := range listed {
				listed[k] = max(listed[k], ops.Open+1)
			}
			attrs[name], bounds[i] = ops.Ints(listed), ops.Value{}
		}
	}
	return x.Op("slice", attrs, bounds...)
}

func allAtLeast(list ops.Value, least int) bool {
	return known(list) != nil && !slices.ContainsFunc(known(list), func(n int) bool { return n < least })
}

// clampedStarts moves a start that lies before the first element onto it. Going backwards from there, Python and the slice op take nothing.
func (c *call) clampedStarts(x, starts, steps, axes ops.Value) ops.Value {
	if !steps.Wired() || allAtLeast(steps, 0) || allAtLeast(starts, -1) {
		return starts
	}
	if !axes.Wired() {
		axes = c.vector(span(0, length(starts))...)
	}
	return starts.Max(starts.Scalar(0).Sub(c.sizesFrom(x, 0).Gather(axes, 0)))
}

func split(c *call) values {
	count := len(c.node.Outputs)
	if stated := c.int("num_outputs", count); stated != count {
		refuse("its num_outputs is %d, but it has %d outputs", stated, count)
	}
	return c.parts(c.in(0), c.axis(c.in(0), 0), count, c.list("split", 1))
}

// parts cuts x into count parts: of the given sizes, or equal ones if those are left out. From opset 18, the last of those may be smaller.
func (c *call) parts(x ops.Value, axis, count int, sizes ops.Value) (parts values) {
	if sizes.Wired() && shape(sizes).Size() == 0 {
		sizes = ops.Value{}
	}
	size := c.size(x, axis).AddScalar(float64(count - 1)).DivScalar(float64(count))
	switch {
	case sizes.Wired() && shape(sizes).Size() > 0 && shape(sizes).Size() != count:
		refuse("it has %d sizes for %d outputs", shape(sizes).Size(), count)
	case sizes.Wired():
		x = c.withRoomFor(x, axis, sizes, true)
	case c.since(18):
		x = c.withRoomFor(x, axis, size.MulScalar(float64(count-1)), false)
	default:
		x = c.withRoomFor(x, axis, size.MulScalar(float64(count)), true)
	}
	start := c.vector(0)
	for i := range count {
		if sizes.Wired() {
			size = entry(sizes, i)
			if data := fixed(sizes); data != nil {
				size = c.vector(int(data.Int(i))) // there may be more than checking follows
			}
		}
		stop := c.folded(start.Add(c.folded(size)))
		parts, start = append(parts, c.between(x, axis, start, stop)), stop
	}
	return parts
}

// withRoomFor returns x, provided that parts of those sizes fit along an axis, and with whole that they fill it.
// If that cannot be told yet, x passes through a node that checks it.
func (c *call) withRoomFor(x ops.Value, axis int, sizes ops.Value, whole bool) ops.Value {
	attrs, listed := ops.Attrs{"axis": ops.Int(axis), "whole": ops.Bool(whole)}, known(sizes)
	if data := fixed(sizes); data != nil && listed == nil {
		for i := range data.Len() {
			listed = append(listed, int(data.Int(i)))
		}
	}
	if listed != nil {
		with := maps.Clone(attrs)
		with["sizes"] = ops.Ints(listed)
		switch guarded := x.Op("checkParts", with); {
		case guarded.Err() != nil:
			// Only checking follows a variable, so the misfit becomes a problem of this node, and the rest converts.
			sizes = c.graph.Variable("", fixed(c.vector(listed...)))
		case shape(x)[axis] >= 0:
			return x
		default:
			return guarded
		}
	}
	if count := shape(sizes).Size(); count < 0 || count > longestList {
		// Two sizes with the same sum stand for them all: the least, in case it is negative, and the rest.
		least := reduced("minElement", sizes, nil, true)
		sizes = least.Concat(0, sizes.Sum().Sub(least))
	}
	return x.Op("checkParts", attrs, sizes)
}
