package conv

import "slices"

// batch is the image tiles of the result that one task transforms together.
type batch struct {
	*winograd
	source     imageBatch
	first, end int
	// These list the pixels that are inside the result, tile by tile: where each lies among a panel's
	// transformed products, the column of the products that it is made from, and where it belongs.
	pixels                 int
	from, columns, targets [maxBatch * maxTilePixels]int32
}

const maxTilePixels = 4 * 4

// locate fills in the lists of pixels.
func (b *batch) locate() {
	stride := b.stride(panelWidth)
	for at := b.first; at < b.end; at++ {
		image, top, left := at/b.across/b.down, at/b.across%b.down*b.size, at%b.across*b.size
		for y := range min(b.size, b.y.outputs-top) {
			for x := range min(b.size, b.x.outputs-left) {
				column := (at - b.first) * panelWidth
				b.from[b.pixels], b.columns[b.pixels] = int32((y*side+x)*stride+column), int32(column)
				b.targets[b.pixels] = int32(((image*b.y.outputs+top+y)*b.x.outputs + left + x) * b.out)
				b.pixels++
			}
		}
	}
}

// corner returns where the window of a listed pixel starts in the source.
func (b *batch) corner(pixel int) (image, y, x int) {
	place := int(b.targets[pixel]) / b.out
	return place / b.x.outputs / b.y.outputs, b.y.start + place/b.x.outputs%b.y.outputs, b.x.start + place%b.x.outputs
}

// segment is some neighbouring terms of a sum: a chunk of channels under one tap.
type segment struct {
	down, across, channel, count int
	// row is that of the first term in a panel of plain filters.
	row int
}

// segments lists the terms of a sum, for plain filters that lie as onTheFlyPacker or else as packer leaves them.
func (q *winograd) segments(onTheFly bool) (list []segment) {
	taps := len(q.x.taps)
	for channel := 0; channel < q.in; channel += chunk {
		for tap := range taps * taps {
			r := segment{tap / taps, tap % taps, channel, min(chunk, q.in-channel), tap*q.in + channel}
			if onTheFly {
				r.row = channel*taps*taps + tap*r.count
			}
			list = append(list, r)
		}
	}
	return list
}

// toPixels applies the output transform to one panel's products in place.
// Each image tile that has an inaccurate result is summed again from the plain filters.
func (b *batch) toPixels(products, plain []float32, segments []segment, s outlierCheck) {
	stride, width := b.stride(panelWidth), (b.end-b.first)*panelWidth
	s.values, s.stride, s.peaks = products, stride, products[pairs*stride:][:width]
	s.measure()

	t := transform{dst: products, src: products, width: width}
	t.dstStride, t.srcStride, t.dstStep, t.srcStep, t.count = side*stride, side*stride, stride, stride, side
	t.run(b.output)
	t.dstStride, t.srcStride, t.dstStep, t.srcStep, t.count = stride, stride, side*stride, side*stride, b.size
	t.run(b.output)

	s.from, s.columns = b.from[:b.pixels], b.columns[:b.pixels]
	for s.nextInaccurate(func(lane int, bound float64) bool { return b.exceeds(s.at, plain[lane:], segments, bound) }) {
		first, _ := slices.BinarySearch(s.columns, s.columns[s.at])
		s.at, _ = slices.BinarySearch(s.columns, s.columns[s.at]+1)
		b.sumDirectly(first, s.at, products, plain, segments)
	}
}

// exceeds reports whether the squares of the terms of one pixel and filter add up to more than bound.
func (b *batch) exceeds(pixel int, filter []float32, segments []segment, bound float64) bool {
	image, top, left := b.corner(pixel)
	for _, r := range segments {
		if !b.source.holds(top+r.down, left+r.across) {
			continue
		}
		for i, x := range b.source.from(image, top+r.down, left+r.across)[r.channel:][:r.count] {
			term := float64(x) * float64(filter[(r.row+i)*panelWidth])
			if bound -= term * term; bound < 0 {
				return true
			}
		}
	}
	return false
}

// padding stands for a chunk of a pixel outside the source, and chunkTerms finds the channels of a chunk.
var (
	padding    [chunk]float32
	chunkTerms = multiples(chunk, 1)
)

// sumDirectly replaces the listed pixels from first up to end, which are of one image tile.
func (b *batch) sumDirectly(first, end int, results, plain []float32, segments []segment) {
	var tops, lefts [maxTilePixels]int
	var image int
	for i, from := range b.from[first:end] {
		image, tops[i], lefts[i] = b.corner(first + i)
		clear(results[from:][:panelWidth])
	}
	for _, r := range segments {
		var rows, inside, outside, origins [maxTilePixels]int32
		var within, beyond int
		for i, from := range b.from[first:end] {
			if y, x := tops[i]+r.down, lefts[i]+r.across; b.source.holds(y, x) {
				rows[within], inside[within] = int32(b.source.offset(image, y, x)), from
				within++
			} else {
				outside[beyond] = from
				beyond++
			}
		}
		t := tile{terms: chunkTerms[:r.count], b: plain[r.row*panelWidth:], bStride: panelWidth, cols: panelWidth, c: results}
		t.a, t.rows, t.to, t.partial, t.prefetch = b.source.data[r.channel:], rows[:within], inside[:], t.c, t.b
		t.run()
		// Padding makes NaN of a weight that is not finite. A transpose has none.
		if !b.transposed {
			t.a, t.rows, t.to = padding[:], origins[:beyond], outside[:]
			t.run()
		}
	}
}
