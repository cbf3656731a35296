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
	// The shared space ends with a mark for each panel and channel, which is 1 if any of their gradients is blurred.
	marks := func(index int) []float32 { return k.work[k.shared-(index+1)*q.in:][:q.in] }
	channels, weights := multiples(q.in, panelWidth), peakWeights(lifting(len(q.x.taps)))
	from, columns := grid(channels, back.to), grid(channels, make([]int32, taps))
	q.eachPanel(k, (taps+1)*plane, func(plain []float32, index int) {
		p, totals := q.panel(index), k.work[index*pairs*plane:]
		addShares(totals, pairs*plane, shares, size)
		q.mixPlanes(plain, totals, back)
		q.unpack(k.with.Out, plain, p)

		s := newScreen(weights, &Epilogue{}, p)
		s.values, s.stride, s.peaks = totals, plane, plain[taps*plane:][:plane]
		s.measure()
		s.values, s.from, s.columns = plain, from, columns
		clear(marks(index))
		for s.nextBlurred(func(lane int, bound float64) bool {
			return lane < p.cols && q.gradientExceeds(&k.with, s.at/taps, s.at%taps, p.filter+lane, bound)
		}) {
			marks(index)[s.at/taps] = 1
			s.at += taps - s.at%taps
		}
	})
	if !q.sumGradient(k, marks, func(totals []float32, index int) {
		p := q.panel(index)
		for term, weight := range q.weights {
			for lane := 0; lane < p.cols && marks(index)[term%q.in] != 0; lane++ {
				k.with.Out[p.weight+lane*q.outStride+int(weight)] = totals[term*panelWidth+lane]
			}
		}
	}) {
		return nil
	}
	k.shared += partsOf(q.panels()*q.in, panelWidth) * panelWidth
	return k
}

// gradientExceeds reports whether the squares of the terms of one weight's gradient add up to more than bound.
func (q *squares) gradientExceeds(with *Operands, channel, tap, filter int, bound float64) bool {
	source, response := q.source(with.A), raster{with.B, q.y.places, q.x.places, q.out}
	down, across := q.y.start+tap/len(q.x.taps), q.x.start+tap%len(q.x.taps)
	first, end := source.clip(across, q.x.places)
	for row := 0; row < q.images*q.y.places && first < end; row++ {
		image, y := row/q.y.places, row%q.y.places
		if !source.holds(y+down, 0) {
			continue
		}
		pixels, gradients := source.from(image, y+down, first+across)[channel:], response.from(image, y, first)[filter:]
		for x := range end - first {
			term := float64(pixels[x*q.in]) * float64(gradients[x*q.out])
			if bound -= term * term; bound < 0 {
				return true
			}
		}
	}
	return false
}
