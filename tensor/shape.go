package tensor

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/base/limits"
)

// Unknown stands in a Shape for a size that is known only when the graph runs.
// The shape of a Tensor never holds it.
const Unknown = -1

// Shape lists the size of each axis, outermost first. A scalar's is empty.
type Shape []int

// Known reports whether no size is Unknown.
func (s Shape) Known() bool { return !slices.Contains(s, Unknown) }

// Size returns the number of elements, or Unknown.
func (s Shape) Size() int {
	if slices.Contains(s, 0) {
		return 0
	}
	n := 1
	for _, size := range s {
		if size == Unknown {
			return Unknown
		}
		n *= size
	}
	return n
}

// Equal reports whether s and other list the same sizes.
func (s Shape) Equal(other Shape) bool { return slices.Equal(s, other) }

// Strides returns how many elements apart the neighbours along each axis lie.
func (s Shape) Strides() []int {
	strides := make([]int, len(s))
	n := 1
	for axis := len(s) - 1; axis >= 0; axis-- {
		strides[axis] = n
		n *= s[axis]
	}
	return strides
}

// Validate reports a negative size, more than 32 axes, or more elements than can be counted.
func (s Shape) Validate() error {
	if len(s) > limits.Rank {
		return fmt.Errorf("a tensor has at most %d axes, not %d", limits.Rank, len(s))
	}
	n := 1
	for _, size := range s {
		if size < Unknown {
			return fmt.Errorf("shape %v has a negative size", s)
		}
		size = max(size, 1)
		if n > limits.Elements/size {
			return fmt.Errorf("shape %v is too big for any memory: a tensor has at most 2^%d elements", s, bits.Len64(limits.Elements)-1)
		}
		n *= size
	}
	return nil
}

// String writes the shape as "[2,?,3]".
func (s Shape) String() string {
	sizes := make([]string, len(s))
	for axis, size := range s {
		sizes[axis] = strconv.Itoa(size)
		if size == Unknown {
			sizes[axis] = "?"
		}
	}
	return "[" + strings.Join(sizes, ",") + "]"
}

// Index returns the position along each axis of element i, counted row-major.
func (s Shape) Index(i int) []int {
	index := make([]int, len(s))
	for axis := len(s) - 1; axis >= 0; axis-- {
		index[axis] = i % s[axis]
		i /= s[axis]
	}
	return index
}
