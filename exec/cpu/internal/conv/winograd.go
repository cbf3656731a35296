package conv

import (
	"math"

	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
)

const (
	pairs = side * side
	// maxBatch bounds a batch, which is the image tiles that are transformed together.
	maxBatch = 72
	// maxTransformed bounds the channels times the filters that are ever held at all pairs of points.
	maxTransformed = 1 << 18
)

// winograd cuts a subconvolution into image tiles of the result, of which each takes 6×6 pixels of the source.
// At each pair of points, a batch of them is one matrix product.
type winograd struct {
	*subconv
	// size is the side of a tile of the result. An image has down × across of them.
	size, down, across, count int
	output, gradient          transformKind
	// batch is the most image tiles in a batch.
	batch, batches int
}

// newWinograd returns nil unless the method applies, and saves enough to pay for its transforms.
func newWinograd(s Shape, transposed bool) *winograd {
	const minChannels, minTiles, maxChannels = 16, 9, 2048
	subconvs, taps := s.subconvs(transposed), s.X.Taps
	if len(subconvs) != 1 || s.Groups > 1 || taps != s.Y.Taps || taps != 3 && taps != 5 ||
		max(s.Y.Stride, s.X.Stride, s.Y.Dilation, s.X.Dilation) > 1 ||
		min(s.Channels, s.Filters) < minChannels || max(s.Channels, s.Filters) > maxChannels {
		return nil
	}
	q := &winograd{subconv: subconvs[0], size: side + 1 - taps, output: outputTransform4, gradient: gradientTransform4}
	if q.size == 2 {
		q.output, q.gradient = outputTransform2, gradientTransform2
	}
	q.down, q.across = ceilDiv(q.y.outputs, q.size), ceilDiv(q.x.outputs, q.size)
	q.count = q.images * q.down * q.across
	if q.count < minTiles || 2*pairs*q.down*q.across > q.y.outputs*q.x.outputs*taps*taps {
		return nil
	}
	return q
}

// divide chooses the batches, and returns into how many parts to cut the panels. It counts cycles, roughly.
func (q *winograd) divide(threads int, onTheFly bool) (bestParts int) {
	const transformCost, spillFactor = 16, 1.15
	// Fetching the filters costs as much as so many image tiles more.
	bestCost, fetchCost := math.Inf(1), 5
	if onTheFly {
		fetchCost = 10
	}
	for batch := range partSizes(q.count) {
		if batch > maxBatch {
			continue
		}
		perPanel := float64(pairs * q.in * (batch + fetchCost))
		if pairs*batch*q.in > l2Elements {
			perPanel *= spillFactor
		}
		for panels := range partSizes(q.panels()) {
			batches, parts := ceilDiv(q.count, batch), ceilDiv(q.panels(), panels)
			cost := float64(ceilDiv(batches*parts, threads)) * (float64(transformCost*batch*q.in) + float64(panels)*perPanel)
			if cost < bestCost {
				bestCost, q.batch, q.batches, bestParts = cost, batch, batches, parts
			}
		}
	}
	return bestParts
}

// stride returns the distance between pairs of points in a batch, where an image tile has width elements.
// One line more keeps them out of each other's sets of the cache.
func (q *winograd) stride(width int) int { return q.batch*width + panelWidth }

// stripSize is the scratch that toPoints needs.
func (q *winograd) stripSize(channels int) int {
	return 2 * side * ((min(q.batch, q.across)*q.size+side)*channels + panelWidth)
}

// toPoints transforms the image tiles from first up to end into dst: [pair][tile][channel]. They take reach × reach
// pixels of the images, the first of them from (top, left).
func (q *winograd) toPoints(dst, strip []float32, m transformKind, images imageBatch, reach, top, left, first, end int) {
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

func (q *winograd) source(data []float32) imageBatch {
	return imageBatch{data, q.y.size, q.x.size, q.in}
}

func (q *winograd) transformInput(dst, strip, source []float32, first, end int) {
	q.toPoints(dst, strip, inputTransform, q.source(source), side, q.y.start, q.x.start, first, end)
}

// Winograd plans the convolution, or its transpose, by Winograd's method. It returns nil where that
// does not apply or pay. packedOnce says that packing will not be paid for in each run.
func Winograd(pool *parallel.Pool, s Shape, transposed, packedOnce bool) *Layer {
	q := newWinograd(s, transposed)
	if q == nil {
		return nil
	}
	onTheFly := q.count <= maxBatch/2 || !packedOnce && q.count <= 2*maxBatch || q.in*q.out > maxTransformed
	if onTheFly && q.size != 4 {
		return nil
	}
	// A panel ends with its plain filters. Unless they are transformed on the fly, the transformed ones come before those.
	pack, transformed, transformSize := q.packer, pairs*q.in*panelWidth, 0
	if onTheFly {
		pack, transformed, transformSize = q.onTheFlyPacker, 0, filterScratch
	}
	parts, segments, panelSize := q.divide(pool.Threads(), onTheFly), q.segments(onTheFly), transformed+q.depth()*panelWidth
	// The products are followed by their peaks.
	pointsSize, productsSize := pairs*q.stride(q.in), (pairs+1)*q.stride(panelWidth)
	rows, to, terms := multiples(q.batch, q.in), multiples(q.batch, panelWidth), multiples(q.in, 1)
	k, weights := &Kernel{pool: pool}, peakWeights(evaluation(q.size))
	k.addPhase(q.batches*parts, productsSize+pointsSize+max(q.stripSize(q.in), transformSize), func(scratch []float32, task int) {
		products, atPoints, strip := scratch, scratch[productsSize:], scratch[productsSize+pointsSize:]
		b := batch{winograd: q, source: q.source(k.args.A)}
		b.first, b.end = partRange(q.count, q.batches, task/parts)
		b.locate()
		q.transformInput(atPoints, strip, k.args.A, b.first, b.end)

		firstPanel, endPanel := partRange(q.panels(), parts, task%parts)
		for index := firstPanel; index < endPanel; index++ {
			p, filters := q.panel(index), k.args.B[index*panelSize:]
			t := tile{rows: rows[:b.end-b.first], terms: terms, to: to, bStride: panelWidth, cols: panelWidth}
			if onTheFly {
				q.transformAndMultiply(t, products, atPoints, filters, strip)
			} else {
				q.multiplyTransformed(t, products, atPoints, filters)
			}
			b.toPixels(products, filters[transformed:], segments, newOutlierCheck(weights, &k.args.Epilogue, p))
			t = tile{a: products, rows: b.from[:b.pixels], terms: terms[:1], b: ones[:], lanewise: true}
			t.c, t.to, t.cols = k.args.Out[p.filter:], b.targets[:], p.cols
			t.setEpilogue(&k.args.Epilogue, p.filter, p.filter)
			t.run()
		}
	})
	return &Layer{Pack: pack(pool), Packed: q.panels() * panelSize, Apply: k}
}

// ones lets a tile do nothing but its epilogue.
var ones = [panelWidth]float32{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}
