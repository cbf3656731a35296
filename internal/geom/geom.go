// Package geom resolves attributes against shapes: axes, slices, broadcasts
// and sliding windows. Judges, gradient rules and kernels all ask here, so they
// cannot disagree. Any size may be tensor.Unknown, except in a View.
package geom

import (
	"fmt"
	"math"
	"slices"

	"github.com/gradwire/gradwire/tensor"
)

// Attrs is the part of an op's call that geometry depends on. A missing
// attribute reads as its type's zero.
type Attrs interface {
	Bool(name string) bool
	Ints(name string) []int
}

// Axis returns axis counted from the front. A scalar has the axes 0 and -1, as in PyTorch.
func Axis(axis, rank int) (int, error) {
	room := max(rank, 1)
	if axis < -room || axis >= room {
		return 0, fmt.Errorf("axis %d is out of range: there are %d axes", axis, rank)
	}
	return (axis + room) % room, nil
}

// Axes returns list counted from the front and sorted. An empty list means all axes.
func Axes(list []int, rank int) ([]int, error) {
	if len(list) == 0 {
		return Count(rank), nil
	}
	axes, err := Distinct(list, rank)
	if err != nil || rank == 0 {
		return nil, err
	}
	slices.Sort(axes)
	return axes, nil
}

// Distinct returns list counted from the front, in its own order, and refuses repeats.
func Distinct(list []int, rank int) ([]int, error) {
	var axes []int
	for _, given := range list {
		axis, err := Axis(given, rank)
		if err != nil {
			return nil, err
		}
		if slices.Contains(axes, axis) {
			return nil, fmt.Errorf("axis %d is listed twice", axis)
		}
		axes = append(axes, axis)
	}
	return axes, nil
}

// Count returns 0, 1, ..., n-1.
func Count(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

// Order returns the permutation that a transpose's "order" means.
func Order(attrs Attrs, rank int) ([]int, error) {
	order := attrs.Ints("order")
	if len(order) == 0 {
		order = Count(rank)
		slices.Reverse(order)
		return order, nil
	}
	if len(order) != rank {
		return nil, fmt.Errorf("order lists %d axes, but there are %d", len(order), rank)
	}
	return Distinct(order, rank)
}

// Reduced returns shape without axes, or with them as 1s if keep is set.
func Reduced(shape tensor.Shape, axes []int, keep bool) tensor.Shape {
	out := make(tensor.Shape, 0, len(shape))
	for axis, size := range shape {
		switch {
		case !slices.Contains(axes, axis):
			out = append(out, size)
		case keep:
			out = append(out, 1)
		}
	}
	return out
}

// Around returns how many elements lie outside, along and inside one axis.
func Around(shape tensor.Shape, axis int) (outer, size, inner int) {
	if len(shape) == 0 {
		return 1, 1, 1
	}
	return shape[:axis].Size(), shape[axis], shape[axis+1:].Size()
}

// Agree reports whether two sizes can be equal.
func Agree(a, b int) bool { return a == b || a == tensor.Unknown || b == tensor.Unknown }

// Pad returns list with leading 1s, so that it has at least rank entries.
func Pad(list []int, rank int) []int {
	return append(slices.Repeat([]int{1}, max(rank-len(list), 0)), list...)
}

// Broadcast returns the shape that NumPy gives to a pointwise result of a and b.
func Broadcast(a, b tensor.Shape) (tensor.Shape, error) {
	rank := max(len(a), len(b))
	out, other := Pad(a, rank), Pad(b, rank)
	for axis := rank - 1; axis >= 0; axis-- {
		switch m, n := out[axis], other[axis]; {
		case m == n || n == 1:
		case m == 1 || m == tensor.Unknown:
			out[axis] = n
		case n != tensor.Unknown:
			where := "the last axis"
			if axis < rank-1 {
				where = fmt.Sprintf("axis %d", axis-rank)
			}
			return nil, fmt.Errorf("shapes %v and %v differ on %s (%d and %d)", a, b, where, m, n)
		}
	}
	return out, nil
}

// Times multiplies sizes. A product that overflows comes out too big for any shape.
func Times(a, b int) int {
	switch {
	case a == 0 || b == 0:
		return 0
	case a == tensor.Unknown || b == tensor.Unknown:
		return tensor.Unknown
	case a > math.MaxInt/b:
		return math.MaxInt
	}
	return a * b
}
