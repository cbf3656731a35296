package cpu

import (
	"context"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/gemm"
	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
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

func (d *device) multiply(p *batchMatmul) exec.Kernel {
	if p.depth == 0 {
		return clearOutput
	}
	switch p.dtype {
	case tensor.Float32:
		return multiplyBatch(d, p, multiplyFloats[float32])
	case tensor.Float64:
		return multiplyBatch(d, p, multiplyFloats[float64])
	case tensor.Int32:
		return multiplyBatch(d, p, multiplyIntegers[int32])
	}
	return multiplyBatch(d, p, multiplyIntegers[int64]) // uint64 wraps alike
}

// multiplier sets c to the product of one pair of matrices. It may stop early if ctx is cancelled.
type multiplier[T number] func(ctx context.Context, pool *parallel.Pool, p *batchMatmul, c, a, b []T, finish func(gemm.Region))

func multiplyBatch[T number](d *device, p *batchMatmul, multiply multiplier[T]) exec.Kernel {
	// A product of this many multiply-adds keeps all threads busy by itself.
	const large = 1 << 23
	w, size := newWalk(p.batch, p.a.batch, p.b.batch), p.rows*p.cols
	pool, tasks := d.poolWithin(w.count), min(w.count, max(w.count*size/grain*p.depth/8, 1))
	if size*p.depth >= large {
		pool, tasks = d.pool, 1
	}
	runners := make([]*postOpRunner, min(d.pool.Threads(), tasks))
	for i := range runners {
		runners[i] = newPostOpRunner(p)
	}
	each := ceilDiv(w.count, tasks)
	return d.tasks(ceilDiv(w.count, each), func(l *exec.Launch, worker, task int) {
		out, a, b, f := view[T](l.Out[0]), view[T](l.In[0]), view[T](l.In[1]), runners[worker]
		for i := task * each; i < min((task+1)*each, w.count) && l.Context.Err() == nil; i++ {
			where, _ := w.run(i, i)
			f.launch, f.firstRow = l, i*p.rows
			multiply(l.Context, pool, p, out[i*size:][:size], a[p.a.start+where[0]:], b[p.b.start+where[1]:], f.finish)
		}
	})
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

func multiplyFloats[T float](ctx context.Context, pool *parallel.Pool, p *batchMatmul, c, a, b []T, finish func(gemm.Region)) {
	left, right := matrixOf(&p.a, a, p.rows, p.depth), matrixOf(&p.b, b, p.depth, p.cols)
	_ = gemm.MultiplyThen(ctx, pool, dense(c, p.rows, p.cols, false), left, right, finish) // the kernel reports a cancelled ctx
}

// steps returns how far apart the rows of a matrix are, and its columns.
func (f *matrixLayout) steps() (down, across int) {
	if f.transposed {
		return 1, f.stride
	}
	return f.stride, 1
}

// multiplyIntegers is never given post-ops.
func multiplyIntegers[T integer](ctx context.Context, _ *parallel.Pool, p *batchMatmul, c, a, b []T, _ func(gemm.Region)) {
	rowA, innerA := p.a.steps()
	innerB, columnB := p.b.steps()
	clear(c)
	for i := 0; i < p.rows && ctx.Err() == nil; i++ {
		row := c[i*p.cols:][:p.cols]
		for k := range p.depth {
			scale := a[i*rowA+k*innerA]
			for j := range row {
				row[j] += scale * b[k*innerB+j*columnB]
			}
		}
	}
}
