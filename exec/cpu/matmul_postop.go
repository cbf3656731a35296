package cpu

import (
	"unsafe"

	"github.com/gradwire/gradwire/exec/cpu/internal/gemm"
	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
)

// postOp is a pointwise op on the result of a product.
type postOp struct {
	loop loop
	// input is the launch's input that holds the other operand, or 0 if there is none. first says that it is on the left.
	input int
	first bool
	// The other operand is a scalar if rows is 0, and otherwise that many rows, which repeat down the result.
	rows int
}

func (f *pair) applyPostOps(r gemm.Region) {
	size, first := f.dtype.Size(), f.firstRow+r.Row
	for _, s := range f.postOps {
		out, others := address(f.launch.Out[0], first*f.cols+r.Col, size), f.launch.In[s.input]
		other, otherRow := operand{at: address(others, 0, size)}, first%max(s.rows, 1)
		for row := range r.Rows {
			own := operand{unsafe.Add(out, row*f.cols*size), 1}
			if s.rows > 0 {
				other = operand{address(others, otherRow*f.cols+r.Col, size), 1}
				if otherRow++; otherRow == s.rows {
					otherRow = 0
				}
			}
			if s.first {
				s.loop(r.Cols, own.at, other, own, own)
			} else {
				s.loop(r.Cols, own.at, own, other, own)
			}
		}
	}
}

// postOpOf describes a step that reads a product's result, if it can work on that in place. other is its second operand, or nil.
func postOpOf(s *flow.Step, result *flow.Value, cols int) (op postOp, other *flow.Value, ok bool) {
	if !isPointwise(s) || len(s.In) > 2 || s.Out[0].DType != result.DType || s.Out[0].Shape.Size() != result.Shape.Size() {
		return op, nil, false
	}
	op = postOp{loop: loopFor(s.Call), first: s.In[0] != result}
	if len(s.In) == 1 {
		return op, nil, true
	}
	if other = s.In[1]; op.first {
		other = s.In[0]
	}
	size := other.Shape.Size()
	if size > 1 {
		op.rows = size / cols
	}
	// It must repeat as a whole, as it does when it is stretched only along the first axes.
	w := newWalk(s.Out[0].Shape, geom.Dense(other.Shape).Stretched(s.Out[0].Shape).Strides)
	return op, other, other != result && (size == 1 || size%cols == 0 && w.step[0] == 1 && w.length == size)
}
