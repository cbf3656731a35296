package conv

import "github.com/gradwire/gradwire/exec/cpu/internal/parallel"

// Once transformed, 3×3 filters are four times as large. Where few image tiles use them, reading that much would
// take longer than the products do, so they are transformed on the fly: in each run, a chunk of channels at a time.
const (
	chunk = 64
	// chunkPlane is the distance between the taps or points of a chunk while it is transformed.
	chunkPlane = (chunk + 1) * panelWidth
	// filterScratch is the scratch for a chunk transformed along one axis, and one row of it along both.
	filterScratch = (3*side + side) * chunkPlane
)

// onTheFlyPacker lays the filters out as [panel][chunk][tap][channel][panelWidth].
func (q *winograd) onTheFlyPacker(pool *parallel.Pool) *Kernel {
	byChunk := *q.subconv
	var weights []int32
	for first := 0; first < q.in; first += chunk {
		for tap := range 3 * 3 {
			weights = append(weights, q.weights[tap*q.in+first:][:min(chunk, q.in-first)]...)
		}
	}
	byChunk.order(weights)
	k := &Kernel{pool: pool}
	q.eachPanel(k, 0, func(_ []float32, index int) {
		byChunk.pack(k.args.Out[index*q.depth()*panelWidth:], k.args.A, q.panel(index))
	})
	return k
}

// multiplyTransformed makes one panel's products at every pair of points. t has the rows, and terms for every channel.
func (q *winograd) multiplyTransformed(t tile, products, atPoints, filters []float32) {
	terms := t.terms
	for pair := range pairs {
		t.a, t.c = atPoints[pair*q.stride(q.in):], products[pair*q.stride(panelWidth):]
		t.sum(terms, filters[pair*q.in*panelWidth:], nil, 0, 0)
	}
}

// transformAndMultiply is multiplyTransformed for filters from onTheFlyPacker.
func (q *winograd) transformAndMultiply(t tile, products, atPoints, filters, scratch []float32) {
	terms, half, row := t.terms, scratch[side*chunkPlane:], scratch
	// Each of the products prefetches a quarter of a tap of the next chunk.
	t.prefetchBytes = ceilDiv(2*4*panelWidth, 4*t.tiles())
	for first := 0; first < q.in; first += chunk {
		t.terms = terms[first:min(first+chunk, q.in)]
		width := len(t.terms) * panelWidth
		step := transform{dst: half, dstStride: 3 * chunkPlane, dstStep: chunkPlane, count: 3, width: width}
		step.src, step.srcStride, step.srcStep = filters, 3*width, width
		step.run(filterTransform)
		filters = filters[3*3*width:]
		for pair := range pairs {
			if pair%side == 0 {
				src := half[pair/side*3*chunkPlane:]
				step = transform{dst: row, dstStride: chunkPlane, src: src, srcStride: chunkPlane, count: 1, width: width}
				step.run(filterTransform)
			}
			t.a, t.b, t.c = atPoints[pair*q.stride(q.in):], row[pair%side*chunkPlane:], products[pair*q.stride(panelWidth):]
			if t.prefetch = filters[min(pair*width/4, len(filters)):]; first > 0 {
				t.partial = t.c
			}
			t.run()
		}
	}
}

// packer gives each panel its filters at the points, [pair][channel][panelWidth], and then as they are, [tap][channel][panelWidth].
func (q *winograd) packer(pool *parallel.Pool) *Kernel {
	taps, plane := q.depth()/q.in, q.in*panelWidth
	matrix, rows, terms, to := filterMatrix(len(q.x.taps)), multiples(pairs, taps), multiples(taps, 1), multiples(pairs, plane)
	k := &Kernel{pool: pool}
	q.eachPanel(k, 0, func(_ []float32, index int) {
		transformed := k.args.Out[index*(pairs+taps)*plane:]
		plain := transformed[pairs*plane:]
		q.pack(plain, k.args.A, q.panel(index))
		q.transformPlanes(transformed, plain, tile{a: matrix, rows: rows, terms: terms, to: to})
	})
	return k
}

// transformPlanes multiplies planes of [channel][panelWidth] by the matrix that t describes.
func (q *winograd) transformPlanes(dst, src []float32, t tile) {
	t.bStride, t.cols, t.prefetch = q.in*panelWidth, panelWidth, src
	for channel := range q.in {
		t.c, t.b = dst[channel*panelWidth:], src[channel*panelWidth:]
		t.run()
	}
}
