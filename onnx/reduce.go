package onnx

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// reducer applies a reducing op over the axes that the operator asks for.
type reducer func(op string, x ops.Value) ops.Value

var reductions = map[string]func(over reducer, x ops.Value) ops.Value{
	"ReduceSum":       func(over reducer, x ops.Value) ops.Value { return over("sum", x) },
	"ReduceProd":      func(over reducer, x ops.Value) ops.Value { return over("prod", x) },
	"ReduceMax":       func(over reducer, x ops.Value) ops.Value { return over("maxElement", x) },
	"ReduceMin":       func(over reducer, x ops.Value) ops.Value { return over("minElement", x) },
	"ReduceL1":        func(over reducer, x ops.Value) ops.Value { return over("sum", x.Abs()) },
	"ReduceSumSquare": func(over reducer, x ops.Value) ops.Value { return over("sum", x.Mul(x)) },
	"ReduceMean":      inFloats(func(over reducer, x ops.Value) ops.Value { return over("mean", x) }),
	"ReduceL2":        inFloats(func(over reducer, x ops.Value) ops.Value { return over("sum", x.Mul(x)).Sqrt() }),
	"ReduceLogSum":    inFloats(func(over reducer, x ops.Value) ops.Value { return over("sum", x).Log() }),
	"ReduceLogSumExp": inFloats(func(over reducer, x ops.Value) ops.Value { return over("logSumExp", x) }),
}

func inFloats(reduce func(reducer, ops.Value) ops.Value) func(reducer, ops.Value) ops.Value {
	return func(over reducer, x ops.Value) ops.Value {
		if dtype(x).IsFloat() {
			return reduce(over, x)
		}
		return reduce(over, x.Cast(tensor.Float64)).Cast(dtype(x))
	}
}

func init() {
	for operator, reduce := range reductions {
		converters[operator] = func(c *call) values { return values{reduce(c.reduce, c.in(0))} }
	}
	define(map[string]func(*call) ops.Value{
		"ArgMax":            func(c *call) ops.Value { return argExtreme(c, "argmax") },
		"ArgMin":            func(c *call) ops.Value { return argExtreme(c, "argmin") },
		"GlobalAveragePool": func(c *call) ops.Value { return globalPool(c, "mean") },
		"GlobalMaxPool":     func(c *call) ops.Value { return globalPool(c, "maxElement") },
		"GlobalLpPool": func(c *call) ops.Value {
			return norm(c.image(), c.int("p", 2), func(terms ops.Value) ops.Value {
				return reduced("sum", terms, span(2, rank(terms)), true)
			})
		},
		"CumSum": cumSum,
	})
	converters["TopK"] = topK
}

func reduced(op string, x ops.Value, axes []int, keep bool) ops.Value {
	return x.Op(op, ops.Attrs{"axes": ops.Ints(axes), "keepDims": ops.Bool(keep)})
}

func (c *call) reduce(op string, x ops.Value) ops.Value {
	axes, keep := c.list("axes", 1), c.int("keepdims", 1) != 0
	switch all := !axes.Wired() || length(axes) == 0; {
	case all && c.flag("noop_with_empty_axes"):
		return x
	case all:
		return reduced(op, x, nil, keep)
	case known(axes) != nil:
		return reduced(op, x, known(axes), keep)
	}
	// Each axis becomes a pair, of which the second is always reduced and has its size only if it is listed.
	listed, sizes := c.marks(axes, rank(x)), x.ShapeOf()
	one := sizes.Scalar(1)
	pairs := listed.Where(one, sizes).ExpandDims(1).Concat(1, listed.Where(sizes, one).ExpandDims(1)).Reshape(-1)
	var seconds []int
	for axis := range rank(x) {
		seconds = append(seconds, 2*axis+1)
	}
	y := reduced(op, c.withIdentity(op, c.reshape(x, pairs), seconds), seconds, false)
	if keep {
		return y
	}
	return c.squeeze(y, axes)
}

// withIdentity gives an empty axis the element that ONNX makes the extreme of nothing.
func (c *call) withIdentity(op string, x ops.Value, axes []int) ops.Value {
	sign, extreme := map[string]int{"maxElement": -1, "minElement": 1}[op]
	if !extreme || !slices.Contains(shape(c.in(0)), 0) {
		return x
	}
	empty := x.ShapeOf().EqScalar(0).Mul(c.marks(c.vector(axes...), rank(x)))
	return c.padWith(x, c.filled(rank(x), 0), empty, c.extreme(x, sign))
}

// extreme returns the lowest or highest value of x's type, by the sign.
func (c *call) extreme(x ops.Value, sign int) ops.Value {
	limit := tensor.Zeros(dtype(x))
	if sign > 0 || dtype(x) != tensor.Bool {
		limit.SetBits(0, dtype(x).FromFloat(math.Inf(sign)))
	}
	return c.graph.Constant(limit)
}

func globalPool(c *call, op string) ops.Value {
	return reduced(op, c.image(), span(2, rank(c.image())), true)
}

func argExtreme(c *call, op string) ops.Value {
	x := c.in(0)
	axis := c.axis(x, 0)
	first := func(x ops.Value) ops.Value {
		return x.Op(op, ops.Attrs{"axis": ops.Int(axis), "keepDims": ops.Bool(c.int("keepdims", 1) != 0)}).Cast(tensor.Int64)
	}
	if !c.flag("select_last_index") {
		return first(x)
	}
	return scalar(c.size(x, axis)).SubScalar(1).Sub(first(flipped(x, axis)))
}

func cumSum(c *call) ops.Value {
	x, axis := c.in(0), c.list("axis", 1)
	along := func(axis int) ops.Value {
		return x.Op("cumsum", ops.Attrs{
			"axis": ops.Int(axis), "reverse": ops.Bool(c.flag("reverse")), "exclusive": ops.Bool(c.flag("exclusive")),
		})
	}
	if length(axis) == 1 && known(axis) != nil {
		return along(known(axis)[0])
	}
	var branches []func() values
	for axis := range rank(x) {
		branches = append(branches, func() values { return values{along(axis)} })
	}
	return c.graph.Case(c.vector(span(0, rank(x))...).Gather(axis, 0), nil, branches...)[0]
}

func topK(c *call) values {
	axis, k := c.axis(c.in(0), -1), c.list("k", 1)
	x := c.withRoomFor(c.in(0), axis, k, false)
	indices := c.between(x.Argsort(axis, c.int("largest", 1) != 0), axis, c.vector(0), k)
	return values{x.GatherElements(indices, axis), indices}
}
