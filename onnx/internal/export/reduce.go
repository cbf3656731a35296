package export

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register(map[string]func(*call) *value{
		"sum":        func(c *call) *value { return c.sum(c.in[0], c.in[0], c.axes(), c.Bool("keepDims")) },
		"prod":       func(c *call) *value { return c.reduce("ReduceProd", c.in[0], c.axes(), c.Bool("keepDims")) },
		"mean":       func(c *call) *value { return c.mean(c.in[0], c.in[0], c.axes(), c.Bool("keepDims")) },
		"maxElement": extreme("ReduceMax"), "minElement": extreme("ReduceMin"),
		"argmax": position("ArgMax"), "argmin": position("ArgMin"),
		"logSumExp": logSumExp, "cumsum": cumsum, "argsort": argsort,
	})
}

func (x *exporter) reduce(operator string, v *value, axes []int, keep bool) *value {
	if len(axes) == 0 {
		return v
	}
	if x.opset < 18 && operator != "ReduceSum" {
		return x.op(operator, v).with(intsAttr("axes", axes), flagAttr("keepdims", keep))
	}
	return x.op(operator, v, ints(axes...)).with(flagAttr("keepdims", keep))
}

// mayBeMany reports whether so many elements may lie along v's axes that a float32 total would drift.
func mayBeMany(v *value, axes []int) bool {
	const most = 4096
	count := tensor.Shape(each(axes, func(axis int) int { return v.Shape[axis] })).Size()
	return count == tensor.Unknown || count > most
}

// sum adds up v, which is shaped as like: in float64, as the kernels here do, where that matters.
func (x *exporter) sum(v, like *value, axes []int, keep bool) *value {
	if v.DType != tensor.Float32 || x.imported() || !mayBeMany(like, axes) {
		return x.reduce("ReduceSum", v, axes, keep)
	}
	return x.cast(x.reduce("ReduceSum", x.cast(v, tensor.Float64), axes, keep), v.DType)
}

// mean averages v, which is shaped as like. The mean of nothing is NaN, which ReduceMean leaves undefined.
func (x *exporter) mean(v, like *value, axes []int, keep bool) *value {
	empty := slices.ContainsFunc(axes, func(axis int) bool { return like.Shape[axis] == 0 })
	if !empty && (x.imported() || v.DType == tensor.Float16 || !mayBeMany(like, axes)) {
		return x.reduce("ReduceMean", v, axes, keep)
	}
	return x.op("Div", x.sum(v, like, axes, keep), x.cast(x.lone(x.count(like, axes)), v.DType))
}

// nanFlags gives an int32 that is 1 for each NaN in v.
func (x *exporter) nanFlags(v *value) *value { return x.cast(x.op("IsNaN", v), tensor.Int32) }

func (x *exporter) anyFlag(flags *value, axes []int, keep bool) *value {
	return x.cast(x.reduce("ReduceMax", flags, axes, keep), tensor.Bool)
}

// extreme lets NaN win, which the operators do not promise.
func extreme(operator string) func(*call) *value {
	return func(c *call) *value {
		x, axes, keep := c.in[0], c.axes(), c.Bool("keepDims")
		keys := c.numeric(x)
		if x.DType == tensor.Uint32 {
			keys = c.cast(x, tensor.Float64)
		}
		found := c.cast(c.reduce(operator, keys, axes, keep), x.DType)
		if !x.DType.IsFloat() || c.imported() {
			return found
		}
		return c.op("Where", c.anyFlag(c.nanFlags(x), axes, keep), x.scalar(math.NaN()), found)
	}
}

func position(operator string) func(*call) *value {
	return func(c *call) *value {
		x, axis, keep := c.numeric(c.in[0]), c.axis(c.in[0]), c.Bool("keepDims")
		rank := x.Rank()
		flat := !c.Has("axis") || rank == 0
		if flat {
			x = c.reshape(x, ints(-1))
		}
		find := func(operator string, v *value) *value {
			return c.op(operator, v).with(intAttr("axis", axis), flagAttr("keepdims", keep && !flat))
		}
		found := find(operator, x)
		if x.DType.IsFloat() && !c.imported() {
			flags := c.nanFlags(x)
			found = c.op("Where", c.anyFlag(flags, []int{axis}, keep && !flat), find("ArgMax", flags), found)
		}
		if flat && keep {
			found = c.unsqueeze(found, geom.Count(rank)...)
		}
		return c.cast(found, tensor.Int32)
	}
}

// logSumExp shifts by the greatest element only where that is finite. ReduceLogSumExp promises nothing of infinities.
func logSumExp(c *call) *value {
	x, axes := c.in[0], c.axes()
	if len(axes) == 0 {
		return x
	}
	top := c.reduce("ReduceMax", x, axes, true)
	shift := c.op("Where", c.op("IsInf", top), x.scalar(0), top)
	total := c.reduce("ReduceSum", c.op("Exp", c.op("Sub", x, shift)), axes, true)
	result := c.op("Add", c.op("Log", total), shift)
	if c.Bool("keepDims") {
		return result
	}
	return c.op("Squeeze", result, ints(axes...))
}

func cumsum(c *call) *value {
	return c.alongAxis(func(x *value, axis int) *value {
		return c.op("CumSum", x, scalar(tensor.Int64, float64(axis))).
			with(flagAttr("reverse", c.Bool("reverse")), flagAttr("exclusive", c.Bool("exclusive")))
	})
}

// argsort sorts floats twice, since TopK keeps ties in order but has no place for NaN:
// by their values, and then by whether they are NaN.
func argsort(c *call) *value {
	return c.alongAxis(func(x *value, axis int) *value {
		length := c.size(x, axis)
		sort := func(keys *value) *value {
			return c.emit("TopK", []*value{keys, length}, keys.Type, length.Type)[1].
				with(intAttr("axis", axis), flagAttr("largest", c.Bool("descending")))
		}
		if !x.DType.IsFloat() {
			return sort(c.sortable(x))
		}
		pick := func(v, order *value) *value { return c.op("GatherElements", v, order).with(intAttr("axis", axis)) }
		isNaN := c.op("IsNaN", x)
		order := sort(c.op("Where", isNaN, x.scalar(0), x))
		return pick(order, sort(pick(c.numeric(isNaN), order)))
	})
}
