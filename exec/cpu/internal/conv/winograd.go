package conv

import (
	"math"

	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
)

const (
	pairs = side * side
	// mostSquares bounds a batch, which is the squares that are transformed together.
	mostSquares = 72
)

// squares cuts a sweep into squares of the result, of which each takes 6×6 pixels of the source.
// At each pair of points, a batch of them is one matrix product.
type squares struct {
	*sweep
	// size is the side of a square of the result. An image has down × across of them.
	size, down, across, count int
	collapse, expand          mix
	// batch is the most squares in a batch.
	batch, batches int
}

// newSquares returns nil unless the method applies, and saves enough to pay for its transforms.
func newSquares(s Shape, transposed bool) *squares {
	// The filters grow by up to four times, and with few squares it is reading them that takes the time.
	const leastChannels, leastSquares, mostChannels = 16, 12, 2048
	sweeps, taps := s.sweeps(transposed), s.X.Taps
	if len(sweeps) != 1 || s.Groups > 1 || taps != s.Y.Taps || taps != 3 && taps != 5 ||
		max(s.Y.Stride, s.X.Stride, s.Y.Dilation, s.X.Dilation) > 1 ||
		min(s.Channels, s.Filters) < leastChannels || max(s.Channels, s.Filters) > mostChannels {
		return nil
	}
	q := &squares{sweep: sweeps[0], size: side + 1 - taps, collapse: collapse4, expand: expand4}
	if q.size == 2 {
		q.collapse, q.expand = collapse2, expand2
	}
	q.down, q.across = partsOf(q.y.places, q.size), partsOf(q.x.places, q.size)
	q.count = q.images * q.down * q.across
	if q.count < leastSquares || 2*pairs*q.down*q.across > q.y.places*q.x.places*taps*taps {
		return nil
	}
	return q
}

// divide chooses the batches, and returns into how many parts to cut the panels. It counts cycles, roughly.
func (q *squares) divide(threads int) (bestParts int) {
	const spreadCost, streamCost, spillFactor = 16, 5, 1.15
	least := math.Inf(1)
	for batch := range cuts(q.count) {
		if batch > mostSquares {
			continue
		}
		perPanel := float64(pairs * q.in * (batch + streamCost))
		if pairs*batch*q.in > cached {
			perPanel *= spillFactor
		}
		for panels := range cuts(q.panels()) {
			batches, parts := partsOf(q.count, batch), partsOf(q.panels(), panels)
			cost := float64(partsOf(batches*parts, threads)) * (float64(spreadCost*batch*q.in) + float64(panels)*perPanel)
			if cost < least {
				least, q.batch, q.batches, bestParts = cost, batch, batches, parts
			}
		}
	}
	return bestParts
}

// stride returns the distance between pairs of points in a batch, where a square has width elements.
// One line more keeps them out of each other's sets of the cache.
func (q *squares) stride(width int) int { return q.batch*width + panelWidth }

// stripSize is the scratch that toPoints needs.
func (q *squares) stripSize(channels int) int {
	return 2 * side * ((min(q.batch, q.across)*q.size+side)*channels + panelWidth)
}

// toPoints transforms the squares from first up to end into dst: [pair][square][channel]. They take reach × reach
// pixels of the images, the first of them from (top, left).
func (q *squares) toPoints(dst, strip []float32, m mix, images raster, reach, top, left, first, end int) {
	channels, stride := images.channels, q.stride(images.channels)
	for at := first; at < end; {
		count := min(q.across-at%q.across, end-at)
		image, y, x := at/q.across/q.down, top+at/q.across%q.down*q.size, left+at%q.across*q.size
		pixels := (count-1)*q.size + reach
		length, pitch := pixels*channels, pixels*channels+panelWidth

		t := transform{dst: strip, dstStride: pitch, src: strip[side*pitch:], srcStride: pitch, count: 1, width: length}
		if from, to := images.clip(x, pixels); y >= 0 && y+reach <= images.height && from < to {
			for row := range side {
				clear(strip[row*pitch:][:from*channels])
				clear(strip[row*pitch:][to*channels : length])
			}
			t.dst, t.width = strip[from*channels:], (to-from)*channels
			t.src, t.srcStride = images.from(image, y, x+from), images.width*channels
		} else {
			for row := range reach {
				images.copyRow(t.src[row*pitch:][:length], channels, image, y+row, x)
			}
		}
		t.run(m)

		t = transform{dstStride: stride, dstStep: channels, srcStride: channels, srcStep: q.size * channels, count: count, width: channels}
		for row := range side {
			t.dst, t.src = dst[row*side*stride+(at-first)*channels:], strip[row*pitch:]
			t.run(m)
		}
		at += count
	}
}

