package onnx

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() { define(map[string]func(*call) ops.Value{"Resize": resize, "Upsample": resize}) }

// stretch is how one axis is resized. All but count are float32, as in the runtimes that models are tested with.
type stretch struct {
	// count is the new size. length is that before rounding, and size the old one.
	count, length, size ops.Value
	// The scale is the fraction over/under, so that whole positions come out exactly.
	over, under ops.Value
	// start and end are the region of interest, as shares of the axis.
	start, end ops.Value
	// mayStay says that a scale just over 1 may leave the size as it is.
	mayStay bool
}

func (s stretch) shrink(x ops.Value) ops.Value { return x.Mul(s.under).Div(s.over) }

func (s stretch) halfPixel(i ops.Value) ops.Value { return s.shrink(i.AddScalar(0.5)).SubScalar(0.5) }

// ifSeveral gives many where the result has more than one element, and one otherwise.
func (s stretch) ifSeveral(many, one ops.Value) ops.Value {
	return s.count.GtScalar(1).Where(many, one)
}

// corners puts the first and the last position of the result on those of the input, whatever the scale.
func (s stretch) corners(i ops.Value) ops.Value {
	return i.Mul(s.size.SubScalar(1)).Div(s.count.Cast(tensor.Float32).SubScalar(1).MaxScalar(1))
}

// coordinateModes give the position in the input of each position i of the result.
var coordinateModes = map[string]func(s stretch, i ops.Value) ops.Value{
	"asymmetric":           stretch.shrink,
	"half_pixel":           stretch.halfPixel,
	"tf_half_pixel_for_nn": func(s stretch, i ops.Value) ops.Value { return s.shrink(i.AddScalar(0.5)) },
	"pytorch_half_pixel":   func(s stretch, i ops.Value) ops.Value { return s.ifSeveral(s.halfPixel(i), i) },
	"align_corners":        stretch.corners,
	"half_pixel_symmetric": func(s stretch, i ops.Value) ops.Value {
		lost := i.Scalar(1).Sub(s.count.Cast(tensor.Float32).Div(s.length))
		return s.halfPixel(i).Add(s.size.MulScalar(0.5).Mul(lost))
	},
	"tf_crop_and_resize": func(s stretch, i ops.Value) ops.Value {
		last := s.size.SubScalar(1)
		return s.ifSeveral(s.corners(i), i.Add(last.MulScalar(0.5))).Mul(s.end.Sub(s.start)).Add(s.start.Mul(last))
	},
}

var nearestModes = map[string]func(position ops.Value) ops.Value{
	"floor": ops.Value.Floor, "ceil": ops.Value.Ceil,
	"round_prefer_floor": func(position ops.Value) ops.Value { return position.SubScalar(0.5).Ceil() },
	"round_prefer_ceil":  func(position ops.Value) ops.Value { return position.AddScalar(0.5).Floor() },
}

// filter weighs the elements within radius of a position by their distance. The zero filter takes the nearest.
type filter struct {
	radius int
	weigh  func(c *call, distance ops.Value) ops.Value
}

var filters = map[string]filter{"nearest": {}, "linear": {1, triangle}, "bilinear": {1, triangle}, "cubic": {2, cubic}}

func triangle(_ *call, distance ops.Value) ops.Value { return distance.Scalar(1).Sub(distance).Relu() }

func cubic(c *call, distance ops.Value) ops.Value {
	a, d := c.float("cubic_coeff_a", -0.75), distance.MinScalar(2)
	near := d.MulScalar(a + 2).SubScalar(a + 3).Mul(d).Mul(d).AddScalar(1)
	far := d.SubScalar(5).Mul(d).AddScalar(8).Mul(d).SubScalar(4).MulScalar(a)
	return d.LtScalar(1).Where(near, far)
}

