package cpu

import "github.com/gradwire/gradwire/tensor"

// offsets has a number for each operand of a walk.
type offsets [2]int

// walk visits an index space in row-major order, in runs along which each
// operand moves by a fixed stride. Axes that can be are merged, so runs are long.
type walk struct {
	count int
	// sizes and strides describe the axes outside a run, innermost first.
	sizes   []int
	strides []offsets
	length  int
	step    offsets
}

// newWalk takes, for each operand, its stride along each axis of shape.
func newWalk(shape tensor.Shape, strides ...[]int) *walk {
	w := &walk{count: shape.Size(), length: 1}
	for axis := len(shape) - 1; axis >= 0 && w.count > 0; axis-- {
		if shape[axis] == 1 {
			continue
		}
		var step offsets
		last := len(w.sizes) - 1
		continues := last >= 0
		for operand, along := range strides {
			step[operand] = along[axis]
			continues = continues && step[operand] == w.strides[last][operand]*w.sizes[last]
		}
		if continues {
			w.sizes[last] *= shape[axis]
		} else {
			w.sizes, w.strides = append(w.sizes, shape[axis]), append(w.strides, step)
		}
	}
	if len(w.sizes) > 0 {
		w.length, w.step, w.sizes, w.strides = w.sizes[0], w.strides[0], w.sizes[1:], w.strides[1:]
	}
	return w
}

// run returns where each operand is at position at, and how far the run goes on before end.
func (w *walk) run(at, end int) (where offsets, n int) {
	along, rest := at, 0
	if at >= w.length {
		along, rest = at%w.length, at/w.length
	}
	where = offsets{along * w.step[0], along * w.step[1]}
	for axis := 0; rest > 0; axis++ {
		index, stride := rest%w.sizes[axis], &w.strides[axis]
		rest /= w.sizes[axis]
		where[0] += index * stride[0]
		where[1] += index * stride[1]
	}
	return where, min(w.length-along, end-at)
}

// rows is run, but also counts the whole runs that follow at even distances before end, the first included.
func (w *walk) rows(at, end int) (where offsets, n, count int, apart offsets) {
	where, n = w.run(at, end)
	if n < w.length || end-at < 2*n {
		return where, n, 1, apart
	}
	return where, n, min((end-at)/n, w.sizes[0]-at/n%w.sizes[0]), w.strides[0]
}

// at returns where the first operand is at a position.
func (w *walk) at(position int) int {
	where, _ := w.run(position, position)
	return where[0]
}
