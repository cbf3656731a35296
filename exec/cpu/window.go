package cpu

import (
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

// taps says which pixels of one image plane each tap of a sliding window
// meets. The result is seen as rows along its last axis, whatever its rank.
type taps struct {
	window     geom.Window
	image, out tensor.Shape // the spatial axes
	// count is the number of taps, and pixels the size of an image plane.
	count, pixels int
	// rows and width are the result plane's, and stride is along a row.
	rows, width, stride int
}

// span is the part of a line of the result, from first up to end, for which a
// tap is inside the image. Position j of the line then meets pixel start + j*stride.
type span struct{ first, end, start int }

func newTaps(window geom.Window, image, out tensor.Shape) *taps {
	image, out = image[2:], out[2:]
	last := len(image) - 1
	return &taps{
		window: window, image: image, out: out,
		count: tensor.Shape(window.Size).Size(), pixels: image.Size(),
		rows: out[:last].Size(), width: out[last], stride: window.Stride[last],
	}
}

// across returns the span of one tap, counted row-major, in the given columns of a row, by the last axis alone.
func (t *taps) across(tap, left, columns int) span {
	last := len(t.image) - 1
	start := left*t.stride + tap%t.window.Size[last]*t.window.Dilation[last] - t.window.Before[last]
	upTo := func(distance int) int { return min((max(distance, 0)+t.stride-1)/t.stride, columns) }
	return span{upTo(-start), upTo(t.image[last] - start), start}
}

// meets moves a tap's span from across to one row of the result.
func (t *taps) meets(s span, tap, row int) span {
	last := len(t.image) - 1
	tap /= t.window.Size[last]
	stride := t.image[last]
	for axis := last - 1; axis >= 0; axis-- {
		size := t.window.Size[axis]
		pixel := row%t.out[axis]*t.window.Stride[axis] + tap%size*t.window.Dilation[axis] - t.window.Before[axis]
		if pixel < 0 || pixel >= t.image[axis] {
			return span{}
		}
		s.start += pixel * stride
		tap, row, stride = tap/size, row/t.out[axis], stride*t.image[axis]
	}
	return s
}
