// Package conv convolves and pools float32 images whose channels come last: [N,H,W,C].
//
// One micro-kernel, the tile, does every product. It finds its left operand through
// two tables of offsets, one for its rows and one for the terms of its sums, so no patch is
// ever unfolded. With pixels as rows and taps as terms it is a convolution; the other
// way round it is the gradient for the filters. Its right operand is a panel of 16
// filters, packed beforehand. A transposed convolution is a few ordinary ones, and
// padding is a copy of one block of the image at a time. Where it pays, 3×3 and 5×5
// filters go through Winograd's transforms, on image tiles of 6×6 pixels.
//
// The micro-kernels are assembly where package isa allows it, and with wide vectors the tile is wider.
// Elsewhere their portable versions run. On every path:
//
//   - The order of a sum's terms follows from the shapes alone, never from the thread count.
//   - Sums are made in blocks. Shapes whose sums would be too long for that are refused.
//   - Running allocates nothing: the caller provides the working space.
//
// Winograd's error is relative to the largest values in an image tile, not in a window, and is a few times that of a
// direct sum. So its results are checked, and those that an outlier, a NaN or an infinity has made inaccurate are
// summed again directly. Filters that few image tiles use are transformed in each run, since that makes them four times as large.
package conv

import (
	"context"
	"math"

	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
)

// Axis says how a window slides along one axis of an image.
type Axis struct {
	// Size is the image's and Outputs the response's. Before is the padding.
	Size, Outputs, Taps, Stride, Dilation, Before int
}

// Shape describes a convolution, with filters [Groups×Filters, Channels, Y.Taps, X.Taps]. No size is zero.
type Shape struct {
	// Channels and Filters are those of one group.
	Images, Groups, Channels, Filters int
	Y, X                              Axis
	// Flip reverses the taps.
	Flip bool
}

// addressable reports whether 32 bits can hold an offset into the image, the response and the packed filters.
func (s Shape) addressable() bool {
	return s.Images*s.Groups*max(s.Channels*s.Y.Size*s.X.Size, s.Filters*s.Y.Outputs*s.X.Outputs) <= math.MaxInt32 &&
		s.Groups*s.Filters*s.Channels*s.Y.Taps*s.X.Taps <= math.MaxInt32/panelWidth
}

// Epilogue turns each sum into (sum + Bias + Centre) × Scale + Shift + Residual, rounding
// after each step, and activates that. Any slice may be nil.
type Epilogue struct {
	// Residual is shaped as the result, and the others have an element for each channel.
	Bias, Centre, Scale, Shift, Residual []float32
	Activation
	Constants
}

// Operands are what a Kernel reads and writes. Its maker says what A and B are.
type Operands struct {
	Out, A, B []float32
	Epilogue
}

// Kernel is one computation, planned for a shape. It is never run by two goroutines at once.
type Kernel struct {
	pool   *parallel.Pool
	phases []phase
	// The working space has shared elements for all the tasks, and then private ones for the workers.
	shared, private int

	// The rest is set for one run.
	args Operands
	ctx  context.Context
	work []float32
}

type phase struct {
	tasks int
	work  func(worker, task int)
}

// addPhase adds a parallel loop, in which each task has size elements of scratch.
func (k *Kernel) addPhase(tasks, size int, body func(scratch []float32, task int)) *Kernel {
	size = ceilDiv(size, panelWidth) * panelWidth
	k.private = max(k.private, size*min(k.pool.Threads(), tasks))
	k.phases = append(k.phases, phase{tasks, func(worker, task int) {
		if !k.stopped() {
			body(k.work[k.shared+worker*size:][:size], task)
		}
	}})
	return k
}

func (k *Kernel) stopped() bool { return k.ctx.Err() != nil }

// Work returns how many elements of working space Run needs.
func (k *Kernel) Work() int { return k.shared + k.private }

// Run writes all of Out, unless ctx is cancelled. The working space may hold anything.
func (k *Kernel) Run(ctx context.Context, work []float32, args Operands) {
	k.args, k.ctx, k.work = args, ctx, work
	for _, p := range k.phases {
		k.pool.For(p.tasks, p.work)
	}
	k.args, k.ctx, k.work = Operands{}, nil, nil
}

// Layer is a convolution in two stages, so that filters which do not change are packed only once.
type Layer struct {
	// Pack lays out the filters A as the Packed elements of Out.
	Pack   *Kernel
	Packed int
	// Apply convolves the image A with the packed filters B, and applies the Epilogue.
	Apply *Kernel
}

// ceilDiv divides, rounding up.
func ceilDiv(total, part int) int { return (total + part - 1) / part }

// partRange returns the range of one of several nearly equal parts.
func partRange(total, parts, part int) (from, to int) {
	return total * part / parts, total * (part + 1) / parts
}

// multiples returns the first count multiples of step, from zero.
func multiples(count, step int) []int32 {
	table := make([]int32, count)
	for i := range table {
		table[i] = int32(i * step)
	}
	return table
}

// grid returns the sum of every choice of one offset from each table, the last changing fastest.
func grid(tables ...[]int32) []int32 {
	sums := []int32{0}
	for _, table := range tables {
		next := make([]int32, 0, len(sums)*len(table))
		for _, sum := range sums {
			for _, offset := range table {
				next = append(next, sum+offset)
			}
		}
		sums = next
	}
	return sums
}
