package conv

import (
	"math"

	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
)

const (
	pairs = side * side
	// mostSquares bounds a batch, which is the squares that are transformed together.
	mostSquares = 72
	// mostLifted bounds the channels times the filters that are ever held at all pairs of points.
	mostLifted = 1 << 18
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
	const leastChannels, leastSquares, mostChannels = 16, 9, 2048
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
func (q *squares) divide(threads int, late bool) (bestParts int) {
	const spreadCost, spillFactor = 16, 1.15
	// Fetching the filters costs as much as so many squares more.
	least, fetchCost := math.Inf(1), 5
	if late {
		fetchCost = 10
	}
	for batch := range cuts(q.count) {
		if batch > mostSquares {
			continue
		}
		perPanel := float64(pairs * q.in * (batch + fetchCost))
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

func (q *squares) source(data []float32) raster { return raster{data, q.y.size, q.x.size, q.in} }

func (q *squares) spread(dst, strip, source []float32, first, end int) {
	q.toPoints(dst, strip, spread, q.source(source), side, q.y.start, q.x.start, first, end)
}

// Winograd plans the convolution, or its transpose, by Winograd's method. It returns nil where that
// does not apply or pay. packedOnce says that packing will not be paid for in each run.
func Winograd(pool *parallel.Pool, s Shape, transposed, packedOnce bool) *Layer {
	q := newSquares(s, transposed)
	if q == nil {
		return nil
	}
	late := q.count <= mostSquares/2 || !packedOnce && q.count <= 2*mostSquares || q.in*q.out > mostLifted
	if late && q.size != 4 {
		return nil
	}
	// A panel ends with its plain filters. Unless they are lifted late, the lifted ones come before those.
	pack, lifted, lifting := q.packer, pairs*q.in*panelWidth, 0
	if late {
		pack, lifted, lifting = q.latePacker, 0, liftingSize
	}
	parts, segments, panelSize := q.divide(pool.Threads(), late), q.segments(late), lifted+q.depth()*panelWidth
	// The products are followed by their peaks.
	pointsSize, productsSize := pairs*q.stride(q.in), (pairs+1)*q.stride(panelWidth)
	rows, to, terms := multiples(q.batch, q.in), multiples(q.batch, panelWidth), multiples(q.in, 1)
	k, weights := &Kernel{pool: pool}, peakWeights(evaluation(q.size))
	k.then(q.batches*parts, productsSize+pointsSize+max(q.stripSize(q.in), lifting), func(scratch []float32, task int) {
		products, atPoints, strip := scratch, scratch[productsSize:], scratch[productsSize+pointsSize:]
		b := batch{squares: q, source: q.source(k.with.A)}
		b.first, b.end = share(q.count, q.batches, task/parts)
		b.locate()
		q.spread(atPoints, strip, k.with.A, b.first, b.end)

		firstPanel, endPanel := share(q.panels(), parts, task%parts)
		for index := firstPanel; index < endPanel; index++ {
			p, filters := q.panel(index), k.with.B[index*panelSize:]
			t := tile{rows: rows[:b.end-b.first], terms: terms, to: to, bStride: panelWidth, cols: panelWidth}
			if late {
				q.liftAndMultiply(t, products, atPoints, filters, strip)
			} else {
				q.multiplyLifted(t, products, atPoints, filters)
			}
			b.toPixels(products, filters[lifted:], segments, newScreen(weights, &k.with.Epilogue, p))
			t = tile{a: products, rows: b.from[:b.pixels], terms: terms[:1], b: ones[:], lanewise: true}
			t.c, t.to, t.cols = k.with.Out[p.filter:], b.targets[:], p.cols
			t.finishWith(&k.with.Epilogue, p.filter, p.filter)
			t.run()
		}
	})
	return &Layer{Pack: pack(pool), Packed: q.panels() * panelSize, Apply: k}
}

// ones lets a tile do nothing but its epilogue.
var ones = [panelWidth]float32{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}
