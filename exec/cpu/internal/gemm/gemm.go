// Package gemm multiplies dense matrices on the CPU.
//
// Where package isa allows it, float32 products use assembly kernels, whose tiles are wider
// with wide vectors. All others go through gonum. On every path:
//
//   - The order in which an element's terms are summed depends only on the shapes
//     and layouts, never on the thread count or on where the operands lie in memory.
//   - No term is skipped, so zero times infinity or NaN is NaN.
//   - Long sums are carried in float64, so their error does not grow with the depth.
//   - Only the pool's threads work, and scratch space is bounded and reused.
//   - Operands of float16 or bfloat16 are read where they lie, and give the same bits as their copies in float32 would.
//
// In names, the depth of a product is its inner dimension.
package gemm

import (
	"context"

	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
)

var (
	float32Multiplier = multiplier[float32]{choose: chooseFloat32}
	float64Multiplier = multiplier[float64]{choose: newPortable[float64]().choose}
	portableFloat32   = newPortable[float32]()
)

// Multiply overwrites c with the product of a and b. A nil pool means one thread.
//
// The only error is ctx's, which leaves c partly written. The shapes must agree,
// and c must neither be Transposed nor overlap a or b. Multiply panics rather
// than reach outside a matrix's Data.
func Multiply[T float32 | float64](ctx context.Context, pool *parallel.Pool, c, a, b Matrix[T]) error {
	return MultiplyThen(ctx, pool, c, Operand[T]{Matrix: a}, Operand[T]{Matrix: b}, nil)
}

// Region is a block of a product's result, which starts at (Row, Col).
type Region struct{ Row, Col, Rows, Cols int }

// MultiplyThen is Multiply, and calls finish for each region of c as soon as that is complete, while it is
// in the cache. The calls come from several threads, and the cut into regions follows their number.
func MultiplyThen[T float32 | float64](ctx context.Context, pool *parallel.Pool, c Matrix[T], a, b Operand[T], finish func(Region)) error {
	if m, ok := any(&float32Multiplier).(*multiplier[T]); ok {
		return m.multiply(ctx, pool, c, a, b, finish)
	}
	return any(&float64Multiplier).(*multiplier[T]).multiply(ctx, pool, c, a, b, finish)
}
