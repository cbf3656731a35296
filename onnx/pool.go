package onnx

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
)

func init() {
	converters["MaxPool"], converters["AveragePool"] = maxPool, averagePool
	define(map[string]func(*call) ops.Value{"LpPool": lpPool})
}

// pool is a window, and the further padding after each axis that ceil_mode comes to.
type pool struct {
	window
	overhang []int
}

func (c *call) pool() pool {
	if !c.given("kernel_shape") {
		refuse("it has no kernel_shape")
	}
	w := c.sliding(c.ints("kernel_shape"))
	p := pool{w, make([]int, len(w.size))}
	if c.flag("ceil_mode") && !c.padsToSame() {
		// Rounding down after this much more rounds up, and never starts a window beyond the image.
		for axis, reach := range w.reach() {
			p.overhang[axis] = max(min(w.stride[axis]-1, reach-1-known(w.after)[axis]), 0)
		}
	}
	return p
}

func (c *call) paddingAfter(p pool) ops.Value { return c.folded(p.after.Add(c.vector(p.overhang...))) }

// direct returns the attributes under which one of our pooling ops does the job, or nil.
func (c *call) direct(p pool) ops.Attrs {
	if !p.fixedPadding() || slices.Max(p.dilation) > 1 {
		return nil
	}
	before, after := known(p.before), known(c.paddingAfter(p))
	for axis, size := range p.size {
		if max(before[axis], after[axis]) >= size {
			return nil
		}
	}
	return ops.Attrs{"dims": ops.Ints(p.size), "stride": ops.Ints(p.stride), "padding": padding(before, after)}
}

// slide merges what the taps of each window meet in images that are padded already.
// It takes one axis at a time, the last first, so that earlier elements come first.
func (w window) slide(images values, merge func(sofar, next values) values) values {
	const mostTaps = 256
	for axis, size := range slices.Backward(w.size) {
		if size > mostTaps {
			refuse("a window of more than %d is not supported in this form", mostTaps)
		}
		var merged values
		for tap := range size {
			stop := (tap + 1 - size) * w.dilation[axis]
			if stop == 0 {
				stop = ops.Open
			}
			var met values
			for _, image := range images {
				met = append(met, cut(image, axis+2, tap*w.dilation[axis], stop, w.stride[axis]))
			}
			if tap > 0 {
				met = merge(merged, met)
			}
			merged = met
		}
		images = merged
	}
	return images
}

func maxPool(c *call) values {
	x, p := c.image(), c.pool()
	if attrs := c.direct(p); attrs != nil && !c.wants(1) {
		return values{x.Op("maxpool", attrs)}
	}
	places := c.sizesFrom(x, 0).Iota()
	if c.flag("storage_order") {
		order := span(0, rank(x))
		slices.Reverse(order[2:])
		places = x.Transpose(order...).ShapeOf().Iota().Transpose(order...)
	}
	before, after := c.spatially(p.before), c.spatially(c.paddingAfter(p))
	images := values{c.padWith(x, before, after, c.extreme(x, -1)), c.padded(places, before, after)}
	return p.slide(images, func(best, next values) values {
		wins := test("gt", next[0], best[0]).Add(test("neq", next[0], next[0]))
		return values{wins.Where(next[0], best[0]), wins.Where(next[1], best[1])}
	})
}

func averagePool(c *call) values {
	x, p := c.image(), c.pool()
	if c.flag("count_include_pad") {
		x = c.padded(x, c.spatially(p.before), c.spatially(p.after))
		p.before, p.after = c.filled(len(p.size), 0), c.filled(len(p.size), 0)
	}
	if attrs := c.direct(p); attrs != nil {
		return values{x.Op("avgpool", attrs)}
	}
	return values{c.windowSums(p, x).Div(c.windowSums(p, c.broadcast(x.Scalar(1), c.vector(1, 1), c.sizesFrom(x, 2))))}
}

func (c *call) windowSums(p pool, x ops.Value) ops.Value {
	padded := c.padded(x, c.spatially(p.before), c.spatially(c.paddingAfter(p)))
	return p.slide(values{padded}, func(sum, next values) values { return values{sum[0].Add(next[0])} })[0]
}

func lpPool(c *call) ops.Value {
	return norm(c.image(), c.int("p", 2), func(terms ops.Value) ops.Value { return c.windowSums(c.pool(), terms) })
}
