package cuda

import (
	"slices"

	"github.com/gradwire/gradwire/tensor"
)

// walk is an index space, and how each of some operands moves through it. Its axes are
// innermost first. Those that can be are merged, and those of size 1 are left out.
type walk struct {
	count, operands int
	axes            []axis
}

type axis struct {
	size    int
	strides []int
}

// newWalk takes, for each operand, its stride along each axis of shape.
func newWalk(shape tensor.Shape, strides ...[]int) walk {
	w := walk{count: shape.Size(), operands: len(strides)}
	for i, size := range slices.Backward(shape) {
		if size == 1 || w.count == 0 {
			continue
		}
		next, last := axis{size, make([]int, len(strides))}, len(w.axes)-1
		continues := last >= 0
		for operand, along := range strides {
			next.strides[operand] = along[i]
			continues = continues && along[i] == w.axes[last].strides[operand]*w.axes[last].size
		}
		if continues {
			w.axes[last].size *= size
		} else {
			w.axes = append(w.axes, next)
		}
	}
	return w
}

// axis returns an axis of size 1 for any past the last.
func (w walk) axis(i int) axis {
	if i < len(w.axes) {
		return w.axes[i]
	}
	return axis{1, make([]int, w.operands)}
}

// rank returns how many axes a kernel must be compiled for. Asking for more than are needed lets more shapes share one.
func (w walk) rank(least int) int { return max(len(w.axes), least) }

// at returns where an operand is at a position.
func (w walk) at(position, operand int) (offset int) {
	for _, a := range w.axes {
		offset += position % a.size * a.strides[operand]
		position /= a.size
	}
	return offset
}

// movesInPacks reports whether an operand that starts at start reads each aligned run of width positions from one aligned run of memory.
func (w walk) movesInPacks(operand, start, width int) bool {
	inner := w.axis(0)
	return inner.size%width == 0 && inner.strides[operand] == 1 && start%width == 0 &&
		!slices.ContainsFunc(w.axes[1:], func(a axis) bool { return a.strides[operand]%width != 0 })
}

// walk adds a Walk of the given rank.
func (a *arguments) walk(w walk, rank int) *arguments {
	for i := range rank {
		a.divisors(w.axis(i).size).ints(w.axis(i).strides...)
	}
	return a
}
