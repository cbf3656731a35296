package conv

import (
	"iter"
	"math"
)

const (
	// l2Elements is how many elements of the source can stay in L2 while the filters stream past them.
	l2Elements = 96 << 10
	// maxWindow bounds a worker's scratch, and maxPixels a block's tables.
	maxWindow, maxPixels = 1 << 22, 1024
)

// footprint is what some neighbouring outputs along an axis read: pieces of one length, which lie the dilation apart.
// Dilated taps get a piece each where that is less than all that lies between them.
type footprint struct {
	pieces, length int
	// tapStep is the distance between taps once the pieces are put together.
	tapStep int
}

func (l subAxis) footprint(places int) footprint {
	taps, span := max(len(l.taps), 1), (places-1)*l.stride+1
	if span < l.dilation {
		return footprint{taps, span, span}
	}
	return footprint{1, span + (taps-1)*l.dilation, l.dilation}
}

func (f footprint) size() int { return f.pieces * f.length }

// blockShape is the size of a block of the result. Only the outermost of its axes that is
// longer than 1 may be cut, so a smaller block at the edge is a prefix of a whole one.
type blockShape struct{ images, rows, columns int }

func (b blockShape) pixels() int { return b.images * b.rows * b.columns }

// partSizes yields falling sizes that divide total nearly evenly.
func partSizes(total int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for parts, last := 1, 0; last != 1; parts += 1 + parts/16 {
			size := ceilDiv(total, parts)
			if size != last && !yield(size) {
				return
			}
			last = size
		}
	}
}

func (w *subconv) blockShapes() (shapes []blockShape) {
	for images := range partSizes(w.images) {
		shapes = append(shapes, blockShape{images, w.y.outputs, w.x.outputs})
	}
	for rows := range partSizes(w.y.outputs) {
		shapes = append(shapes, blockShape{1, rows, w.x.outputs})
	}
	for columns := range partSizes(w.x.outputs) {
		shapes = append(shapes, blockShape{1, 1, columns})
	}
	return shapes
}

func (w *subconv) count(b blockShape) int {
	return ceilDiv(w.images, b.images) * ceilDiv(w.y.outputs, b.rows) * ceilDiv(w.x.outputs, b.columns)
}

// divide chooses the blocks, and into how many parts to cut the panels, by a rough count of
// the cycles until the threads finish. The parts are 0 if even one pixel needs too large a window.
func (w *subconv) divide(threads, fetchCost int) (best blockShape, bestParts int) {
	const taskCost, panelCost, finishCost, readCost, spillFactor = 600, 60, 8, 0.25, 1.3
	bestCost := math.Inf(1)
	for _, b := range w.blockShapes() {
		window := float64(b.images*w.channels) * float64(w.y.footprint(b.rows).size()) * float64(w.x.footprint(b.columns).size())
		if b.pixels() > maxPixels || window > maxWindow {
			continue
		}
		perPanel := float64(panelCost + (w.depth()+finishCost)*b.pixels() + w.depth()*fetchCost)
		if window > l2Elements {
			perPanel *= spillFactor
		}
		for panels := range partSizes(w.panels()) {
			parts := ceilDiv(w.panels(), panels)
			rounds := float64(ceilDiv(w.count(b)*parts, threads))
			if threads > 1 {
				rounds++ // threads do not keep in step, and shorter tasks even that out
			}
			if cost := rounds * (taskCost + window*readCost + float64(panels)*perPanel); cost < bestCost {
				bestCost, best, bestParts = cost, b, parts
			}
		}
	}
	return best, bestParts
}

// blocks cuts a subconvolution into blocks of one shape, and holds the tables of offsets that a tile needs in one.
type blocks struct {
	*subconv
	blockShape
	down, across footprint
	// window is the size of the copy that a block reads, or 0 if it reads the source itself.
	// pitch is the distance between that one's pixels.
	window, pitch int
	// corners and targets locate each pixel's first tap and its result. taps locates each term from a corner.
	corners, targets, taps []int32
}

