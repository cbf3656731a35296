package expression

import (
	"slices"
	"strconv"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func (b *builder) applyWith(at *term, op string, attrs ops.Attrs, inputs ...*value) *value {
	return b.apply(at, op, edit.Attrs(attrs), inputs...)
}

// whole returns the whole number that a term, or a keyword's value, is.
func (b *builder) whole(t *term) int {
	if t.kind == keyword {
		t = t.operands[0]
	}
	text, _ := b.constant(t)
	n, err := strconv.Atoi(text)
	if err != nil {
		fail(t, "expected a whole number")
	}
	return n
}

// shaped returns a value whose shape is known.
func (b *builder) shaped(t *term) (*value, tensor.Shape) {
	v := b.settled(b.value(t))
	if !v.operand.Wired {
		fail(t, "the shape of this is needed, and a problem hides it")
	}
	return v, v.operand.Shape
}

func (b *builder) axis(t *term, rank int) int {
	axis, err := geom.Axis(b.whole(t), rank)
	if err != nil {
		fail(t, "%v", err)
	}
	return axis
}

// rearranged builds the functions whose attributes follow from their argument's shape. It returns nil for any other.
func (b *builder) rearranged(callee *term, arguments []*term) *value {
	switch function, count := plain(callee.text), len(arguments); {
	case function == "mt" && count == 1, isAmong(function, "transpose swapaxes") && count == 3:
		x, shape := b.shaped(arguments[0])
		if len(shape) < 2 {
			fail(callee, "%v has no two axes to swap", shape)
		}
		order, i, k := geom.Count(len(shape)), len(shape)-2, len(shape)-1
		if count == 3 {
			i, k = b.axis(arguments[1], len(shape)), b.axis(arguments[2], len(shape))
		}
		order[i], order[k] = k, i
		return b.applyWith(callee, "transpose", ops.Attrs{"order": ops.Ints(order)}, x)
	case function == "flatten" && count == 2:
		return b.applyWith(callee, "flatten", ops.Attrs{"axis": ops.Int(b.whole(arguments[1]))}, b.value(arguments[0]))
	case function == "squeeze" && count == 1:
		return b.apply(callee, "squeezeAll", nil, b.value(arguments[0]))
	}
	return nil
}

// index builds x[...] as one slice, a gather for each position, and the new axes.
func (b *builder) index(t *term) *value {
	x, shape := b.shaped(t.operands[0])
	subscripts := t.operands[1:]
	isNewAxis := func(s *term) bool { return s.is(name, "None") || s.is(attribute, "newaxis") }
	spare := len(shape) - len(slices.DeleteFunc(slices.Clone(subscripts),
		func(s *term) bool { return isNewAxis(s) || s.is(symbol, "...") }))
	if spare < 0 {
		fail(t, "there are too many indices for the %s of %v", humanize.Count(len(shape), "dimension"), shape)
	}
	var cut [3]ops.Ints
	var cutAxes, newAxes ops.Ints
	picks, arrays := map[int]*value{}, 0
	axis, made := 0, 0 // counted in x and in the result
	for _, s := range subscripts {
		switch {
		case isNewAxis(s):
			newAxes, made = append(newAxes, made), made+1
		case s.is(symbol, "..."):
			axis, made, spare = axis+spare, made+spare, 0
		case s.kind == bounds:
			if slices.ContainsFunc(s.operands, func(bound *term) bool { return !bound.is(name, "None") }) {
				cutAxes = append(cutAxes, axis)
				for i, bound := range s.operands {
					if cut[i] = append(cut[i], ops.Open); !bound.is(name, "None") {
						cut[i][len(cut[i])-1] = b.whole(bound)
					}
				}
			}
			axis, made = axis+1, made+1
		default:
			pick := b.value(s)
			if pick.open {
				b.settle(pick, ops.Operand{Type: ops.Type{DType: tensor.Int64}})
			}
			if arrays += min(pick.operand.Rank(), 1); arrays > 1 {
				fail(s, "only one index can be an array: see gatherElements")
			}
			picks[axis], axis, made = pick, axis+1, made+pick.operand.Rank()
		}
	}
	if len(cutAxes) > 0 {
		attrs := ops.Attrs{"axes": cutAxes}
		for i, name := range []string{"start", "stop", "step"} {
			if slices.ContainsFunc(cut[i], func(bound int) bool { return bound != ops.Open }) {
				attrs[name] = cut[i]
			}
		}
		x = b.applyWith(t, "slice", attrs, x)
	}
	for axis := range slices.Backward(shape) {
		if picks[axis] != nil {
			x = b.applyWith(t, "gather", ops.Attrs{"axis": ops.Int(axis)}, x, picks[axis])
		}
	}
	if len(newAxes) > 0 {
		x = b.applyWith(t, "expandDims", ops.Attrs{"axes": newAxes}, x)
	}
	return x
}
