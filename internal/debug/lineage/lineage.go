// Package lineage says which elements of a node's inputs lie behind one element of its result.
//
// An element lies behind a result if the op reads it to compute that, whatever its
// value. Only where, gather and their kin go by values: they name what they chose.
// Every built-in op has a rule, but for those of loops, cases and stacks, which need a run to be followed.
package lineage

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// ErrNoRule is the cause of the error for an op whose elements cannot be traced.
var ErrNoRule = errors.New("cannot be traced element by element")

// query is one element of a call's result.
type query struct {
	*ops.Call
	data   []*tensor.Tensor
	output int
	shape  tensor.Shape
	offset int
	index  []int
}

func (q query) in(port int) tensor.Shape { return q.Inputs[port].Shape }

// rule returns offsets for the leading inputs. It may assume that the call has been judged.
type rule func(q query) [][]int

var pointwise = strings.Fields(`add sub mul div pow max min atan2 mod fmod lt lte gt gte eq neq neg abs sgn exp expm1 log log1p sqrt erf
	floor ceil round clip cast sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh relu sigmoid gelu softplus`)

// Pointwise reports whether each element of op's result follows from the same place in each of its broadcast inputs.
func Pointwise(op string) bool { return slices.Contains(pointwise, op) }

// Tracer answers for any element of one node's results.
type Tracer struct {
	rule   rule
	call   *ops.Call
	inputs []*tensor.Tensor
}

// NewTracer takes the data of n's inputs, with nil for one that is unwired or whose elements the op does not read.
func NewTracer(n *ops.Node, inputs []*tensor.Tensor) (*Tracer, error) {
	t := &Tracer{rule: rules[n.Op()], inputs: inputs}
	switch {
	case Pointwise(n.Op()):
		t.rule = everyInput
	case len(inputs) == 0:
		t.rule = none
		return t, nil
	case t.rule == nil:
		return nil, ErrNoRule
	}
	operands := slices.Clone(n.Call().Inputs)
	for i, data := range inputs {
		if data != nil {
			operands[i] = ops.OperandOf(data)
		} else if operands[i].Wired && !operands[i].Shape.Known() {
			return nil, ErrNoRule
		}
	}
	var err error
	if t.call, err = n.Recheck(operands, ops.Context{Sizes: n.Graph().Sizes()}); err != nil {
		return nil, err
	}
	return t, nil
}

// Behind returns, for each input, the offsets in order of the elements behind the one at offset in an output of that shape.
func (t *Tracer) Behind(output int, shape tensor.Shape, offset int) [][]int {
	behind := make([][]int, len(t.inputs))
	copy(behind, t.rule(query{t.call, t.inputs, output, shape, offset, shape.Index(offset)}))
	for port := range behind {
		slices.Sort(behind[port])
		behind[port] = slices.Compact(behind[port])
	}
	return behind
}

// Behind is a Tracer's, for one element.
func Behind(n *ops.Node, inputs []*tensor.Tensor, output int, shape tensor.Shape, offset int) ([][]int, error) {
	t, err := NewTracer(n, inputs)
	if err != nil {
		return nil, err
	}
	return t.Behind(output, shape, offset), nil
}

// All yields every offset of t.
func All(t *tensor.Tensor) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < t.Len() && yield(i); i++ {
			continue
		}
	}
}

// Stretched returns the offset in a tensor of shape from that broadcasting to shape to puts at offset.
func Stretched(from, to tensor.Shape, offset int) (source int) {
	stride := 1
	for back := 1; back <= len(from); back++ {
		size := to[len(to)-back]
		if own := from[len(from)-back]; own > 1 {
			source, stride = source+offset%size*stride, stride*own
		}
		offset /= size
	}
	return source
}

// box returns the offsets of the elements whose position on each axis is among those that along gives.
func box(shape tensor.Shape, along func(axis int) []int) []int {
	offsets := []int{0}
	for axis, size := range shape {
		var next []int
		positions := along(axis)
		for _, offset := range offsets {
			for _, position := range positions {
				if position >= 0 && position < size {
					next = append(next, offset*size+position)
				}
			}
		}
		offsets = next
	}
	return offsets
}

// one returns the offset of the element at a position on each axis, or none if that is outside.
func one(shape tensor.Shape, position func(axis int) int) []int {
	return box(shape, func(axis int) []int { return []int{position(axis)} })
}

// across returns the elements that share index on all but the given axes.
func across(shape tensor.Shape, index []int, axes ...int) []int {
	return box(shape, func(axis int) []int {
		if slices.Contains(axes, axis) {
			return geom.Count(shape[axis])
		}
		return index[axis : axis+1]
	})
}

// axis resolves the attribute "axis" for the first input.
func (q query) axis() int {
	axis, _ := geom.Axis(q.Int("axis"), len(q.in(0)))
	return axis
}
