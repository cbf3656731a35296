package onnx

import (
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
)

func init() {
	define(map[string]func(*call) ops.Value{"Conv": convolution, "ConvTranspose": convolutionTranspose})
}

// window is how a filter or a pool slides. Each list has an entry for each spatial axis.
type window struct {
	size, stride, dilation []int
	// before and after are vectors, since padding to the same size can depend on the image.
	before, after ops.Value
}

func (c *call) image() ops.Value {
	if rank(c.in(0)) < 3 {
		refuse("an image has shape [N,C,H,W], not %v", shape(c.in(0)))
	}
	return c.in(0)
}

func (c *call) perAxis(name string, list []int, least int) []int {
	list, err := geom.PerAxis(name, list, rank(c.image())-2, least)
	if err != nil {
		panic(refusal{err})
	}
	return list
}

// window reads the attributes, with the padding as it is written.
func (c *call) window(size []int) window {
	pads := c.ints("pads")
	if c.text("auto_pad", "") == "VALID" {
		pads = nil
	}
	return window{
		c.perAxis("kernel_shape", size, 1), c.perAxis("strides", c.ints("strides"), 1), c.perAxis("dilations", c.ints("dilations"), 1),
		c.vector(c.perAxis("pads", pads[:len(pads)/2], 0)...), c.vector(c.perAxis("pads", pads[len(pads)/2:], 0)...),
	}
}

// reach returns how much of each axis one placement spans.
func (w window) reach() []int {
	reach := make([]int, len(w.size))
	for axis, size := range w.size {
		reach[axis] = (size-1)*w.dilation[axis] + 1
	}
	return reach
}

func (c *call) padsToSame() bool {
	return choose(c, "auto_pad", "NOTSET", map[string]bool{
		"": false, "NOTSET": false, "VALID": false, "SAME_UPPER": true, "SAME_LOWER": true,
	})
}

// halves shares total padding between the two ends. The odd one goes after if upper is set.
func (c *call) halves(total ops.Value, upper bool) (before, after ops.Value) {
	less := c.folded(total.DivScalar(2))
	more := c.folded(total.Sub(less))
	if upper {
		return less, more
	}
	return more, less
}

// sliding returns the window of a convolution or pool, with auto_pad resolved.
func (c *call) sliding(size []int) window {
	w := c.window(size)
	if !c.padsToSame() {
		return w
	}
	// The last placement starts this far from the image's end.
	left := c.filled(len(w.size), 1)
	if slices.Max(w.stride) > 1 {
		left = c.sizesFrom(c.image(), 2).SubScalar(1).Mod(c.vector(w.stride...)).AddScalar(1)
	}
	w.before, w.after = c.halves(c.vector(w.reach()...).Sub(left).MaxScalar(0), c.text("auto_pad", "") == "SAME_UPPER")
	return w
}

func (w window) fixedPadding() bool { return known(w.before) != nil && known(w.after) != nil }

func padding(before, after []int) ops.Ints {
	if slices.Equal(before, after) {
		return before
	}
	return slices.Concat(before, after)
}

// spatially extends amounts for the spatial axes to all axes.
func (c *call) spatially(amounts ops.Value) ops.Value { return c.join(c.vector(0, 0), amounts) }

func (c *call) filterSize(filters ops.Value) []int {
	if c.given("kernel_shape") {
		return c.ints("kernel_shape")
	}
	var size []int
	for _, axis := range span(2, max(rank(filters), 2)) {
		size = append(size, c.fixedSize(filters, axis))
	}
	return size
}

func (c *call) filterAttrs(w window) ops.Attrs {
	return ops.Attrs{"stride": ops.Ints(w.stride), "dilation": ops.Ints(w.dilation), "groups": ops.Int(c.int("group", 1))}
}

func (c *call) biased(y ops.Value) ops.Value {
	if c.has(2) {
		return y.Op("addBias", nil, c.in(2))
	}
	return y
}

func convolution(c *call) ops.Value { return c.biased(c.convolve(c.image(), c.in(1))) }

func (c *call) convolve(x, filters ops.Value) ops.Value {
	w := c.sliding(c.filterSize(filters))
	attrs := c.filterAttrs(w)
	if w.fixedPadding() {
		attrs["padding"] = padding(known(w.before), known(w.after))
	} else {
		x = c.padded(x, c.spatially(w.before), c.spatially(w.after))
	}
	return x.Op("convolution", attrs, filters)
}

// convolutionTranspose cuts its padding from the result, and output_padding gives some back.
func convolutionTranspose(c *call) ops.Value {
	x, w := c.image(), c.window(c.filterSize(c.in(1)))
	extra, stride := c.vector(c.perAxis("output_padding", c.ints("output_padding"), 0)...), c.vector(w.stride...)
	total := c.vector(w.reach()...).Add(extra).Sub(stride)
	if wanted := c.ints("output_shape"); len(wanted) >= len(w.size) {
		total = total.Add(c.sizesFrom(x, 2).Mul(stride)).Sub(c.vector(wanted[len(wanted)-len(w.size):]...))
	}
	if c.padsToSame() || c.given("output_shape") {
		w.before, w.after = c.halves(total.MaxScalar(0), c.text("auto_pad", "") == "SAME_UPPER")
		w.after = w.after.Add(total.MinScalar(0))
	}
	w.after = c.folded(w.after.Sub(extra))
	attrs := c.filterAttrs(w)
	if w.fixedPadding() && slices.Min(known(w.after)) >= 0 {
		attrs["padding"] = padding(known(w.before), known(w.after))
		return c.biased(x.Op("convolutionTranspose", attrs, c.in(1)))
	}
	zero, y := w.before.Scalar(0), x.Op("convolutionTranspose", attrs, c.in(1))
	return c.biased(c.padded(y, c.spatially(zero.Sub(w.before)), c.spatially(zero.Sub(w.after))))
}
