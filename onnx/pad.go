package onnx

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// padModes bring positions beyond an axis of the given size back inside it. Nil fills with a constant.
var padModes = map[string]func(position, size ops.Value) ops.Value{
	"constant": nil,
	"wrap":     ops.Value.Mod,
	"edge":     func(position, size ops.Value) ops.Value { return position.MaxScalar(0).Min(size.SubScalar(1)) },
	"reflect": func(position, size ops.Value) ops.Value {
		last := size.SubScalar(1)
		return last.Sub(position.Mod(last.Add(last).MaxScalar(1)).Sub(last).Abs())
	},
}

func init() { define(map[string]func(*call) ops.Value{"Pad": pad}) }

func pad(c *call) ops.Value {
	x, amounts, axes := c.in(0), c.list("pads", 1), c.list("axes", 3)
	half, none := length(amounts)/2, c.filled(rank(x), 0)
	before := c.folded(c.spread(none, axes, entries(amounts, 0, half)))
	after := c.folded(c.spread(none, axes, entries(amounts, half, 2*half)))
	inside := choose(c, "mode", "constant", padModes)
	if inside == nil {
		return c.padWith(x, before, after, c.number("value", 2, 0, x))
	}
	for axis := range rank(x) {
		if known(before) != nil && known(after) != nil && known(before)[axis] == 0 && known(after)[axis] == 0 {
			continue
		}
		size, first := c.size(x, axis), c.folded(entry(before, axis))
		positions := c.folded(size.Add(first).Add(c.folded(entry(after, axis)))).Iota().Sub(first)
		x = x.Gather(inside(positions, size), axis)
	}
	return x
}

// padded surrounds x with zeros.
func (c *call) padded(x, before, after ops.Value) ops.Value {
	switch {
	case known(before) == nil || known(after) == nil:
		return x.Op("pad", nil, before, after)
	case !slices.ContainsFunc(slices.Concat(known(before), known(after)), func(amount int) bool { return amount != 0 }):
		return x
	}
	return x.Pad(known(before), known(after))
}

func (c *call) padWith(x, before, after, fill ops.Value) ops.Value {
	y := c.padded(x, before, after)
	if data := fixed(fill); y == x || data != nil && data.Len() == 1 && data.Bits(0) == 0 {
		return y
	}
	return c.padded(c.graph.Scalar(tensor.Bool, 1).BroadcastLike(x), before, after).Where(y, fill)
}
