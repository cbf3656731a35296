package conv

import "github.com/gradwire/gradwire/exec/cpu/internal/parallel"

// WinogradFilterGradient is FilterGradient by Winograd's method. It returns nil where that does not apply or pay.
func WinogradFilterGradient(pool *parallel.Pool, s Shape) *Kernel {
	// A batch is the length of the sums, and each one goes through all the totals.
	const leastSquares, batch = 96, 48
	q := newSquares(s, false)
	if q == nil || q.count < leastSquares || q.in*q.out > mostLifted {
		return nil
	}
	q.batches = partsOf(q.count, batch)
	q.batch = partsOf(q.count, q.batches)
	taps, plane := q.depth()/q.in, q.in*panelWidth
	size, sourceSize, gradientSize := q.panels()*pairs*plane, pairs*q.stride(q.in), pairs*q.stride(q.out)
	shares := sharesOf(q.batches, size)
	parts := min(partsOf(pool.Threads(), shares), q.panels())
	rows, terms, to := multiples(q.in, 1), multiples(q.batch, q.in), multiples(q.in, panelWidth)

	k := &Kernel{pool: pool, shared: shares * size}
	k.then(shares*parts, sourceSize+gradientSize+q.stripSize(max(q.in, q.out)), func(scratch []float32, task int) {
		source, gradient, strip := scratch, scratch[sourceSize:], scratch[sourceSize+gradientSize:]
		totals := k.work[task/parts*size:]
		firstBatch, endBatch := share(q.batches, shares, task/parts)
		firstPanel, endPanel := share(q.panels(), parts, task%parts)
		clear(totals[firstPanel*pairs*plane : endPanel*pairs*plane])
		for index := firstBatch; index < endBatch && !k.stopped(); index++ {
			first, end := share(q.count, q.batches, index)
			q.spread(source, strip, k.with.A, first, end)
			q.toPoints(gradient, strip, q.expand, raster{k.with.B, q.y.places, q.x.places, q.out}, q.size, 0, 0, first, end)
			t := tile{rows: rows, terms: terms[:end-first], to: to, bStride: q.out, ahead: source}
			for pair := range pairs {
				for i := firstPanel; i < endPanel; i++ {
					t.a, t.b = source[pair*q.stride(q.in):], gradient[pair*q.stride(q.out)+i*panelWidth:]
					t.c, t.cols = totals[(i*pairs+pair)*plane:], min(panelWidth, q.out-i*panelWidth)
					t.earlier = t.c
					t.run()
				}
			}
		}
	})
	back := tile{a: filterMatrix(len(q.x.taps)), rows: multiples(taps, 1), terms: multiples(pairs, taps), to: multiples(taps, plane)}
	q.eachPanel(k, taps*plane, func(plain []float32, index int) {
		totals := k.work[index*pairs*plane:]
		addShares(totals, pairs*plane, shares, size)
		q.mixPlanes(plain, totals, back)
		if !finite(plain[:taps*plane]) {
			k.spoiled.Store(true)
		}
		q.unpack(k.with.Out, plain, q.panel(index))
	})
	return k
}
