package cpu

import (
	"context"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/gemm"
	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register("matmul", func(d *device, c *ops.Call) exec.Kernel {
		p, _ := newBatchMatmul(c, geom.Dense(c.Inputs[0].Shape), geom.Dense(c.Inputs[1].Shape))
		return d.multiply(p)
	})
}

// batchMatmul is a matmul of a launch's first two inputs, as a batch of products of matrices.
type batchMatmul struct {
	// dtype is that of the result. If it or an operand is float16 or bfloat16, the sums are in float32.
	dtype             tensor.DType
	batch             tensor.Shape
	rows, depth, cols int
	a, b              matrixLayout
	// postOps are applied to the result in place.
	postOps []postOp
}

// matrixLayout says where the matrices on one side of the products lie.
type matrixLayout struct {
	start int
	// batch has a stride for each axis of the batch.
	batch []int
	// stride and transposed are as in gemm.Matrix. They say nothing of a packed matrix.
	stride             int
	transposed, packed bool
	// half is set if the elements are floats of 16 bits.
	half *vector.Half
}

// newBatchMatmul fails if a view has neither its rows nor its columns in one piece. A dense one always has.
func newBatchMatmul(c *ops.Call, a, b geom.View) (*batchMatmul, bool) {
	sizes := geom.NewProduct(c, a.Shape, b.Shape)
	p := &batchMatmul{dtype: c.Outputs[0].DType, rows: sizes.Rows, depth: sizes.InnerA, cols: sizes.Columns}
	p.batch, _ = geom.Broadcast(sizes.BatchA, sizes.BatchB)
	if len(a.Shape) == 1 {
		a = geom.View{Shape: tensor.Shape{1, p.depth}, Strides: []int{0, a.Strides[0]}, Start: a.Start}
	}
	if len(b.Shape) == 1 {
		b = geom.View{Shape: tensor.Shape{p.depth, 1}, Strides: []int{b.Strides[0], 0}, Start: b.Start}
	}
	a, b = p.asBatch(a, sizes.TransposeA), p.asBatch(b, sizes.TransposeB)
	// With one b for the whole batch, the matrices of a may be the rows of one tall one.
	if p.depth > 0 && !slices.ContainsFunc(b.Strides[:len(p.batch)], func(stride int) bool { return stride != 0 }) {
		if tall, ok := reshaped(a, tensor.Shape{p.batch.Size() * p.rows, p.depth}); ok {
			if _, ok := newMatrixLayout(tall); ok {
				b.Shape, b.Strides = b.Shape[len(p.batch):], b.Strides[len(p.batch):]
				a, p.rows, p.batch = tall, tall.Shape[0], nil
			}
		}
	}
	var fitsA, fitsB bool
	p.a, fitsA = newMatrixLayout(a)
	p.b, fitsB = newMatrixLayout(b)
	p.a.half, p.b.half = vector.HalfOf(c.Inputs[0].DType), vector.HalfOf(c.Inputs[1].DType)
	return p, fitsA && fitsB
}

// summed returns the one deep product that adds up the whole batch, if the matrices on each side lie end to end along the depth.
func (p *batchMatmul) summed() (*batchMatmul, bool) {
	depth := p.batch.Size() * p.depth
	downA, acrossA := p.a.steps()
	downB, acrossB := p.b.steps()
	a, b := geom.View{Start: p.a.start}, geom.View{Start: p.b.start}
	a.Shape, a.Strides = slices.Concat([]int{p.rows}, p.batch, []int{p.depth}), slices.Concat([]int{downA}, p.a.batch, []int{acrossA})
	b.Shape, b.Strides = slices.Concat(p.batch, []int{p.depth, p.cols}), slices.Concat(p.b.batch, []int{downB, acrossB})
	a, wholeA := reshaped(a, tensor.Shape{p.rows, depth})
	b, wholeB := reshaped(b, tensor.Shape{depth, p.cols})
	if !wholeA || !wholeB {
		return nil, false
	}
	left, fitsA := newMatrixLayout(a)
	right, fitsB := newMatrixLayout(b)
	left.half, right.half = p.a.half, p.b.half
	return &batchMatmul{dtype: p.dtype, rows: p.rows, depth: depth, cols: p.cols, a: left, b: right}, fitsA && fitsB
}

