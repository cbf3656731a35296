package api

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/tensor"
)

// ParseIndex reads the place of an element, as "3, 7". Empty text gives nil.
func ParseIndex(text string) (index []int, err error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	for part := range strings.SplitSeq(text, ",") {
		position, err := strconv.Atoi(strings.TrimSpace(part))
		if err != nil {
			return nil, fmt.Errorf("[%s] is not an index: write whole numbers, such as [3, 7]", text)
		}
		index = append(index, position)
	}
	return index, nil
}

// IndexText writes the place of an element, as "[3, 7]".
func IndexText(index []int) string { return strings.ReplaceAll(fmt.Sprint(index), " ", ", ") }

// Offset returns where an element is in row-major order. A negative position counts from the end.
func Offset(shape tensor.Shape, index []int) (offset int, err error) {
	fits := len(index) == len(shape)
	for axis := 0; fits && axis < len(shape); axis++ {
		position, size := index[axis], shape[axis]
		if fits = position >= -size && position < size; fits {
			offset = offset*size + (position+size)%size
		}
	}
	if !fits {
		return 0, fmt.Errorf("the shape %v has no element %s", shape, IndexText(index))
	}
	return offset, nil
}
