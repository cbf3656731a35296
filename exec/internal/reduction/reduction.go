// Package reduction says which elements an op takes together, so that every back end groups them alike.
package reduction

import (
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Axes returns a shape to see the first input under, and the axes of it along which the members of a group differ.
func Axes(c *ops.Call) (shape tensor.Shape, axes []int) {
	shape = c.Inputs[0].Shape
	switch {
	case c.Def.Name == "sumLike":
		like := geom.Pad(c.Outputs[0].Shape, len(shape))
		axes = slices.DeleteFunc(geom.Count(len(shape)), func(i int) bool { return like[i] != 1 })
	case c.Def.Name == "repeatGradient":
		// Each axis is two: the tile, and the place in it.
		shape = geom.Dense(c.Outputs[0].Shape).Tiled(c).Shape
		axes = slices.DeleteFunc(geom.Count(len(shape)), func(i int) bool { return i%2 == 1 })
	case c.Has("axis"):
		axes, _ = geom.Axes([]int{c.Int("axis")}, len(shape))
	default:
		axes, _ = geom.Axes(c.Ints("axes"), len(shape))
	}
	return shape, axes
}
