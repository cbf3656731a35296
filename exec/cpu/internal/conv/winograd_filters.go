package conv

import "github.com/gradwire/gradwire/exec/cpu/internal/parallel"

// Lifted to the points, 3×3 filters are four times as large. Where few squares use them, reading
// that much would take longer than the products do, so they are lifted late: in each run, a slab of channels at a time.
const (
	slab = 64
	// slabPlane is the distance between the taps or points of a slab while it is lifted.
	slabPlane = (slab + 1) * panelWidth
	// liftingSize is the scratch for a slab lifted along one axis, and one row of it along both.
	liftingSize = (3*side + side) * slabPlane
)

// latePacker lays the filters out as [panel][slab][tap][channel][panelWidth].
func (q *squares) latePacker(pool *parallel.Pool) *Kernel {
	bySlab := *q.sweep
	var weights []int32
	for first := 0; first < q.in; first += slab {
		for tap := range 3 * 3 {
			weights = append(weights, q.weights[tap*q.in+first:][:min(slab, q.in-first)]...)
		}
	}
	bySlab.order(weights)
	k := &Kernel{pool: pool}
	q.eachPanel(k, 0, func(_ []float32, index int) {
		bySlab.pack(k.with.Out[index*q.depth()*panelWidth:], k.with.A, q.panel(index))
	})
	return k
}

// multiplyLifted makes one panel's products at every pair of points. t has the rows, and terms for every channel.
func (q *squares) multiplyLifted(t tile, products, atPoints, filters []float32) {
	terms := t.terms
	for pair := range pairs {
		t.a, t.c = atPoints[pair*q.stride(q.in):], products[pair*q.stride(panelWidth):]
		t.sum(terms, filters[pair*q.in*panelWidth:], nil, 0, 0)
	}
}

// liftAndMultiply is multiplyLifted for filters from latePacker.
func (q *squares) liftAndMultiply(t tile, products, atPoints, filters, scratch []float32) {
	terms, half, row := t.terms, scratch[side*slabPlane:], scratch
	// Each of the products prefetches a quarter of a tap of the next slab.
	t.aheadBytes = partsOf(2*4*panelWidth, 4*t.tiles())
	for first := 0; first < q.in; first += slab {
		t.terms = terms[first:min(first+slab, q.in)]
		width := len(t.terms) * panelWidth
		mixing := transform{dst: half, dstStride: 3 * slabPlane, dstStep: slabPlane, src: filters, srcStride: 3 * width, srcStep: width, count: 3, width: width}
		mixing.run(lift)
		filters = filters[3*3*width:]
		for pair := range pairs {
			if pair%side == 0 {
				mixing = transform{dst: row, dstStride: slabPlane, src: half[pair/side*3*slabPlane:], srcStride: slabPlane, count: 1, width: width}
				mixing.run(lift)
			}
			t.a, t.b, t.c = atPoints[pair*q.stride(q.in):], row[pair%side*slabPlane:], products[pair*q.stride(panelWidth):]
			if t.ahead = filters[min(pair*width/4, len(filters)):]; first > 0 {
				t.earlier = t.c
			}
			t.run()
		}
	}
}

// packer gives each panel its filters at the points, [pair][channel][panelWidth], and then as they are, [tap][channel][panelWidth].
func (q *squares) packer(pool *parallel.Pool) *Kernel {
	taps, plane := q.depth()/q.in, q.in*panelWidth
	matrix, rows, terms, to := filterMatrix(len(q.x.taps)), multiples(pairs, taps), multiples(taps, 1), multiples(pairs, plane)
	k := &Kernel{pool: pool}
	q.eachPanel(k, 0, func(_ []float32, index int) {
		lifted := k.with.Out[index*(pairs+taps)*plane:]
		plain := lifted[pairs*plane:]
		q.pack(plain, k.with.A, q.panel(index))
		q.mixPlanes(lifted, plain, tile{a: matrix, rows: rows, terms: terms, to: to})
	})
	return k
}

// mixPlanes multiplies planes of [channel][panelWidth] by the matrix that t describes.
func (q *squares) mixPlanes(dst, src []float32, t tile) {
	t.bStride, t.cols, t.ahead = q.in*panelWidth, panelWidth, src
	for channel := range q.in {
		t.c, t.b = dst[channel*panelWidth:], src[channel*panelWidth:]
		t.run()
	}
}