func (q *squares) spread(dst, strip, source []float32, first, end int) {
	q.toPoints(dst, strip, spread, raster{source, q.y.size, q.x.size, q.in}, side, q.y.start, q.x.start, first, end)
}

// Winograd plans the convolution, or its transpose, by Winograd's method. It returns nil where that
// does not apply or pay. packedOnce says that packing will not be paid for in each run.
func Winograd(pool *parallel.Pool, s Shape, transposed, packedOnce bool) *Layer {
	const repacked = 48
	q := newSquares(s, transposed)
	if q == nil || !packedOnce && q.count < repacked {
		return nil
	}
	parts, panelSize := q.divide(pool.Threads()), pairs*q.in*panelWidth
	pointsSize, productsSize := pairs*q.stride(q.in), pairs*q.stride(panelWidth)
	rows, to, terms := multiples(q.batch, q.in), multiples(q.batch, panelWidth), multiples(q.in, 1)
	k := &Kernel{pool: pool}
	k.then(q.batches*parts, productsSize+pointsSize+q.stripSize(q.in), func(scratch []float32, task int) {
		products, atPoints, strip := scratch, scratch[productsSize:], scratch[productsSize+pointsSize:]
		first, end := share(q.count, q.batches, task/parts)
		q.spread(atPoints, strip, k.with.A, first, end)
		var from, places [mostSquares * 4 * 4]int32
		pixels := q.locate(from[:], places[:], first, end)

		firstPanel, endPanel := share(q.panels(), parts, task%parts)
		for index := firstPanel; index < endPanel; index++ {
			t := tile{rows: rows[:end-first], to: to, bStride: panelWidth, cols: panelWidth}
			for pair := range pairs {
				t.a, t.c = atPoints[pair*q.stride(q.in):], products[pair*q.stride(panelWidth):]
				t.sum(terms, k.with.B[index*panelSize+pair*q.in*panelWidth:], nil, 0, 0)
			}
			if !q.toPixels(products, end-first) {
				k.spoiled.Store(true)
				return
			}
			p := q.panel(index)
			t = tile{a: products, rows: from[:pixels], terms: terms[:1], b: ones[:], lanewise: true, c: k.with.Out[p.filter:], to: places[:], cols: p.cols}
			t.finishWith(&k.with.Epilogue, p.filter, p.filter)
			t.run()
		}
	})
	return &Layer{Pack: q.packer(pool), Packed: q.panels() * panelSize, Apply: k}
}

// ones lets a tile do nothing but its epilogue.
var ones = [panelWidth]float32{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}

// toPixels collapses one panel's products in place. It reports whether they came out finite.
func (q *squares) toPixels(products []float32, count int) bool {
	stride := q.stride(panelWidth)
	t := transform{dst: products, src: products, width: count * panelWidth}
	t.dstStride, t.srcStride, t.dstStep, t.srcStep, t.count = side*stride, side*stride, stride, stride, side
	t.run(q.collapse)
	t.dstStride, t.srcStride, t.dstStep, t.srcStep, t.count = stride, stride, side*stride, side*stride, q.size
	t.run(q.collapse)
	return t.spoiled == 0
}

// locate lists where toPixels leaves each pixel that is inside the result, and where it belongs. It returns their number.
func (q *squares) locate(from, to []int32, first, end int) (pixels int) {
	stride := q.stride(panelWidth)
	for at := first; at < end; at++ {
		image, top, left := at/q.across/q.down, at/q.across%q.down*q.size, at%q.across*q.size
		for y := range min(q.size, q.y.places-top) {
			for x := range min(q.size, q.x.places-left) {
				from[pixels] = int32((y*side+x)*stride + (at-first)*panelWidth)
				to[pixels] = int32(((image*q.y.places+top+y)*q.x.places + left + x) * q.out)
				pixels++
			}
		}
	}
	return pixels
}

// packer takes the filters to the points: [panel][pair][channel][panelWidth].
func (q *squares) packer(pool *parallel.Pool) *Kernel {
	taps, plane := q.depth()/q.in, q.in*panelWidth
	matrix, rows, terms, to := filterMatrix(len(q.x.taps)), multiples(pairs, taps), multiples(taps, 1), multiples(pairs, plane)
	k := &Kernel{pool: pool}
	q.eachPanel(k, taps*plane, func(plain []float32, index int) {
		q.pack(plain, k.with.A, q.panel(index))
		q.mixPlanes(k.with.Out[index*pairs*plane:], plain, tile{a: matrix, rows: rows, terms: terms, to: to})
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

// WinogradFilterGradient is FilterGradient by Winograd's method. It returns nil where that does not apply or pay.
func WinogradFilterGradient(pool *parallel.Pool, s Shape) *Kernel {
	// A batch is the length of the sums, and each one goes through all the totals.
	const leastSquares, batch = 96, 48
	q := newSquares(s, false)
	if q == nil || q.count < leastSquares {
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
