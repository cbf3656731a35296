package geom

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/tensor"
)

// longestReach bounds a window's attributes, so that their products cannot overflow.
const longestReach = 1 << 30

// Window is a box that slides over the spatial axes of an image. Each list has
// an entry for each such axis.
type Window struct {
	Size, Stride, Dilation, Before, After []int
}

// NewWindow resolves "stride", "dilation" and "padding" for a window of the
// given size. One number serves all axes, and padding may list all the
// amounts before and then all those after. An unset stride is defaultStride, or 1.
func NewWindow(attrs Attrs, size, defaultStride []int) (w Window, err error) {
	rank := len(size)
	w.Size = size
	if slices.Contains(size, 0) {
		return w, fmt.Errorf("the window %v is empty", tensor.Shape(size))
	}
	stride := attrs.Ints("stride")
	if len(stride) == 0 {
		stride = defaultStride
	}
	if w.Stride, err = PerAxis("stride", stride, rank, 1); err != nil {
		return w, err
	}
	if w.Dilation, err = PerAxis("dilation", attrs.Ints("dilation"), rank, 1); err != nil {
		return w, err
	}
	before, after := attrs.Ints("padding"), attrs.Ints("padding")
	if len(before) == 2*rank {
		before, after = before[:rank], after[rank:]
	}
	if w.Before, err = PerAxis("padding", before, rank, 0); err != nil {
		return w, err
	}
	w.After, err = PerAxis("padding", after, rank, 0)
	return w, err
}

// PoolWindow resolves a pooling op's window over an image of the given shape.
func PoolWindow(attrs Attrs, image tensor.Shape) (Window, error) {
	size, err := PerAxis("dims", attrs.Ints("dims"), len(image)-2, 1)
	if err != nil {
		return Window{}, err
	}
	return NewWindow(attrs, size, size)
}

// PerAxis returns list with an entry for each of rank axes. Entries are at
// least least, which is also what an empty list means.
func PerAxis(name string, list []int, rank, least int) ([]int, error) {
	switch len(list) {
	case 0:
		return slices.Repeat([]int{least}, rank), nil
	case 1:
		list = slices.Repeat(list, rank)
	}
	if len(list) != rank {
		return nil, fmt.Errorf("%s has %d entries for %d spatial axes", name, len(list), rank)
	}
	if slices.Min(list) < least || slices.Max(list) > longestReach {
		return nil, fmt.Errorf("%s must be from %d to %d, not %v", name, least, longestReach, list)
	}
	return list, nil
}

// reach is how much of an axis one placement of the window spans.
func (w Window) reach(axis int) int { return Times(w.Size[axis]-1, w.Dilation[axis]) + 1 }

// Placements returns how many times the window fits along each axis of image.
func (w Window) Placements(image []int) ([]int, error) {
	counts := make([]int, len(image))
	for axis, size := range image {
		if size == tensor.Unknown || w.Size[axis] == tensor.Unknown {
			counts[axis] = tensor.Unknown
			continue
		}
		padded := size + w.Before[axis] + w.After[axis]
		if reach := w.reach(axis); padded < reach || reach < 0 {
			return nil, fmt.Errorf("the window spans %d along axis %d, but the padded image has only %d", reach, axis+2, padded)
		}
		counts[axis] = (padded-w.reach(axis))/w.Stride[axis] + 1
	}
	return counts, nil
}

// Image returns the smallest image that has the given Placements.
func (w Window) Image(placements []int) ([]int, error) {
	image := make([]int, len(placements))
	for axis, count := range placements {
		if count == tensor.Unknown || w.Size[axis] == tensor.Unknown {
			image[axis] = tensor.Unknown
			continue
		}
		if count > 0 {
			image[axis] = Times(count-1, w.Stride[axis]) + w.reach(axis) - w.Before[axis] - w.After[axis]
		}
		if image[axis] < 1 {
			return nil, fmt.Errorf("the result would be empty along axis %d", axis+2)
		}
	}
	return image, nil
}
