package tensorfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/tensor"
)

// Selection turns a file's array into the value to feed. Its steps apply in
// the order of its fields, and the zero Selection changes nothing.
type Selection struct {
	// Rows is a Python slice along the first axis, such as "0:100", "-10:" or
	// "::2", or one row's number, which keeps the axis. Empty means all.
	Rows string
	// Reshape may hold one -1, for whatever is left. Empty means none.
	Reshape []int
	// Scale multiplies every element. Zero means none. float32 and the narrower floats
	// give float32, and the other types give float64.
	Scale float64
}

// Apply never changes t. The result shares t's elements only if it holds at
// least half of them, or they are mapped.
func (s Selection) Apply(t *tensor.Tensor) (*tensor.Tensor, error) {
	var err error
	if strings.TrimSpace(s.Rows) != "" {
		if t, err = selectRows(t, s.Rows); err != nil {
			return nil, err
		}
	}
	if len(s.Reshape) > 0 {
		if t, err = t.Reshape(s.Reshape...); err != nil {
			return nil, err
		}
	}
	if s.Scale != 0 {
		return scale(t, s.Scale)
	}
	return t, nil
}

func selectRows(t *tensor.Tensor, rows string) (*tensor.Tensor, error) {
	whole := arrayOf(t.DType(), t.Shape())
	whole.data = t.Bytes()
	part, err := whole.rows(rows)
	if err != nil {
		return nil, err
	}
	out, err := tensor.FromBytes(part.dtype, part.data, part.shape...)
	if err == nil {
		out, err = detach(out, len(whole.data))
	}
	return out, cmp.Or(t.Verify(), err)
}

// findRows takes empty rows for all of them.
func findRows(rows string, shape tensor.Shape) (first, step, count int, err error) {
	switch rows = strings.TrimSpace(rows); {
	case rows == "" && len(shape) == 0:
		return 0, 1, 1, nil
	case rows == "":
		return 0, 1, shape[0], nil
	case len(shape) == 0:
		return 0, 0, 0, fmt.Errorf("rows %q cannot be taken from a single number", rows)
	}
	first, step, count, ok := parseRows(rows, shape[0])
	if !ok {
		err = fmt.Errorf("rows %q is not a row number or a slice such as 5, 0:100, -10: or ::2", rows)
	} else if count == 0 && (shape[0] > 0 || !strings.Contains(rows, ":")) {
		err = fmt.Errorf("rows %q selects nothing: the data has %s", rows, humanize.Count(shape[0], "row"))
	}
	return first, step, count, err
}

// parseRows follows Python's slice.indices for an axis of the given length.
func parseRows(rows string, length int) (first, step, count int, ok bool) {
	parts := strings.Split(rows, ":")
	if len(parts) > 3 {
		return 0, 0, 0, false
	}
	var numbers [3]int
	var given [3]bool
	for i, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			number, err := strconv.Atoi(part)
			if err != nil {
				return 0, 0, 0, false
			}
			// Clamping changes no result, and keeps the sums below from overflowing.
			numbers[i], given[i] = max(-length-1, min(number, length+1)), true
		}
	}
	for i := range 2 {
		if numbers[i] < 0 {
			numbers[i] += length
		}
	}
	if len(parts) == 1 {
		if numbers[0] >= 0 && numbers[0] < length {
			count = 1
		}
		return numbers[0], 1, count, true
	}
	if step = 1; given[2] {
		step = numbers[2]
	}
	lowest, highest, direction := 0, length, 1
	bounds := [2]int{lowest, highest}
	switch {
	case step == 0:
		return 0, 0, 0, false
	case step < 0:
		lowest, highest, direction = -1, length-1, -1
		bounds = [2]int{highest, lowest}
	}
	for i := range bounds {
		if given[i] {
			bounds[i] = max(lowest, min(numbers[i], highest))
		}
	}
	return bounds[0], step, max(0, (bounds[1]-bounds[0]+step-direction)/step), true
}

func scale(t *tensor.Tensor, factor float64) (*tensor.Tensor, error) {
	if math.IsNaN(factor) || math.IsInf(factor, 0) {
		return nil, fmt.Errorf("the scale must be a finite number, not %v", factor)
	}
	dtype := t.DType().Wide()
	if dtype == tensor.String {
		return nil, errors.New("texts cannot be scaled")
	} else if !dtype.IsFloat() {
		dtype = tensor.Float64
	}
	out, err := allocate(dtype, t.Shape())
	if err != nil {
		return nil, err
	}
	if dtype == tensor.Float32 {
		multiply(tensor.Data[float32](out), t, factor)
	} else {
		multiply(tensor.Data[float64](out), t, factor)
	}
	return out, t.Verify()
}

func multiply[T float32 | float64](products []T, t *tensor.Tensor, factor float64) {
	for i := range products {
		products[i] = T(t.Float(i) * factor)
	}
}
