package notation

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/gradwire/gradwire/tensor"
)

// AppendTensor writes t's elements as lists nested by shape, which may be t's
// own or, for a flat list, its length alone.
func AppendTensor(out []byte, t *tensor.Tensor, shape tensor.Shape) []byte {
	next := 0
	var write func(axis int)
	write = func(axis int) {
		if axis == len(shape) {
			out = appendElement(out, t, next)
			next++
			return
		}
		out = append(out, '[')
		for i := range shape[axis] {
			if i > 0 {
				out = append(out, ", "...)
			}
			write(axis + 1)
		}
		out = append(out, ']')
	}
	write(0)
	return out
}

func appendElement(out []byte, t *tensor.Tensor, i int) []byte {
	switch dtype := t.DType(); {
	case dtype == tensor.String:
		return append(out, Quote(t.Text(i))...)
	case !dtype.IsFloat():
		return append(out, t.Text(i)...)
	default:
		// A narrow float has the digits of a float32, so that any reader gets its exact value.
		return appendFloat(out, t.Float(i), dtype.Wide().Bits())
	}
}

// ParseTensor reads valid JSON that is a number, or lists of numbers nested evenly.
func ParseTensor(text []byte, dtype tensor.DType) (*tensor.Tensor, error) {
	shape, err := scan(text, func([]byte) error { return nil })
	if err != nil {
		return nil, err
	}
	t, next := tensor.Zeros(dtype, shape...), 0
	_, err = scan(text, func(word []byte) error {
		if !setElement(t, next, string(word)) {
			return fmt.Errorf("%.40s is not a value that %v can hold", word, dtype)
		}
		next++
		return nil
	})
	return t, err
}

var errRagged = errors.New("the lists are ragged: those at one depth must all be as long")

// scan visits each element's text in order, and returns the shape of the nesting. It is written by hand because
// one pass of json.Decoder's tokens takes 1.7 times as long as all of model's BenchmarkOpen, and allocates 3 times as much.
func scan(text []byte, visit func(word []byte) error) (tensor.Shape, error) {
	var shape tensor.Shape // Unknown until a list at that depth has closed
	var open []int         // how many entries each open list has so far
	rank := -1             // the depth of the elements
	for at := 0; at < len(text); at++ {
		depth := len(open)
		switch text[at] {
		case ' ', '\t', '\r', '\n', ',':
			continue
		case '{':
			return nil, errors.New("a value is a number or a list, not an object")
		case '[':
			if open = append(open, 0); depth == len(shape) {
				shape = append(shape, tensor.Unknown)
			}
			continue
		case ']':
			if depth--; shape[depth] != tensor.Unknown && shape[depth] != open[depth] {
				return nil, errRagged
			}
			shape[depth], open = open[depth], open[:depth]
		default:
			length := wordLength(text[at:])
			if rank >= 0 && rank != depth {
				return nil, errRagged
			}
			if err := visit(text[at : at+length]); err != nil {
				return nil, err
			}
			rank, at = depth, at+length-1
		}
		if len(open) > 0 {
			open[len(open)-1]++
		}
	}
	if rank >= 0 && rank != len(shape) {
		return nil, errRagged
	}
	return shape, shape.Validate()
}

func wordLength(text []byte) int {
	if text[0] == '"' {
		return StringLength(text)
	}
	if length := bytes.IndexAny(text, ",] \t\r\n"); length >= 0 {
		return length
	}
	return len(text)
}

func setElement(t *tensor.Tensor, i int, word string) bool {
	switch word {
	case "true":
		word = "1"
	case "false":
		word = "0"
	}
	switch dtype := t.DType(); {
	case dtype == tensor.String:
		texts := []string{""}
		ok := word[0] == '"' && json.Unmarshal([]byte(word), &texts[0]) == nil
		t.SetBits(i, tensor.Must(tensor.Strings(texts)).Bits(0))
		return ok
	case dtype == tensor.Float32 || dtype == tensor.Float64:
		value, ok := parseFloat(word, dtype.Bits())
		t.SetBits(i, dtype.FromFloat(value))
		return ok
	case dtype.IsFloat():
		value, ok := parseFloat(word, 64)
		_, err := tensor.Scalar(value).Convert(dtype)
		t.SetBits(i, dtype.FromFloat(value))
		return ok && err == nil
	case dtype == tensor.Uint64:
		if value, err := strconv.ParseUint(word, 10, 64); err == nil {
			t.SetBits(i, value)
			return true
		}
	}
	value, ok := parseWhole(word)
	t.SetBits(i, t.DType().FromInt(value))
	return ok && t.Int(i) == value && (value >= 0 || !t.DType().IsUnsigned())
}

func parseFloat(word string, bits int) (float64, bool) {
	switch word {
	case `"NaN"`:
		return math.NaN(), true
	case `"Infinity"`:
		return math.Inf(1), true
	case `"-Infinity"`:
		return math.Inf(-1), true
	}
	value, err := strconv.ParseFloat(word, bits)
	return value, err == nil
}

// parseWhole also reads 2.0 and 1e3, without passing through a float64.
func parseWhole(word string) (int64, bool) {
	if value, err := strconv.ParseInt(word, 10, 64); err == nil {
		return value, true
	}
	rough, err := strconv.ParseFloat(word, 64)
	if err != nil || rough != math.Trunc(rough) || math.Abs(rough) > 1<<63 {
		return 0, false
	}
	exact, _, err := big.ParseFloat(word, 10, 256, big.ToNearestEven)
	if err != nil {
		return 0, false
	}
	value, accuracy := exact.Int64()
	return value, accuracy == big.Exact
}
