package export

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register(map[string]func(*call) *value{
		"convolution": func(c *call) *value {
			return c.convolve("Conv", c.in[0], c.flipped(c.in[1]), c.filterWindow(c.in[1]), c.Int("groups"))
		},
		"convolutionTranspose": func(c *call) *value {
			filters, window := c.flipped(c.in[1]), c.filterWindow(c.in[1])
			if like := c.in[2]; like != nil {
				return c.spread(c.in[0], filters, like, window, c.Int("groups"))
			}
			return c.convolve("ConvTranspose", c.in[0], filters, window, c.Int("groups"))
		},
		"avgpool":         func(c *call) *value { return c.op("AveragePool", c.in[0]).with(c.poolAttrs()...) },
		"maxpoolGradient": func(c *call) *value { return c.scatterFlat(c.in[0], c.winners(c.in[1]), c.in[1]) },
		"maxpoolSelect":   func(c *call) *value { return c.op("Gather", c.flat(c.in[0]), c.winners(c.in[1])) },
		"maxpool":         maxpool, "filterGradient": filterGradient, "avgpoolGradient": avgpoolGradient,
	})
}

// spatialAxes returns the axes of an image that a window slides over.
func spatialAxes(rank int) []int { return geom.Count(rank)[2:] }

func (c *call) filterWindow(filters *value) geom.Window {
	window, _ := geom.NewWindow(c.Call, filters.Shape[2:], nil) // the node has been checked
	return window
}

func (c *call) poolWindow() geom.Window {
	window, _ := geom.PoolWindow(c.Call, c.in[0].Shape) // the node has been checked
	return window
}

func (c *call) poolAttrs() []attribute {
	w := c.poolWindow()
	return []attribute{intsAttr("kernel_shape", w.Size), intsAttr("strides", w.Stride), intsAttr("pads", slices.Concat(w.Before, w.After))}
}

// flipped reverses the spatial axes of filters, which have the first input's rank, if "flip" says to.
func (c *call) flipped(filters *value) *value {
	if !c.Bool("flip") {
		return filters
	}
	axes := spatialAxes(c.in[0].Rank())
	all := func(n int) *value { return ints(slices.Repeat([]int{n}, len(axes))...) }
	return c.op("Slice", filters, all(-1), all(math.MinInt), ints(axes...), all(-1))
}

func (x *exporter) convolve(operator string, image, filters *value, w geom.Window, groups int) *value {
	out := x.op(operator, image, filters).with(intsAttr("strides", w.Stride), intsAttr("dilations", w.Dilation),
		intsAttr("pads", slices.Concat(w.Before, w.After)), intAttr("group", groups))
	if tensor.Shape(w.Size).Known() {
		out.with(intsAttr("kernel_shape", w.Size))
	}
	return out
}

// spread is a transposed convolution whose result has like's spatial sizes. A stride may have passed
// over the end of the image, by an amount that an attribute can give only where sizes are fixed.
func (x *exporter) spread(response, filters, like *value, w geom.Window, groups int) *value {
	rank := like.Rank()
	if like.Shape[2:].Known() && tensor.Shape(w.Size).Known() {
		passedOver := make([]int, rank-2)
		for i, size := range like.Shape[2:] {
			passedOver[i] = (size + w.Before[i] + w.After[i] - (w.Size[i]-1)*w.Dilation[i] - 1) % w.Stride[i]
		}
		return x.convolve("ConvTranspose", response, filters, w, groups).with(intsAttr("output_padding", passedOver))
	}
	start := ints(w.Before...)
	w.Before, w.After = make([]int, rank-2), make([]int, rank-2)
	whole := x.op("Pad", x.convolve("ConvTranspose", response, filters, w, groups), ints(append(make([]int, rank+2), w.Stride...)...))
	return x.op("Slice", whole, start, x.op("Add", start, x.sizes(like, 2, rank)), ints(spatialAxes(rank)...))
}

// filterGradient convolves the image with the gradient. Batch and channels change places, as do stride and dilation.
func filterGradient(c *call) *value {
	gradient, x, like, groups := c.in[0], c.in[1], c.in[2], c.Int("groups")
	rank, w := x.Rank(), c.filterWindow(like)
	swapped := append([]int{1, 0}, spatialAxes(rank)...)
	var image *value
	if groups == 1 {
		image = c.transpose(x, swapped...)
	} else {
		batch, channels, spatial := c.size(x, 0), c.size(like, 1), c.sizes(x, 2, rank)
		image = c.reshape(x, c.join(batch, ints(groups), channels, spatial))
		image = c.transpose(image, append([]int{2, 1, 0}, geom.Count(rank + 1)[3:]...)...)
		image = c.reshape(image, c.join(channels, c.op("Mul", batch, ints(groups)), spatial))
	}
	w.Size, w.Stride, w.Dilation = gradient.Shape[2:], w.Dilation, w.Stride
	taps := c.convolve("Conv", image, c.transpose(gradient, swapped...), w, groups)
	taps = c.op("Slice", taps, ints(make([]int, rank-2)...), c.sizes(like, 2, rank), ints(spatialAxes(rank)...))
	return c.flipped(c.transpose(taps, swapped...))
}

// avgpoolGradient spreads each channel, as an image of its own, through a filter of ones.
func avgpoolGradient(c *call) *value {
	gradient, like := c.in[0], c.in[1]
	rank, w := like.Rank(), c.poolWindow()
	ones := func(spatial *value) *value { return c.fill(gradient.DType, 1, c.join(ints(1, 1), spatial)) }
	filter := ones(ints(w.Size...))
	shares := c.op("Div", gradient, c.convolve("Conv", ones(c.sizes(like, 2, rank)), filter, w, 1))
	shares = c.reshape(shares, c.join(c.count(like, []int{0, 1}), ints(1), c.sizes(gradient, 2, rank)))
	return c.reshape(c.spread(shares, filter, like, w, 1), c.shape(like))
}

// maxpool mends the windows that hold a NaN or only -Inf, for which MaxPool promises nothing. A layer stands for the operator itself.
func maxpool(c *call) *value {
	x := c.in[0]
	pool := func(v *value) *value { return c.op("MaxPool", v).with(c.poolAttrs()...) }
	if x.DType.IsInteger() {
		return c.op("Gather", c.flat(x), c.winners(c.cast(x, tensor.Float64)))
	}
	if origin := c.entry.Node.Origin; c.imported() || origin != nil && origin.Layer != "" {
		return pool(x)
	}
	const allLeast, holdsNaN = 0, 2
	least := x.scalar(math.Inf(-1))
	kinds := pool(c.op("Where", c.op("IsNaN", x), x.scalar(holdsNaN), c.cast(c.op("Greater", x, least), x.DType)))
	mended := c.op("Where", c.op("Equal", kinds, x.scalar(allLeast)), least, pool(x))
	return c.op("Where", c.op("Equal", kinds, x.scalar(holdsNaN)), x.scalar(math.NaN()), mended)
}

// winners gives, for each window, the position among all of x's elements of its first greatest.
// ONNX Runtime finds none unless one is above the lowest finite number.
func (c *call) winners(x *value) *value {
	floor := math.Nextafter(-math.MaxFloat64, 0)
	if x.DType == tensor.Float32 {
		floor = float64(math.Nextafter32(-math.MaxFloat32, 0))
	}
	keys := c.op("Where", c.op("IsNaN", x), x.scalar(math.Inf(1)), c.op("Max", x, x.scalar(floor)))
	return c.emit("MaxPool", []*value{keys}, keys.Type, ints().Type)[1].with(c.poolAttrs()...)
}
