package geom

import (
	"errors"
	"fmt"
	"math"

	"github.com/gradwire/gradwire/tensor"
)

// Open is a slice bound that was left out, as None is in Python.
const Open = math.MinInt

// Range is the part of one axis that a slice takes.
type Range struct{ Start, Step, Count int }

// Slice resolves "start", "stop" and "step", which apply to "axes" or else to the leading axes.
func Slice(attrs Attrs, shape tensor.Shape) ([]Range, error) {
	start, stop, step := attrs.Ints("start"), attrs.Ints("stop"), attrs.Ints("step")
	listed := max(len(start), len(stop), len(step))
	for _, list := range [][]int{start, stop, step, attrs.Ints("axes")} {
		if len(list) != 0 && len(list) != listed {
			return nil, errors.New("start, stop, step and axes must be lists of one length")
		}
	}
	if listed > len(shape) {
		return nil, fmt.Errorf("%d axes are sliced, but shape %v has %d", listed, shape, len(shape))
	}
	axes, err := Distinct(attrs.Ints("axes"), len(shape))
	if err != nil {
		return nil, err
	}
	if len(axes) == 0 {
		axes = Count(listed)
	}
	ranges := make([]Range, len(shape))
	for axis, size := range shape {
		ranges[axis] = Range{0, 1, size}
	}
	for i, axis := range axes {
		if entry(step, i) == 0 {
			return nil, errors.New("a step cannot be 0")
		}
		ranges[axis] = resolve(entry(start, i), entry(stop, i), entry(step, i), shape[axis])
	}
	return ranges, nil
}

func entry(list []int, i int) int {
	if len(list) == 0 {
		return Open
	}
	return list[i]
}

func resolve(start, stop, step, size int) Range {
	if step == Open {
		step = 1
	}
	if size == tensor.Unknown {
		return Range{0, step, tensor.Unknown}
	}
	step = min(max(step, -size-1), size+1) // takes the same elements, and cannot overflow
	low, high := 0, size
	first, last := low, high
	if step < 0 {
		low, high = -1, size-1
		first, last = high, low
	}
	bound := func(given, otherwise int) int {
		if given == Open {
			return otherwise
		}
		if given < 0 {
			given += size
		}
		return min(max(given, low), high)
	}
	first, last = bound(start, first), bound(stop, last)
	span, stride := last-first, step
	if step < 0 {
		span, stride = -span, -step
	}
	return Range{first, step, max(span+stride-1, 0) / stride}
}
