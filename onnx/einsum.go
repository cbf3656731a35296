package onnx

import (
	"slices"
	"strings"

	"github.com/gradwire/gradwire/ops"
)

func init() { define(map[string]func(*call) ops.Value{"Einsum": einsum}) }

// term is a tensor with a letter for each axis. The axes of an ellipsis have negative ones, counted from its end.
type term struct {
	ops.Value
	letters []rune
}

func (t term) axis(letter rune) int { return slices.Index(t.letters, letter) }

func letters(written string, ellipsis int) []rune {
	before, after, dotted := strings.Cut(written, "...")
	list := []rune(before)
	for i := ellipsis; dotted && i > 0; i-- {
		list = append(list, rune(-i))
	}
	return append(list, []rune(after)...)
}

func einsum(c *call) ops.Value {
	left, right, explicit := strings.Cut(strings.ReplaceAll(c.text("equation", ""), " ", ""), "->")
	written := strings.Split(left, ",")
	if len(written) != len(c.inputs) {
		refuse("its equation has %d terms for %d inputs", len(written), len(c.inputs))
	}
	terms, widest, uses := make([]term, len(written)), 0, map[rune]int{}
	for i, x := range c.from(0) {
		ellipsis := rank(x) - len(letters(written[i], 0))
		if terms[i], widest = (term{x, letters(written[i], ellipsis)}), max(widest, ellipsis); len(terms[i].letters) != rank(x) {
			refuse("the term %q does not suit shape %v", written[i], shape(x))
		}
		for _, letter := range terms[i].letters {
			uses[letter]++
		}
	}
	result := letters(right, widest)
	if !explicit {
		for letter, count := range uses {
			if letter < 0 || count == 1 {
				result = append(result, letter)
			}
		}
		slices.Sort(result)
	}
	total := c.diagonal(terms[0])
	for i, t := range terms[1:] {
		needed := slices.Clone(result)
		for _, later := range terms[i+2:] {
			needed = append(needed, later.letters...)
		}
		total = contract(total, c.diagonal(t), needed)
	}
	if total = total.keeping(result); len(total.letters) != len(result) {
		refuse("its result has a letter that is repeated or in no term")
	}
	return total.arranged(result)
}

// diagonal leaves one axis for each letter of t.
func (c *call) diagonal(t term) term {
	for axis := len(t.letters) - 1; axis > 0; axis-- {
		if first := t.axis(t.letters[axis]); first < axis {
			on := test("eq", c.along(t.Value, first), c.along(t.Value, axis))
			t = term{on.Where(t.Value, t.Scalar(0)).Sum(axis), slices.Delete(slices.Clone(t.letters), axis, axis+1)}
		}
	}
	return t
}

// keeping sums over the axes whose letters are not needed.
func (t term) keeping(needed []rune) term {
	var axes []int
	var left []rune
	for axis, letter := range t.letters {
		if slices.Contains(needed, letter) {
			left = append(left, letter)
		} else {
			axes = append(axes, axis)
		}
	}
	if axes == nil {
		return t
	}
	return term{t.Sum(axes...), left}
}

// arranged puts t's axes in the given order, with an axis of size 1 for each letter that it lacks.
func (t term) arranged(order []rune) ops.Value {
	var present, missing []int
	for place, letter := range order {
		if axis := t.axis(letter); axis >= 0 {
			present = append(present, axis)
		} else {
			missing = append(missing, place)
		}
	}
	if !slices.IsSorted(present) {
		t.Value = t.Transpose(present...)
	}
	return t.ExpandDims(missing...)
}

// contract multiplies two terms by one matmul, whose batch axes take every letter but three.
func contract(a, b term, needed []rune) term {
	const noRow, noColumn = '\x00', '\x01'
	a, b = a.keeping(slices.Concat(needed, b.letters)), b.keeping(slices.Concat(needed, a.letters))
	row, column, inner := noRow, noColumn, noRow
	var all []rune
	for _, letter := range slices.Concat(a.letters, b.letters) {
		switch {
		case b.axis(letter) < 0:
			row = letter
		case a.axis(letter) < 0:
			column = letter
		case !slices.Contains(needed, letter):
			inner = letter
		}
		if !slices.Contains(all, letter) {
			all = append(all, letter)
		}
	}
	if inner == noRow {
		return term{a.arranged(all).Mul(b.arranged(all)), all}
	}
	batch := slices.Clip(slices.DeleteFunc(all, func(letter rune) bool { return letter == row || letter == column || letter == inner }))
	y := a.arranged(append(batch, row, inner)).MatMul(b.arranged(append(batch, inner, column)))
	return term{y, append(batch, row, column)}.keeping(needed)
}
