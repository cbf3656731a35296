package inspect

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
)

const ellipsis = "..."

// parseSlice applies a NumPy slice such as "[0:20, ..., -1]" to t. The
// brackets are optional, and axes that it does not reach are taken whole.
func parseSlice(t *Value, text string) (*view, error) {
	terms := splitTerms(text)
	shape := t.Shape()
	named := len(terms)
	if at := slices.Index(terms, ellipsis); at >= 0 {
		if named--; slices.Contains(terms[at+1:], ellipsis) {
			return nil, errors.New(`a slice can have only one "..."`)
		}
	}
	if named > len(shape) {
		return nil, fmt.Errorf("too many indices for shape %v", shape)
	}
	spans, axis := scan.WholeSpans(shape), 0
	for _, term := range terms {
		if term == ellipsis {
			axis += len(shape) - named
			continue
		}
		var err error
		if strings.Contains(term, ":") {
			spans[axis], err = parseRange(term, shape[axis])
		} else {
			spans[axis], err = parseIndex(term, axis, shape[axis])
		}
		if err != nil {
			return nil, err
		}
		axis++
	}
	return &view{scan.NewView(shape, spans), t}, nil
}

func splitTerms(text string) []string {
	text = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "["), "]")
	terms := strings.Split(strings.ReplaceAll(text, "…", ellipsis), ",")
	for i := range terms {
		terms[i] = strings.TrimSpace(terms[i])
	}
	if last := len(terms) - 1; terms[last] == "" {
		return terms[:last]
	}
	return terms
}

func parseIndex(term string, axis, size int) (api.Span, error) {
	index, err := parseNumber(term)
	if err != nil {
		return api.Span{}, err
	}
	if index < -size || index >= size {
		return api.Span{}, fmt.Errorf("index %s is outside axis %d, of size %d", term, axis, size)
	}
	return api.Span{Start: (index + size) % size, Step: 1, Count: 1, Dropped: true}, nil
}

func parseRange(term string, size int) (api.Span, error) {
	parts := strings.Split(term, ":")
	if len(parts) > 3 {
		return api.Span{}, fmt.Errorf("%q has too many colons for start:stop:step", term)
	}
	var numbers [3]int
	var given [3]bool
	for i, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			var err error
			if numbers[i], err = parseNumber(part); err != nil {
				return api.Span{}, err
			}
			given[i] = true
		}
	}
	step := 1
	if given[2] {
		// Any step beyond the size takes one element, and a small one cannot overflow.
		step = min(max(numbers[2], -size-1), size+1)
	}
	if step == 0 {
		return api.Span{}, errors.New("a step cannot be zero")
	}
	low, high, direction := 0, size, 1
	ends := [2]int{low, high}
	if step < 0 {
		low, high, direction = -1, size-1, -1
		ends = [2]int{high, low}
	}
	for i := range ends {
		if given[i] {
			if numbers[i] < 0 {
				numbers[i] += size
			}
			ends[i] = min(max(numbers[i], low), high)
		}
	}
	count := max((ends[1]-ends[0]+step-direction)/step, 0)
	return api.Span{Start: ends[0], Step: step, Count: count}, nil
}

func parseNumber(text string) (int, error) {
	n, err := strconv.Atoi(text)
	switch {
	case text == "":
		return 0, errors.New(`an index is missing; ":" takes a whole axis`)
	case err != nil && !errors.Is(err, strconv.ErrRange): // out of range, n is the nearest int
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return n, nil
}

// wholeSliceText returns the slice that takes all of a tensor with rank axes.
func wholeSliceText(rank int) string {
	if rank == 0 || rank > 3 {
		return "[" + ellipsis + "]"
	}
	return "[" + strings.Repeat(":, ", rank-1) + ":]"
}
