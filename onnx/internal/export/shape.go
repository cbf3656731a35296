package export

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register(map[string]func(*call) *value{
		"identity": unchanged, "conceal": unchanged, "stopGradient": unchanged, "checkParts": unchanged, "checkRank": checkRank,
		"squeezeAll": direct("Squeeze"),
		"shapeOf":    direct("Shape"),
		"reshape":    func(c *call) *value { return c.reshape(c.in[0], c.shapeAttr()) },
		"broadcast":  func(c *call) *value { return c.op("Expand", c.in[0], c.shapeAttr()) },
		"expandDims": func(c *call) *value { return c.unsqueeze(c.in[0], c.Ints("axes")...) },
		"slice":      func(c *call) *value { return c.slice(c.in[0], c.in[0]) },
		"transpose": func(c *call) *value {
			order, _ := geom.Order(c.Call, c.in[0].Rank()) // the node has been checked
			return c.transpose(c.in[0], order...)
		},
		"iota": func(c *call) *value {
			shape := c.shapeAttr()
			total := ints(1)
			for axis := range c.Outputs[0].Rank() {
				total = c.op("Mul", total, c.entryOf(shape, axis))
			}
			return c.reshape(c.upTo(c.lone(total)), shape)
		},
		"concat": withAxis("Concat"), "gather": withAxis("Gather"), "gatherElements": withAxis("GatherElements"),
		"scatterElements": func(c *call) *value {
			// ONNX Runtime combines no bools.
			scattered := c.op("ScatterElements", c.numeric(c.in[0]), c.in[1], c.numeric(c.in[2]))
			return c.cast(scattered.with(intAttr("axis", c.axis(c.in[0])), textAttr("reduction", c.Text("reduction"))), c.in[0].DType)
		},
		"pad": pad, "repeat": repeat,
	})
}

func withAxis(operator string) func(*call) *value {
	return func(c *call) *value { return c.op(operator, c.in...).with(c.writtenAxis()) }
}

// slice takes the part that the call's bounds say from v, which is shaped as like.
func (c *call) slice(v, like *value) *value {
	listed := max(len(c.Ints("start")), len(c.Ints("stop")), len(c.Ints("step")))
	if listed == 0 {
		return v
	}
	axes, _ := geom.Distinct(c.Ints("axes"), like.Rank()) // the node has been checked
	if len(axes) == 0 {
		axes = geom.Count(listed)
	}
	step := c.bounds("step", ints(slices.Repeat([]int{1}, listed)...))
	backwards := c.op("Less", step, ints(0))
	start := c.bounds("start", c.op("Where", backwards, ints(-1), ints(0)))
	stop := c.bounds("stop", c.op("Where", backwards, ints(math.MinInt), ints(math.MaxInt)))
	if step.literal == nil || slices.Min(step.Known) < 0 {
		// Going backwards, Slice takes the first element if it starts before it, where Python takes
		// none; and ONNX Runtime reads the greatest stop as the least.
		sizes := c.join(each(axes, func(axis int) *value { return c.size(like, axis) })...)
		beforeFirst := c.op("Less", start, c.op("Sub", ints(0), sizes))
		stop = c.op("Where", backwards, c.op("Where", beforeFirst, ints(0), c.op("Where", c.op("Less", stop, sizes), stop, sizes)), stop)
	}
	return c.op("Slice", v, start, stop, ints(axes...), step)
}

// bounds returns a slice's attribute with what is left open taken from defaults.
func (c *call) bounds(name string, defaults *value) *value {
	given := c.Ints(name)
	if len(given) == 0 {
		return defaults
	}
	if v := c.wired(name); v != nil {
		return v
	}
	if !slices.Contains(given, ops.Open) {
		return ints(given...)
	}
	open := tensor.Vector(each(given, func(bound int) bool { return bound == ops.Open })...)
	return c.op("Where", literal(open), defaults, ints(given...))
}

// pad adds first and cuts afterwards, since one end may cut into what the other adds.
func pad(c *call) *value {
	x := c.in[0]
	if x.Rank() == 0 {
		return x
	}
	amounts := func(name string) (added, cut *value) {
		list := ints(make([]int, x.Rank())...)
		if len(c.Ints(name)) > 0 {
			list = c.list(name)
		}
		added = c.op("Max", list, ints(0))
		return added, c.op("Sub", added, list)
	}
	before, cutBefore := amounts("before")
	after, cutAfter := amounts("after")
	padded := c.op("Pad", x, c.join(before, after))
	if cutBefore.literal != nil && cutAfter.literal != nil && slices.Max(slices.Concat(cutBefore.Known, cutAfter.Known)) == 0 {
		return padded
	}
	stop := c.op("Sub", c.op("Add", c.shape(x), c.op("Add", before, after)), cutAfter)
	return c.op("Slice", padded, cutBefore, stop)
}

// repetitions returns the attribute with an entry for each of rank axes.
func (c *call) repetitions(rank int) *value {
	return c.join(ints(slices.Repeat([]int{1}, rank-len(c.Ints("repetitions")))...), c.list("repetitions"))
}

func repeat(c *call) *value {
	x, rank := c.in[0], c.Outputs[0].Rank()
	if rank == 0 {
		return x
	}
	return c.op("Tile", c.unsqueeze(x, geom.Count(rank-x.Rank())...), c.repetitions(rank))
}
