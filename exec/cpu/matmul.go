package cpu

import (
	"context"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/gemm"
	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
)

func init() {
	register("matmul", byInput(matmul(multiplyFloats[float32]), matmul(multiplyFloats[float64]),
		matmul(multiplyIntegers[int32]), matmul(multiplyIntegers[int64])))
}

// multiplier sets c to the product of one pair of dense matrices. It may stop early if ctx is cancelled.
type multiplier[T number] func(ctx context.Context, pool *parallel.Pool, p *geom.Product, c, a, b []T)

func matmul[T number](multiply multiplier[T]) builder {
	return func(d *device, c *ops.Call) exec.Kernel {
		p := geom.NewProduct(c, c.Inputs[0].Shape, c.Inputs[1].Shape)
		if p.BatchB.Size() == 1 && !p.TransposeA {
			// One b for the whole batch: its matrices are the rows of one tall one.
			p.Rows, p.BatchA = p.Rows*p.BatchA.Size(), nil
		}
		batch, _ := geom.Broadcast(p.BatchA, p.BatchB)
		w := broadcastWalk(batch, p.BatchA, p.BatchB)
		sizeA, sizeB, sizeC := p.Rows*p.InnerA, p.InnerA*p.Columns, p.Rows*p.Columns
		pool := d.poolWithin(w.count)
		return then(d.over(w.count, sizeC*p.InnerA/8, func(l *exec.Launch, from, to int) {
			out, a, b := view[T](l.Out[0]), view[T](l.In[0]), view[T](l.In[1])
			for i := from; i < to; i++ {
				where, _ := w.run(i, to)
				multiply(l.Context, pool, &p, out[i*sizeC:][:sizeC], a[where[0]*sizeA:][:sizeA], b[where[1]*sizeB:][:sizeB])
			}
		}), func(l *exec.Launch) error { return l.Context.Err() })
	}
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

func multiplyFloats[T float](ctx context.Context, pool *parallel.Pool, p *geom.Product, c, a, b []T) {
	product(ctx, pool, dense(c, p.Rows, p.Columns, false), dense(a, p.Rows, p.InnerA, p.TransposeA), dense(b, p.InnerA, p.Columns, p.TransposeB))
}

func multiplyIntegers[T integer](ctx context.Context, _ *parallel.Pool, p *geom.Product, c, a, b []T) {
	rowA, innerA, innerB, columnB := p.InnerA, 1, p.Columns, 1
	if p.TransposeA {
		rowA, innerA = 1, p.Rows
	}
	if p.TransposeB {
		innerB, columnB = 1, p.InnerA
	}
	clear(c)
	for i := 0; i < p.Rows && ctx.Err() == nil; i++ {
		row := c[i*p.Columns:][:p.Columns]
		for k := range p.InnerA {
			factor := a[i*rowA+k*innerA]
			for j := range row {
				row[j] += factor * b[k*innerB+j*columnB]
			}
		}
	}
}
