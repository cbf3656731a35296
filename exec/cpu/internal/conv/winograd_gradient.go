package conv

import "github.com/gradwire/gradwire/exec/cpu/internal/parallel"

// WinogradFilterGradient is FilterGradient by Winograd's method. It returns nil where that does not apply or pay.
func WinogradFilterGradient(pool *parallel.Pool, s Shape) *Kernel {
	// A batch is the length of the sums, and each one goes through all the totals.
	const minTiles, batch = 96, 48
	q := newWinograd(s, false)
	if q == nil || q.count < minTiles || q.in*q.out > maxTransformed {
		return nil
	}
	q.batches = ceilDiv(q.count, batch)
	q.batch = ceilDiv(q.count, q.batches)
	taps, plane := q.depth()/q.in, q.in*panelWidth
	size, sourceSize, gradientSize := q.panels()*pairs*plane, pairs*q.stride(q.in), pairs*q.stride(q.out)
	partials := partialCount(q.batches, size)
	parts := min(ceilDiv(pool.Threads(), partials), q.panels())
	rows, terms, to := multiples(q.in, 1), multiples(q.batch, q.in), multiples(q.in, panelWidth)

	k := &Kernel{pool: pool, shared: partials * size}
	k.addPhase(partials*parts, sourceSize+gradientSize+q.stripSize(max(q.in, q.out)), func(scratch []float32, task int) {
		source, gradient, strip := scratch, scratch[sourceSize:], scratch[sourceSize+gradientSize:]
		totals := k.work[task/parts*size:]
		firstBatch, endBatch := partRange(q.batches, partials, task/parts)
		firstPanel, endPanel := partRange(q.panels(), parts, task%parts)
		clear(totals[firstPanel*pairs*plane : endPanel*pairs*plane])
		for index := firstBatch; index < endBatch && !k.stopped(); index++ {
			first, end := partRange(q.count, q.batches, index)
			q.transformInput(source, strip, k.args.A, first, end)
			q.toPoints(gradient, strip, q.gradient, imageBatch{k.args.B, q.y.outputs, q.x.outputs, q.out}, q.size, 0, 0, first, end)
			t := tile{rows: rows, terms: terms[:end-first], to: to, bStride: q.out, prefetch: source}
			for pair := range pairs {
				for i := firstPanel; i < endPanel; i++ {
					t.a, t.b = source[pair*q.stride(q.in):], gradient[pair*q.stride(q.out)+i*panelWidth:]
					t.c, t.cols = totals[(i*pairs+pair)*plane:], min(panelWidth, q.out-i*panelWidth)
					t.partial = t.c
					t.run()
				}
			}
		}
	})
	back := tile{a: filterMatrix(len(q.x.taps)), rows: multiples(taps, 1), terms: multiples(pairs, taps), to: multiples(taps, plane)}
	// The shared space ends with a flag for each panel and channel, which is 1 if any of their gradients is inaccurate.
	flags := func(index int) []float32 { return k.work[k.shared-(index+1)*q.in:][:q.in] }
	channels, weights := multiples(q.in, panelWidth), peakWeights(scaledEvaluation(len(q.x.taps)))
	from, columns := grid(channels, back.to), grid(channels, make([]int32, taps))
	q.eachPanel(k, (taps+1)*plane, func(plain []float32, index int) {
		p, totals := q.panel(index), k.work[index*pairs*plane:]
		addPartials(totals, pairs*plane, partials, size)
		q.transformPlanes(plain, totals, back)
		q.unpack(k.args.Out, plain, p)

		s := newOutlierCheck(weights, &Epilogue{}, p)
		s.values, s.stride, s.peaks = totals, plane, plain[taps*plane:][:plane]
		s.measure()
		s.values, s.from, s.columns = plain, from, columns
		clear(flags(index))
		for s.nextInaccurate(func(lane int, bound float64) bool {
			return lane < p.cols && q.gradientExceeds(&k.args, s.at/taps, s.at%taps, p.filter+lane, bound)
		}) {
			flags(index)[s.at/taps] = 1
			s.at += taps - s.at%taps
		}
	})
	if !q.sumGradient(k, flags, func(totals []float32, index int) {
		p := q.panel(index)
		for term, weight := range q.weights {
			for lane := 0; lane < p.cols && flags(index)[term%q.in] != 0; lane++ {
				k.args.Out[p.weight+lane*q.outStride+int(weight)] = totals[term*panelWidth+lane]
			}
		}
	}) {
		return nil
	}
	k.shared += ceilDiv(q.panels()*q.in, panelWidth) * panelWidth
	return k
}

// gradientExceeds reports whether the squares of the terms of one weight's gradient add up to more than bound.
func (q *winograd) gradientExceeds(args *Operands, channel, tap, filter int, bound float64) bool {
	source, response := q.source(args.A), imageBatch{args.B, q.y.outputs, q.x.outputs, q.out}
	down, across := q.y.start+tap/len(q.x.taps), q.x.start+tap%len(q.x.taps)
	first, end := source.clip(across, q.x.outputs)
	for row := 0; row < q.images*q.y.outputs && first < end; row++ {
		image, y := row/q.y.outputs, row%q.y.outputs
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
