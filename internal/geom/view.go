package geom

import (
	"slices"

	"github.com/gradwire/gradwire/tensor"
)

// View says where in a buffer each element of a tensor lies. It counts in elements, and its sizes are all known.
type View struct {
	Shape   tensor.Shape
	Strides []int
	Start   int
}

// Dense is a tensor that fills its buffer row by row.
func Dense(shape tensor.Shape) View { return View{Shape: shape, Strides: shape.Strides()} }

// Stretched returns the view broadcast to shape.
func (v View) Stretched(shape tensor.Shape) View {
	out := View{shape, make([]int, len(shape)), v.Start}
	for back := 1; back <= min(len(shape), len(v.Shape)); back++ {
		if v.Shape[len(v.Shape)-back] != 1 {
			out.Strides[len(shape)-back] = v.Strides[len(v.Shape)-back]
		}
	}
	return out
}

// Permuted takes the listed axes in that order.
func (v View) Permuted(order ...int) View {
	return View{Permuted(v.Shape, order), Permuted(v.Strides, order), v.Start}
}

// Permuted returns the entries of list at the positions in order.
func Permuted(list, order []int) []int {
	result := make([]int, len(order))
	for i, from := range order {
		result[i] = list[from]
	}
	return result
}

// Sliced returns what a slice with checked attributes takes.
func (v View) Sliced(attrs Attrs) View {
	ranges, _ := Slice(attrs, v.Shape)
	out := View{Start: v.Start}
	for axis, part := range ranges {
		out.Start += part.Start * v.Strides[axis]
		out.Shape, out.Strides = append(out.Shape, part.Count), append(out.Strides, part.Step*v.Strides[axis])
	}
	return out
}

// Tiled returns the view repeated by "repetitions", with each axis split in two: which tile, and where in it.
func (v View) Tiled(attrs Attrs) View {
	counts := Pad(attrs.Ints("repetitions"), len(v.Shape))
	tile, out := v.Stretched(Pad(v.Shape, len(counts))), View{Start: v.Start}
	for axis, size := range tile.Shape {
		out.Shape, out.Strides = append(out.Shape, counts[axis], size), append(out.Strides, 0, tile.Strides[axis])
	}
	return out
}

// Overlap returns where the elements that a pad keeps lie in its result and in its input, given their shapes.
func Overlap(attrs Attrs, result, input tensor.Shape) (to, from View) {
	to, from = Dense(result), Dense(input)
	shared := slices.Clone(input)
	for axis := range shared {
		before := 0
		if amounts := attrs.Ints("before"); len(amounts) > 0 {
			before = min(max(amounts[axis], -input[axis]), result[axis])
		}
		added, cut := max(before, 0), max(-before, 0)
		to.Start, from.Start = to.Start+added*to.Strides[axis], from.Start+cut*from.Strides[axis]
		shared[axis] = min(input[axis]-cut, result[axis]-added)
	}
	to.Shape, from.Shape = shared, shared
	return to, from
}
