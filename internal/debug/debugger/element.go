package debugger

import (
	"fmt"
	"math"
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

// Summary describes a tensor in a few numbers.
type Summary struct {
	// Min, Max and Mean leave NaNs out, and are NaN if nothing is left.
	Min, Max, Mean float64
	NaNs, Infs     int
}

// Summarize looks at every element.
func Summarize(t *tensor.Tensor) Summary {
	s := Summary{Min: math.Inf(1), Max: math.Inf(-1)}
	for i := range t.Len() {
		x := t.Float(i)
		if math.IsNaN(x) {
			s.NaNs++
			continue
		}
		if isInf(x) {
			s.Infs++
		}
		s.Min, s.Max, s.Mean = min(s.Min, x), max(s.Max, x), s.Mean+x
	}
	if s.Mean /= float64(t.Len() - s.NaNs); s.NaNs == t.Len() {
		s.Min, s.Max = math.NaN(), math.NaN()
	}
	return s
}

func isInf(x float64) bool { return math.IsInf(x, 0) }

// firstElement returns the offset of the first element that passes a test, or -1.
func firstElement(t *tensor.Tensor, test func(float64) bool) int {
	for i := range t.Len() {
		if test(t.Float(i)) {
			return i
		}
	}
	return -1
}