func resize(c *call) ops.Value {
	x, f := c.in(0), choose(c, "mode", "nearest", filters)
	mode := "asymmetric"
	if c.since(11) && c.node.Type == "Resize" {
		mode = "half_pixel"
	}
	locate, crops := choose(c, "coordinate_transformation_mode", mode, coordinateModes), c.crops()
	y := x
	if f.weigh != nil && !dtype(x).IsFloat() {
		y = x.Cast(tensor.Float32)
	}
	var outside, resized ops.Value
	stretches := c.stretches(x)
	if f.radius < 2 && !crops {
		resized = c.resizedAxes(x, stretches)
	}
	for axis, s := range stretches {
		if !s.count.Wired() {
			continue
		}
		same := s.count.Iota().Cast(tensor.Float32)
		positions := locate(s, same)
		if resized.Wired() {
			positions = resized.Where(positions, same)
		}
		if f.weigh == nil {
			y = y.Gather(s.inside(c.nearest(s, positions)), axis)
		} else {
			y = c.interpolate(y, axis, s, positions, f)
		}
		if crops {
			beyond := alongAxis(positions.LtScalar(0).Add(positions.Gt(s.size.SubScalar(1))), axis, rank(x))
			if outside.Wired() {
				beyond = beyond.Add(outside)
			}
			outside = beyond
		}
	}
	if outside.Wired() {
		y = outside.Where(y.Scalar(c.float("extrapolation_value", 0)), y)
	}
	return as(y, dtype(x))
}

// resizedAxes counts the axes whose size changes. Where none does, PyTorch and ONNX Runtime copy x, unless
// the filter is cubic. It gives the zero Value if the count makes no difference.
func (c *call) resizedAxes(x ops.Value, stretches []stretch) (count ops.Value) {
	if slices.ContainsFunc(stretches, func(s stretch) bool { return s.count.Wired() && !s.mayStay }) {
		return count
	}
	count = c.vector(0)
	for axis, s := range stretches {
		if s.count.Wired() {
			count = c.folded(count.Add(s.count.Neq(c.size(x, axis))))
		}
	}
	return count
}

func (c *call) crops() bool {
	return c.text("coordinate_transformation_mode", "") == "tf_crop_and_resize"
}

// inside returns whole positions as indices, held to the axis.
func (s stretch) inside(positions ops.Value) ops.Value {
	return positions.Min(s.size.SubScalar(1)).Relu().Cast(tensor.Int64)
}

func (c *call) nearest(s stretch, positions ops.Value) ops.Value {
	if c.since(11) && c.node.Type == "Resize" {
		return choose(c, "nearest_mode", "round_prefer_floor", nearestModes)(positions)
	}
	return s.over.Lt(s.under).Where(positions.Ceil(), positions.Floor())
}

// interpolate gathers the elements around each position into a new axis, and adds them up by weight.
func (c *call) interpolate(x ops.Value, axis int, s stretch, positions ops.Value, f filter) ops.Value {
	one, radius := positions.Scalar(1), c.vector(f.radius)
	positions = positions.ExpandDims(1)
	widening := s.shrink(one).Max(one)
	if c.flag("antialias") {
		radius = widening.MulScalar(float64(f.radius)).Ceil().Cast(tensor.Int64)
	}
	taps := positions.Floor().Add(c.folded(c.folded(radius.Add(radius)).Iota().Sub(radius).AddScalar(1)).Cast(tensor.Float32))
	distances := taps.Sub(positions).Abs()
	if c.flag("antialias") {
		distances = distances.Div(widening)
	}
	weights := f.weigh(c, distances)
	if c.flag("exclude_outside") {
		weights = weights.Mul(taps.GteScalar(0)).Mul(taps.Lt(s.size))
	}
	if c.flag("antialias") || c.flag("exclude_outside") {
		weights = weights.Div(reduced("sum", weights, []int{1}, true))
	}
	weights = as(weights, dtype(x)).ExpandDims(span(2, rank(x)-axis+1)...)
	return x.Gather(s.inside(taps), axis).Mul(weights).Sum(axis + 1)
}