// asBatch gives a view every axis of the batch, and swaps its last two if it is transposed.
func (p *batchMatmul) asBatch(l geom.View, transposed bool) geom.View {
	l = l.Stretched(slices.Concat(p.batch, l.Shape[len(l.Shape)-2:]))
	if transposed {
		slices.Reverse(l.Shape[len(p.batch):])
		slices.Reverse(l.Strides[len(p.batch):])
	}
	return l
}

func newMatrixLayout(l geom.View) (matrixLayout, bool) {
	axis := len(l.Shape) - 2
	rows, cols, down, across := l.Shape[axis], l.Shape[axis+1], l.Strides[axis], l.Strides[axis+1]
	f := matrixLayout{start: l.Start, batch: l.Strides[:axis]}
	switch {
	case rows == 0 || cols == 0:
	case rows == 1 && (cols == 1 || across == 1):
		f.stride = cols
	case (cols == 1 || across == 1) && down >= cols:
		f.stride = down
	case (rows == 1 || down == 1) && across >= rows:
		f.stride, f.transposed = across, true
	default:
		return f, false
	}
	return f, true
}

func matrixOf[T float](f *matrixLayout, data []T, rows, cols int) gemm.Matrix[T] {
	if f.packed {
		return gemm.Packed(data, rows, cols)
	}
	return gemm.Matrix[T]{Data: data, Rows: rows, Cols: cols, Stride: f.stride, Transposed: f.transposed}
}

// operandOf returns the matrix that starts at the given element of a buffer.
func operandOf[T float](f *matrixLayout, b exec.Buffer, start, rows, cols int) gemm.Operand[T] {
	if f.half == nil {
		return gemm.Operand[T]{Matrix: matrixOf(f, view[T](b)[start:], rows, cols)}
	}
	return gemm.Halves(matrixOf[T](f, nil, rows, cols), view[uint16](b)[start:], f.half)
}

func (d *device) multiply(p *batchMatmul) exec.Kernel {
	if p.depth == 0 {
		return clearOutput
	}
	switch p.dtype {
	case tensor.Float32:
		return d.multiplyBatch(p, multiplyFloats[float32])
	case tensor.Float64:
		return d.multiplyBatch(p, multiplyFloats[float64])
	case tensor.Float16, tensor.Bfloat16:
		return d.multiplyBatch(p, d.multiplyHalves(p))
	case tensor.Int32:
		return d.multiplyBatch(p, multiplyIntegers[int32])
	}
	return d.multiplyBatch(p, multiplyIntegers[int64]) // uint64 wraps alike
}

// pair is the one product of a batch that a thread is working on.
type pair struct {
	*batchMatmul
	launch *exec.Launch
	pool   *parallel.Pool
	// firstRow counts the rows of the results before this one. The operands start at startA and startB.
	firstRow, startA, startB int
	// sums is a result of halves before it is rounded.
	sums []float32
	// finish completes each region of the result. It is bound once, and is nil if there is nothing to do.
	finish func(gemm.Region)
}

func newPair(p *batchMatmul, pool *parallel.Pool) *pair {
	f := &pair{batchMatmul: p, pool: pool}
	switch {
	case vector.HalfOf(p.dtype) != nil:
		f.finish = f.round
	case len(p.postOps) > 0:
		f.finish = f.applyPostOps
	}
	return f
}

