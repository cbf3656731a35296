package gemm

import (
	"context"
	"slices"
	"sync"

	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
)

// A multiplier runs the products of one element type.
type multiplier[T float] struct {
	choose     func(a, b Matrix[T]) *method[T]
	products   sync.Pool
	workspaces sync.Pool
}

// A product is the state that the tasks of one multiplication share.
type product[T float] struct {
	partition
	ctx        context.Context
	method     *method[T]
	c          Matrix[T]
	a, b       Operand[T]
	finish     func(Region) // or nil
	splitSums  []float64    // one dense result for each split, when there are several
	workspaces *sync.Pool
	task       func(worker, task int) // run, bound once so that it is allocated once
}

// A workspace is the memory of one running task.
type workspace[T float] struct {
	scratch []T
	partial []T
	sums    []float64
	// left and right hold widened pieces of operands.
	left, right []T
}

func (m *multiplier[T]) multiply(ctx context.Context, pool *parallel.Pool, c Matrix[T], a, b Operand[T], finish func(Region)) error {
	if c.Transposed || c.packed || a.packed || c.Rows != a.Rows || c.Cols != b.Cols || a.Cols != b.Rows {
		panic("gemm: the shapes do not agree")
	}
	if !c.fits() || !a.fits() || !b.fits() {
		panic("gemm: a matrix reaches outside its data")
	}
	if c.Rows == 0 || c.Cols == 0 {
		return ctx.Err()
	}
	if a.Cols == 0 {
		if c.clear(); finish != nil {
			finish(Region{Rows: c.Rows, Cols: c.Cols})
		}
		return ctx.Err()
	}
	a.Matrix = a.untransposed()
	if a.Transposed && c.Cols == 1 && c.Stride == 1 && finish == nil && !b.packed {
		// As a row vector times a matrix, this reads the matrix in storage order.
		c, a, b = dense(c.Data, 1, c.Rows), b.transpose(), a.transpose()
	}

	p, ok := m.products.Get().(*product[T])
	if !ok {
		p = &product[T]{workspaces: &m.workspaces}
		p.task = p.run
	}
	p.ctx, p.method, p.c, p.a, p.b, p.finish = ctx, m.choose(a.Matrix, b.Matrix), c, a, b, finish
	p.compute(pool)
	p.ctx, p.c.Data, p.a, p.b, p.finish = nil, nil, Operand[T]{}, Operand[T]{}, nil
	m.products.Put(p)
	return ctx.Err()
}

func (p *product[T]) compute(pool *parallel.Pool) {
	p.partition = newPartition(p.method, p.c.Rows, p.c.Cols, p.a.Cols, pool.Threads())
	if !p.shared {
		pool = nil
	}
	if p.splits.parts == 1 {
		pool.For(p.tasks(), p.task)
		return
	}
	p.splitSums = resized(p.splitSums, p.splits.parts*p.c.Rows*p.c.Cols)
	pool.For(p.tasks(), p.task)
	total := p.sumsOf(0)
	for split := 1; split < p.splits.parts; split++ {
		addTo(total, p.sumsOf(split))
	}
	if round(p.c, total); p.finish != nil {
		p.finish(Region{Rows: p.c.Rows, Cols: p.c.Cols})
	}
}

func (p *product[T]) sumsOf(split int) Matrix[float64] {
	return dense(p.splitSums[split*p.c.Rows*p.c.Cols:], p.c.Rows, p.c.Cols)
}

func (p *product[T]) run(_, task int) {
	if p.ctx.Err() != nil {
		return
	}
	region, split := task/p.splits.parts, task%p.splits.parts
	i, rows := p.rows.part(region / p.cols.parts)
	j, cols := p.cols.part(region % p.cols.parts)
	k, depth := p.splits.part(split)
	c, a, b := p.c.block(i, j, rows, cols), p.a.block(i, k, rows, depth), p.b.block(k, j, depth, cols)

	w, ok := p.workspaces.Get().(*workspace[T])
	if !ok {
		w = new(workspace[T])
	}
	w.scratch = resized(w.scratch, p.method.scratch)
	switch {
	case p.splits.parts > 1:
		p.sumSpans(w, p.sumsOf(split).block(i, j, rows, cols), a, b)
	case depth > p.method.span:
		w.sums = resized(w.sums, rows*cols)
		sums := dense(w.sums, rows, cols)
		p.sumSpans(w, sums, a, b)
		round(c, sums)
	default:
		p.sumBlocks(w, c, a, b)
	}
	p.workspaces.Put(w)
	if p.finish != nil && p.splits.parts == 1 {
		p.finish(Region{i, j, rows, cols})
	}
}

// sumSpans stores a*b in sums, rounding to T only within each span of the depth.
func (p *product[T]) sumSpans(w *workspace[T], sums Matrix[float64], a, b Operand[T]) {
	w.partial = resized(w.partial, sums.Rows*sums.Cols)
	partial := dense(w.partial, sums.Rows, sums.Cols)
	sums.clear()
	for k := 0; k < a.Cols && p.ctx.Err() == nil; k += p.method.span {
		depth := min(p.method.span, a.Cols-k)
		p.sumBlocks(w, partial, a.block(0, k, a.Rows, depth), b.block(k, 0, depth, b.Cols))
		addTo(sums, partial)
	}
}

// sumBlocks stores a*b in c, for a depth of at most one span.
func (p *product[T]) sumBlocks(w *workspace[T], c Matrix[T], a, b Operand[T]) {
	for k := 0; k < a.Cols && p.ctx.Err() == nil; k += p.method.depth {
		depth := min(p.method.depth, a.Cols-k)
		if left, right := a.block(0, k, a.Rows, depth), b.block(k, 0, depth, b.Cols); a.format == nil && b.format == nil {
			p.method.apply(w.scratch, c, left.Matrix, right.Matrix, k > 0)
		} else {
			p.method.applyToHalves(w, c, left, right, k > 0)
		}
	}
}

func addTo[T float](sums Matrix[float64], terms Matrix[T]) {
	for i := range sums.Rows {
		to := sums.row(i)
		for j, v := range terms.row(i) {
			to[j] += float64(v)
		}
	}
}

func round[T float](c Matrix[T], sums Matrix[float64]) {
	for i := range c.Rows {
		to := c.row(i)
		for j, v := range sums.row(i) {
			to[j] = T(v)
		}
	}
}

// resized returns n elements of unspecified value, in s if it has room.
func resized[T float](s []T, n int) []T {
	return slices.Grow(s[:0], n)[:n]
}