// stretches has an entry for each axis of x, which is empty for one that is sure to stay as it is.
func (c *call) stretches(x ops.Value) []stretch {
	axes := span(0, rank(x))
	if c.given("axes") {
		axes = slices.Clone(c.ints("axes"))
	}
	scales, sizes := c.optional(2), c.optional(3)
	switch {
	case c.given("scales"):
		scales = c.graph.Constant(tensor.Vector(c.attribute("scales").Floats...))
	case !c.since(11) || c.node.Type == "Upsample":
		scales = c.in(1)
	}
	bySize := sizes.Wired() && shape(sizes).Size() != 0
	common := c.commonScale(x, axes, sizes)
	list := make([]stretch, rank(x))
	for i, axis := range axes {
		axis = axisIn(axis, rank(x))
		size := c.size(x, axis)
		s := stretch{size: size.Cast(tensor.Float32)}
		unchanged := false
		switch s.under = s.size.Scalar(1); {
		case common.Wired():
			s.over, s.length = common, common.Mul(s.size)
			s.count = s.length.AddScalar(0.5).Floor().Cast(tensor.Int64)
		case bySize:
			s.count, unchanged = c.folded(entry(sizes, i)), c.keepsSize(x, sizes, i, axis)
			s.length = s.count.Cast(tensor.Float32)
			s.over, s.under = s.length, s.size
		case fixed(scales) != nil:
			scale := fixed(scales).Float(i)
			s.over, s.count, unchanged = s.size.Scalar(scale), c.scaled(size, scale), scale == 1
			s.length, s.mayStay = s.size.Mul(s.over), scale > 1 && scale < 2
		default:
			s.over, s.mayStay = entry(scales, i), true
			s.length = s.size.Mul(s.over)
			s.count = s.length.Cast(tensor.Int64)
		}
		if c.crops() {
			region := as(c.in(1), tensor.Float32)
			s.start, s.end = entry(region, i), entry(region, len(axes)+i)
		}
		if !unchanged || c.crops() {
			list[axis] = s
		}
	}
	return list
}

// scaled multiplies a size in integers, which checking follows, and rounds as float32 would.
func (c *call) scaled(size ops.Value, scale float64) ops.Value {
	const unit, rounding = 1 << 32, 1 + 1.0/(1<<24)
	if scale == math.Trunc(scale) {
		return c.folded(size.MulScalar(scale))
	}
	return c.folded(size.MulScalar(math.Floor(scale * rounding * unit)).DivScalar(unit))
}

// commonScale returns the one scale of all axes where the aspect ratio is kept, and otherwise the zero Value.
func (c *call) commonScale(x ops.Value, axes []int, sizes ops.Value) ops.Value {
	op := choose(c, "keep_aspect_ratio_policy", "stretch",
		map[string]string{"stretch": "", "not_larger": "minElement", "not_smaller": "maxElement"})
	if op == "" || !sizes.Wired() {
		return ops.Value{}
	}
	return sizes.Cast(tensor.Float32).Div(x.ShapeOf().Gather(c.vector(axes...), 0).Cast(tensor.Float32)).Op(op, nil)
}

// keepsSize reports whether entry i of sizes is sure to be the size that x has along axis.
func (c *call) keepsSize(x, sizes ops.Value, i, axis int) bool {
	if listed := known(sizes); listed != nil {
		return listed[i] == shape(x)[axis]
	}
	// Exporters join the start of x's own shape to the new spatial sizes.
	if sizes.Node().Op() != "concat" {
		return false
	}
	first := sizes.Node().Inputs()[0].Node()
	if first.Op() != "slice" || i != axis || i >= shape(first.Output(0)).Size() {
		return false
	}
	whole, bounds := first.Inputs()[0].Node(), first.Call()
	return whole.Op() == "shapeOf" && whole.Inputs()[0] == x && firstOr(bounds.Ints("start"), 0) == 0 &&
		firstOr(bounds.Ints("step"), 1) == 1
}
