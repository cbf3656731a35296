package onnx

import (
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	define(map[string]func(*call) ops.Value{
		"Gather":         func(c *call) ops.Value { return c.in(0).Gather(c.in(1), c.int("axis", 0)) },
		"GatherElements": func(c *call) ops.Value { return c.in(0).GatherElements(c.in(1), c.int("axis", 0)) },
		"GatherND": func(c *call) ops.Value {
			rows, numbers, _ := c.rows(c.int("batch_dims", 0))
			return rows.Gather(numbers, 0)
		},
		"Scatter": scatterElements, "ScatterElements": scatterElements, "ScatterND": scatterND,
		"OneHot": oneHot, "Trilu": trilu, "EyeLike": eyeLike, "NonZero": nonZero,
		"Compress": compress, "ReverseSequence": reverseSequence,
	})
}

func scatterElements(c *call) ops.Value {
	return c.in(0).ScatterElements(c.in(1), c.in(2), c.int("axis", 0), c.text("reduction", "none"))
}

// rows merges the axes of input 0 that the tuples in input 1 index, and turns each tuple into a row's number.
func (c *call) rows(batchAxes int) (rows, numbers ops.Value, merged int) {
	x, tuples := c.in(0), as(c.in(1), tensor.Int64)
	last := axisIn(-1, rank(tuples))
	if merged = batchAxes + c.fixedSize(tuples, last); batchAxes < 0 || batchAxes > last || merged > rank(x) {
		refuse("its indices %v do not suit data of shape %v", shape(tuples), shape(x))
	}
	numbers = c.sizes(x, 0, batchAxes).Iota().ExpandDims(span(batchAxes, last)...)
	for i, axis := range span(batchAxes, merged) {
		size := c.size(x, axis)
		// Looking a position up resolves a negative one and refuses one out of range.
		position := size.Iota().Gather(tuples.Gather(tuples.Scalar(float64(i)), last), 0)
		numbers = numbers.Mul(scalar(size)).Add(position)
	}
	return c.reshape(x, c.extent(x, 0, merged), c.sizesFrom(x, merged)), numbers, merged
}

func scatterND(c *call) ops.Value {
	x := c.in(0)
	rows, numbers, merged := c.rows(0)
	count := c.extent(numbers, 0, rank(numbers))
	updates := c.reshape(c.in(2), count, c.sizesFrom(x, merged))
	numbers = alongAxis(c.reshape(numbers, count), 0, rank(updates)).BroadcastLike(updates)
	return rows.ScatterElements(numbers, updates, 0, c.text("reduction", "none")).ReshapeLike(x)
}

func oneHot(c *call) ops.Value {
	indices, depth, choices := as(c.in(0), tensor.Int64), scalar(as(c.in(1), tensor.Int64)), c.in(2)
	total := rank(indices) + 1
	axis := axisIn(c.int("axis", -1), total)
	if c.since(11) {
		indices = indices.Add(indices.LtScalar(0).Mul(depth))
	}
	return test("eq", indices.ExpandDims(axis), alongAxis(depth.Iota(), axis, total)).Where(entry(choices, 1), entry(choices, 0))
}

// diagonals numbers the diagonal of each element of x's matrices, from 0 for the main one.
func (c *call) diagonals(x ops.Value) ops.Value {
	return c.along(x, rank(x)-1).Sub(c.along(x, axisIn(-2, rank(x))))
}

func trilu(c *call) ops.Value {
	x, op := c.in(0), "gte"
	if c.int("upper", 1) == 0 {
		op = "lte"
	}
	diagonals := c.diagonals(x)
	return test(op, diagonals, c.number("k", 1, 0, diagonals)).Where(x, c.zero(x))
}

func eyeLike(c *call) ops.Value {
	x := c.in(0)
	diagonals, to := c.diagonals(x), c.dtypeOf(proto.Element(c.int("dtype", int(proto.ElementOf(dtype(x))))))
	return diagonals.Op("eq", ops.Attrs{"dtype": ops.DType(to)}, diagonals.Scalar(float64(c.int("k", 0))))
}

func nonZero(c *call) ops.Value {
	x := c.in(0)
	if rank(x) == 0 {
		x = x.ExpandDims(0)
	}
	places := c.marked(x)
	var strides values
	for axis := range rank(x) {
		strides = append(strides, c.extent(x, axis+1, rank(x)))
	}
	return places.Div(c.join(strides...).ExpandDims(1)).Mod(c.sizesFrom(x, 0).ExpandDims(1))
}

// marked returns the positions of x's elements that are not zero, among all of them.
func (c *call) marked(x ops.Value) ops.Value {
	marks := c.reshape(as(x, tensor.Bool), c.extent(x, 0, rank(x)))
	return c.between(marks.Argsort(0, true), 0, c.vector(0), marks.Cast(tensor.Int64).Sum())
}

func compress(c *call) ops.Value {
	x := c.in(0)
	if !c.given("axis") {
		x = c.reshape(x, c.extent(x, 0, rank(x)))
	}
	return x.Gather(c.marked(c.in(1)), c.axis(x, 0))
}

func reverseSequence(c *call) ops.Value {
	x := c.in(0)
	timeAxis := axisIn(c.int("time_axis", 0), rank(x))
	time, lengths := c.along(x, timeAxis), alongAxis(c.in(1), axisIn(c.int("batch_axis", 1), rank(x)), rank(x))
	return x.GatherElements(test("lt", time, lengths).Where(lengths.SubScalar(1).Sub(time), time).BroadcastLike(x), timeAxis)
}
