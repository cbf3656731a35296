package quickfix

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/internal/edit/wirecheck"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// retypings change the element type of a variable or constant. A check refuses a value that would not survive it.
func (w wire) retypings() (ways []adaptation) {
	for _, dtype := range w.dtypes() {
		if w.from.Node.Is(ops.Source) && (dtype.IsFloat() || !w.value.DType.IsFloat() || w.from.Node.Op == "constant") {
			fix := Fix{Label: fmt.Sprintf("Change %s to %v", w.from.Node.ID, dtype), kind: "dtype"}
			if stored := w.from.Op.Stored(); stored != nil && vanishes(stored, dtype) {
				fix.Caveat = fmt.Sprintf("Some of its value is too small for %v, and becomes 0.", dtype)
			}
			ways = append(ways, adaptation{fix, wirecheck.Tensor(dtype, w.value.Shape...), func() *model.Document {
				return changed(w.checked.Document, w.from, func(n *model.Node) { n.Attrs["dtype"] = notation.FormatAttr(ops.DType(dtype)) })
			}})
		}
	}
	return ways
}

// vanishes reports whether a narrow float would round any element of t to 0.
func vanishes(t *tensor.Tensor, dtype tensor.DType) bool {
	const mostRead = 1 << 16 // a fix is offered while the user waits
	if !dtype.IsFloat() || !t.DType().IsFloat() || holds(dtype, t.DType()) {
		return false
	}
	for i := range min(t.Len(), mostRead) {
		if x := t.Float(i); x != 0 && dtype.Float(dtype.FromFloat(x)) == 0 {
			return true
		}
	}
	return false
}

// resizings change a variable's shape: on one axis if that will do.
func (w wire) resizings() (ways []adaptation) {
	if w.from.Node.Op != "variable" {
		return nil
	}
	var shapes []tensor.Shape
	for _, other := range w.others {
		for _, size := range slices.Backward(other.Shape) {
			for axis := range w.value.Shape {
				// A size of 1 broadcasts with anything, and so is rarely what was meant.
				if size > 1 || w.value.Rank() > 2 {
					shapes = append(shapes, slices.Replace(slices.Clone(w.value.Shape), axis, axis+1, size))
				}
			}
		}
	}
	if len(w.others) > 0 {
		for _, guess := range wirecheck.Guesses(w.others) {
			shapes = append(shapes, guess.Shape)
		}
	}
	_, declared := w.from.Node.Declared()
	for _, shape := range shapes {
		if !shape.Known() || len(shape) == 0 {
			continue
		}
		dims := ops.Sizes(shape...)
		for axis, dim := range declared {
			if len(declared) == len(shape) && shape[axis] == w.value.Shape[axis] {
				dims[axis] = dim
			}
		}
		fix, stored := Fix{Label: shapeLabel(w.from, dims), kind: "shape " + w.from.Node.ID}, w.from.Op.Stored()
		fills := stored == nil || len(stored.Shape()) == 0
		if !fills && stored.Len() != shape.Size() {
			fix.Caveat = "Its value is cut to fit, or padded with zeros."
		}
		ways = append(ways, adaptation{fix, wirecheck.Tensor(w.value.DType, shape...), func() *model.Document {
			if !fills && memory.Check(int64(shape.Size())*int64(stored.DType().Size())) != nil {
				return nil
			}
			return changed(w.checked.Document, w.from, func(n *model.Node) {
				if n.Attrs["shape"] = notation.FormatAttr(dims); !fills {
					// A value whose file has changed stays, and becomes the node's problem.
					if value := resized(stored, shape); stored.Verify() == nil {
						n.Value = model.TensorLiteral(value)
					}
				}
			})
		}})
	}
	return ways
}

func shapeLabel(e *model.Entry, dims ops.Dims) string {
	return fmt.Sprintf("Change %s to shape %v", e.Node.ID, dims)
}

// resized keeps each element at its index where the ranks agree, and else in its order.
func resized(t *tensor.Tensor, shape tensor.Shape) *tensor.Tensor {
	result, old := tensor.Zeros(t.DType(), shape...), t.Shape()
	if len(old) != len(shape) || t.Len() == result.Len() || t.Len() == 0 {
		copy(result.Bytes(), t.Bytes())
		return result
	}
	last, size, strides := len(shape)-1, t.DType().Size(), shape.Strides()
	width := min(old[last], shape[last]) * size
	for start := 0; start < t.Len(); start += old[last] {
		at, inside := 0, width > 0
		for axis, i := range old.Index(start) {
			at, inside = at+i*strides[axis], inside && i < shape[axis]
		}
		if inside {
			copy(result.Bytes()[at*size:][:width], t.Bytes()[start*size:])
		}
	}
	return result
}

// ownShape gives a variable or constant the shape of its data or value.
func ownShape(checked *model.Checked, e *model.Entry) []Fix {
	_, declared := e.Node.Declared()
	if declared == nil || e.Node.Value == nil && e.Node.Op != "variable" {
		return nil
	}
	open := checked.After(changed(checked.Document, e, func(n *model.Node) { delete(n.Attrs, "shape") }))
	found := wirecheck.Operand(open.At(e.Scope.Place), model.Ref{Node: e.Node.ID})
	if !found.Wired || found.Rank() == 0 {
		return nil
	}
	plain, named := ops.Sizes(found.Shape...), ops.Sizes(found.Shape...)
	for axis, dim := range declared {
		if dim.Name != "" && len(declared) == len(named) {
			named[axis] = dim
		}
	}
	var fixes []Fix
	for _, dims := range []ops.Dims{named, plain} {
		fixes = append(fixes, Fix{Label: shapeLabel(e, dims), Document: changed(checked.Document, e, func(n *model.Node) {
			n.Attrs["shape"] = notation.FormatAttr(dims)
		})})
	}
	return fixes
}