// newBlocks copies windows where there is padding. With skew it also does to keep pixels from sharing a set of the cache.
func newBlocks(w *subconv, b blockShape, skew bool) *blocks {
	s := &blocks{subconv: w, blockShape: b, down: w.y.footprint(b.rows), across: w.x.footprint(b.columns), pitch: w.channels}
	if skew && w.channels%64 == 0 {
		s.pitch += panelWidth
	}
	height, width, tapY, tapX := w.y.size, w.x.size, w.y.dilation, w.x.dilation
	if s.pitch != w.channels || !w.inside() {
		height, width, tapY, tapX = s.down.size(), s.across.size(), s.down.tapStep, s.across.tapStep
		s.window = b.images * height * width * s.pitch
	}
	row, resultRow := width*s.pitch, w.x.outSize*w.filters
	s.corners = grid(multiples(b.images, height*row), multiples(b.rows, w.y.stride*row), multiples(b.columns, w.x.stride*s.pitch))
	s.targets = grid(multiples(b.images, w.y.outSize*resultRow),
		multiples(b.rows, w.y.outStep*resultRow), multiples(b.columns, w.x.outStep*w.filters))
	s.taps = grid(multiples(len(w.y.taps), tapY*row), multiples(len(w.x.taps), tapX*s.pitch), multiples(w.in, 1))
	return s
}

// block is one part of the result.
type block struct {
	// source is what the corners index, and start is the element of the result from which the targets count.
	source        []float32
	start, pixels int
}

// open finds a block, and copies its window into scratch if it needs one.
func (s *blocks) open(index int, source, scratch []float32) block {
	w := s.subconv
	across, down := ceilDiv(w.x.outputs, s.columns), ceilDiv(w.y.outputs, s.rows)
	image, top, left := index/across/down*s.blockShape.images, index/across%down*s.rows, index%across*s.columns
	size := blockShape{min(s.blockShape.images, w.images-image), min(s.rows, w.y.outputs-top), min(s.columns, w.x.outputs-left)}
	start := ((image*w.y.outSize+w.y.outStart+top*w.y.outStep)*w.x.outSize + w.x.outStart + left*w.x.outStep) * w.filters
	y, x := w.y.start+top*w.y.stride, w.x.start+left*w.x.stride
	if s.window == 0 {
		return block{source[((image*w.y.size+y)*w.x.size+x)*w.channels:], start, size.pixels()}
	}
	from, rest, length := imageBatch{source, w.y.size, w.x.size, w.channels}, scratch, s.across.length*s.pitch
	for i := range size.images {
		for row := range s.down.size() {
			at := y + row/s.down.length*w.y.dilation + row%s.down.length
			for piece := range s.across.pieces {
				from.copyRow(rest[:length], s.pitch, image+i, at, x+piece*w.x.dilation)
				rest = rest[length:]
			}
		}
	}
	return block{scratch, start, size.pixels()}
}

// imageBatch is a batch of images with endless zeros around each.
type imageBatch struct {
	data                    []float32
	height, width, channels int
}

// clip returns which of count pixels, from column x on, are inside the image.
func (r imageBatch) clip(x, count int) (first, end int) {
	first = min(max(-x, 0), count)
	return first, max(min(r.width-x, count), first)
}

func (r imageBatch) holds(y, x int) bool { return y >= 0 && y < r.height && x >= 0 && x < r.width }

func (r imageBatch) offset(image, y, x int) int { return ((image*r.height+y)*r.width + x) * r.channels }

func (r imageBatch) from(image, y, x int) []float32 { return r.data[r.offset(image, y, x):] }

// copyRow fills dst with pixels, pitch apart, from column x on.
func (r imageBatch) copyRow(dst []float32, pitch, image, y, x int) {
	first, end := r.clip(x, len(dst)/pitch)
	if y < 0 || y >= r.height || first == end {
		clear(dst)
		return
	}
	clear(dst[:first*pitch])
	clear(dst[end*pitch:])
	src := r.from(image, y, x+first)
	if pitch == r.channels {
		copy(dst[first*pitch:end*pitch], src)
		return
	}
	for i := range end - first {
		copy(dst[(first+i)*pitch:][:r.channels], src[i*r.channels:])
	}
}
