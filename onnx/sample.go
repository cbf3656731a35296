package onnx

import (
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	define(map[string]func(*call) ops.Value{"GridSample": gridSample, "AffineGrid": affineGrid})
}

// sampleFilters has the names of opset 20, and those of opset 16.
var sampleFilters = map[string]filter{
	"nearest": {}, "linear": filters["linear"], "bilinear": filters["linear"], "cubic": filters["cubic"], "bicubic": filters["cubic"],
}

// mirrored reflects a position about the outer edges of an axis, and not about its end elements.
func mirrored(position, size ops.Value) ops.Value {
	period := size.Add(size)
	within := position.Mod(period)
	return within.Min(period.SubScalar(1).Sub(within))
}

// taps returns the elements around coordinates from -1 to 1 on an axis of that size, and their weights, along a new last axis.
func (c *call) taps(coordinates, size ops.Value) (places, weights ops.Value) {
	f, length := choose(c, "mode", "linear", sampleFilters), as(size, dtype(coordinates))
	positions := coordinates.AddScalar(1).Mul(length).SubScalar(1).DivScalar(2)
	if c.flag("align_corners") {
		positions = coordinates.AddScalar(1).DivScalar(2).Mul(length.SubScalar(1))
	}
	if positions = positions.ExpandDims(-1); f.weigh == nil {
		return positions.Round().Cast(tensor.Int64), positions.Scalar(1).BroadcastLike(positions)
	}
	offsets := as(c.vector(span(0, 2*f.radius)...).SubScalar(float64(f.radius-1)), dtype(positions))
	whole := positions.StopGradient().Floor()
	if f.radius == 1 {
		// The filter's corners would give a whole position no gradient, where PyTorch takes the slope after it.
		share := positions.Sub(whole)
		return whole.Add(offsets).Cast(tensor.Int64), share.Scalar(1).Sub(share).Concat(-1, share)
	}
	return whole.Add(offsets).Cast(tensor.Int64), f.weigh(c, whole.Add(offsets).Sub(positions).Abs())
}

// gridSample gathers every tap of every point at once, with an axis of taps for each spatial axis.
func gridSample(c *call) ops.Value {
	const firstTapAxis = 3
	x, grid := c.image(), c.in(1)
	spatial, pixels := rank(x)-2, as(x, dtype(grid))
	if rank(grid) != rank(x) {
		refuse("its grid %v does not suit images of shape %v", shape(grid), shape(x))
	}
	reflect := mirrored
	if c.flag("align_corners") {
		reflect = padModes["reflect"]
	}
	inside := choose(c, "padding_mode", "zeros", map[string]func(position, size ops.Value) ops.Value{
		"zeros": padModes["edge"], "border": padModes["edge"], "reflection": reflect,
	})
	points := c.reshape(grid, c.size(grid, 0), c.vector(1), c.extent(grid, 1, 1+spatial), c.vector(spatial))
	numbers, weights, counted := c.graph.Scalar(tensor.Int64, 0), grid.Scalar(1), c.graph.Scalar(tensor.Bool, 1)
	for axis := range spatial {
		size := scalar(c.size(x, 2+axis))
		own := func(v ops.Value) ops.Value {
			return v.ExpandDims(append(span(firstTapAxis, firstTapAxis+axis), span(firstTapAxis+axis+1, firstTapAxis+spatial)...)...)
		}
		// A point lists the last axis first.
		places, shares := c.taps(points.Gather(size.Scalar(float64(spatial-1-axis)), 3), size)
		held := inside(places, size)
		numbers, weights, counted = numbers.Mul(size).Add(own(held)), weights.Mul(own(shares)), counted.Mul(own(test("eq", held, places)))
	}
	planes := c.sizes(x, 0, 2)
	all := c.broadcast(numbers, planes, c.sizesFrom(numbers, 2))
	met := c.reshape(pixels, planes, c.extent(x, 2, rank(x))).GatherElements(c.reshape(all, planes, c.extent(all, 2, rank(all))), 2).
		ReshapeLike(all)
	if c.text("padding_mode", "zeros") == "zeros" {
		met = counted.Where(met, met.Scalar(0))
	}
	y := met.Mul(weights).Sum(span(firstTapAxis, firstTapAxis+spatial)...)
	return as(c.reshape(y, planes, c.sizes(grid, 1, 1+spatial)), dtype(x))
}

func affineGrid(c *call) ops.Value {
	theta, sizes := c.in(0), c.list("size", 1)
	spatial := length(sizes) - 2
	column := func(i int) ops.Value {
		return theta.Gather(sizes.Scalar(float64(i)), 2).ExpandDims(span(1, 1+spatial)...)
	}
	grid := column(spatial)
	for axis := range spatial {
		count := c.folded(entry(sizes, 2+axis))
		reach := as(count, dtype(theta))
		centred := as(count.Iota(), dtype(theta)).MulScalar(2).Sub(reach.SubScalar(1))
		if c.flag("align_corners") {
			reach = reach.SubScalar(1).MaxScalar(1)
		}
		grid = grid.Add(alongAxis(centred.Div(reach), 1+axis, 2+spatial).Mul(column(spatial - 1 - axis)))
	}
	return grid
}