// multiplyBatch calls multiply for each pair of matrices. That may stop early if the launch is cancelled.
func (d *device) multiplyBatch(p *batchMatmul, multiply func(*pair)) exec.Kernel {
	// A product of this many multiply-adds keeps all threads busy by itself.
	const large = 1 << 23
	w, size := newWalk(p.batch, p.a.batch, p.b.batch), p.rows*p.cols
	pool, tasks := d.poolWithin(w.count), min(w.count, max(w.count*size/grain*p.depth/8, 1))
	if size*p.depth >= large {
		pool, tasks = d.pool, 1
	}
	pairs := make([]*pair, min(d.pool.Threads(), tasks))
	for i := range pairs {
		pairs[i] = newPair(p, pool)
	}
	each := ceilDiv(w.count, tasks)
	return d.tasks(ceilDiv(w.count, each), func(l *exec.Launch, worker, task int) {
		f := pairs[worker]
		for i := task * each; i < min((task+1)*each, w.count) && l.Context.Err() == nil; i++ {
			where, _ := w.run(i, i)
			f.launch, f.firstRow, f.startA, f.startB = l, i*p.rows, p.a.start+where[0], p.b.start+where[1]
			multiply(f)
		}
	})
}

func resultOf[T element](f *pair) []T {
	return view[T](f.launch.Out[0])[f.firstRow*f.cols:][:f.rows*f.cols]
}

// dense describes a matrix of rows by columns whose elements, or whose transpose's, fill data.
func dense[T float](data []T, rows, columns int, transposed bool) gemm.Matrix[T] {
	m := gemm.Matrix[T]{Data: data, Rows: rows, Cols: columns, Stride: columns, Transposed: transposed}
	if transposed {
		m.Stride = rows
	}
	return m
}

// product leaves a cancelled ctx for the kernel to report.
func product[T float](ctx context.Context, pool *parallel.Pool, c, a, b gemm.Matrix[T]) {
	_ = gemm.Multiply(ctx, pool, c, a, b)
}

func multiplyFloats[T float](f *pair) { multiplyInto(resultOf[T](f), f) }

func multiplyInto[T float](c []T, f *pair) {
	left := operandOf[T](&f.a, f.launch.In[0], f.startA, f.rows, f.depth)
	right := operandOf[T](&f.b, f.launch.In[1], f.startB, f.depth, f.cols)
	// The kernel reports a cancelled context.
	_ = gemm.MultiplyThen(f.launch.Context, f.pool, dense(c, f.rows, f.cols, false), left, right, f.finish)
}

func (d *device) multiplyHalves(p *batchMatmul) func(*pair) {
	space := d.newWorkspace(p.rows * p.cols)
	return func(f *pair) {
		f.sums = space.acquire()
		multiplyInto(f.sums, f)
		space.release(f.sums)
		f.sums = nil
	}
}

// round writes a region of a result of halves.
func (f *pair) round(r gemm.Region) {
	out, half := resultOf[uint16](f), vector.HalfOf(f.dtype)
	for row := r.Row; row < r.Row+r.Rows; row++ {
		half.Narrow(out[row*f.cols+r.Col:], f.sums[row*f.cols+r.Col:][:r.Cols])
	}
}

// steps returns how far apart the rows of a matrix are, and its columns.
func (f *matrixLayout) steps() (down, across int) {
	if f.transposed {
		return 1, f.stride
	}
	return f.stride, 1
}

// multiplyIntegers is never given post-ops.
func multiplyIntegers[T integer](p *pair) {
	c, a, b := resultOf[T](p), view[T](p.launch.In[0])[p.startA:], view[T](p.launch.In[1])[p.startB:]
	rowA, innerA := p.a.steps()
	innerB, columnB := p.b.steps()
	clear(c)
	for i := 0; i < p.rows && p.launch.Context.Err() == nil; i++ {
		row := c[i*p.cols:][:p.cols]
		for k := range p.depth {
			scale := a[i*rowA+k*innerA]
			for j := range row {
				row[j] += scale * b[k*innerB+j*columnB]
			}
		}
	}
}
