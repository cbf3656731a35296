package conv

import (
	"iter"
	"math"
)

const (
	// cached is how many elements of the source can stay in L2 while the filters stream past them.
	cached = 96 << 10
	// largestWindow bounds a worker's scratch, and mostPixels a block's tables.
	largestWindow, mostPixels = 1 << 22, 1024
)

// frame is what some neighbouring places of a line read: pieces of one length, which lie the line's gap apart.
// Dilated taps get a piece each where that is less than all that lies between them.
type frame struct {
	pieces, length int
	// tapStep is the distance between taps once the pieces are put together.
	tapStep int
}

func (l line) frame(places int) frame {
	taps, span := max(len(l.taps), 1), (places-1)*l.stride+1
	if span < l.gap {
		return frame{taps, span, span}
	}
	return frame{1, span + (taps-1)*l.gap, l.gap}
}

func (f frame) size() int { return f.pieces * f.length }

// box is the size of a block of the result. Only the outermost of its axes that is
// longer than 1 may be cut, so a smaller block at the edge is a prefix of a whole one.
type box struct{ images, rows, columns int }

func (b box) pixels() int { return b.images * b.rows * b.columns }

// cuts yields falling sizes that divide total nearly evenly.
func cuts(total int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for parts, last := 1, 0; last != 1; parts += 1 + parts/16 {
			size := partsOf(total, parts)
			if size != last && !yield(size) {
				return
			}
			last = size
		}
	}
}

func (w *sweep) boxes() (boxes []box) {
	for images := range cuts(w.images) {
		boxes = append(boxes, box{images, w.y.places, w.x.places})
	}
	for rows := range cuts(w.y.places) {
		boxes = append(boxes, box{1, rows, w.x.places})
	}
	for columns := range cuts(w.x.places) {
		boxes = append(boxes, box{1, 1, columns})
	}
	return boxes
}

func (w *sweep) count(b box) int {
	return partsOf(w.images, b.images) * partsOf(w.y.places, b.rows) * partsOf(w.x.places, b.columns)
}

// divide chooses the blocks, and into how many parts to cut the panels, by a rough count of
// the cycles until the threads finish. The parts are 0 if even one pixel needs too large a window.
func (w *sweep) divide(threads, fetchCost int) (best box, bestParts int) {
	const taskCost, panelCost, finishCost, readCost, spillFactor = 600, 60, 8, 0.25, 1.3
	least := math.Inf(1)
	for _, b := range w.boxes() {
		window := float64(b.images*w.channels) * float64(w.y.frame(b.rows).size()) * float64(w.x.frame(b.columns).size())
		if b.pixels() > mostPixels || window > largestWindow {
			continue
		}
		perPanel := float64(panelCost + (w.depth()+finishCost)*b.pixels() + w.depth()*fetchCost)
		if window > cached {
			perPanel *= spillFactor
		}
		for panels := range cuts(w.panels()) {
			parts := partsOf(w.panels(), panels)
			rounds := float64(partsOf(w.count(b)*parts, threads))
			if threads > 1 {
				rounds++ // threads do not keep in step, and shorter tasks even that out
			}
			if cost := rounds * (taskCost + window*readCost + float64(panels)*perPanel); cost < least {
				least, best, bestParts = cost, b, parts
			}
		}
	}
	return best, bestParts
}

// blocks cuts a sweep into boxes, and holds the tables with which tiles find their way in one.
type blocks struct {
	*sweep
	box
	down, across frame
	// window is the size of the copy that a block reads, or 0 if it reads the source itself.
	// pitch is the distance between that one's pixels.
	window, pitch int
	// corners and places locate each pixel's first tap and its result. taps locates each term from a corner.
	corners, places, taps []int32
}

// newBlocks copies windows where there is padding. With skew it also does to keep pixels from sharing a set of the cache.
func newBlocks(w *sweep, b box, skew bool) *blocks {
	s := &blocks{sweep: w, box: b, down: w.y.frame(b.rows), across: w.x.frame(b.columns), pitch: w.channels}
	if skew && w.channels%64 == 0 {
		s.pitch += panelWidth
	}
	height, width, tapY, tapX := w.y.size, w.x.size, w.y.gap, w.x.gap
	if s.pitch != w.channels || !w.inside() {
		height, width, tapY, tapX = s.down.size(), s.across.size(), s.down.tapStep, s.across.tapStep
		s.window = b.images * height * width * s.pitch
	}
	row, resultRow := width*s.pitch, w.x.length*w.filters
	s.corners = grid(multiples(b.images, height*row), multiples(b.rows, w.y.stride*row), multiples(b.columns, w.x.stride*s.pitch))
	s.places = grid(multiples(b.images, w.y.length*resultRow), multiples(b.rows, w.y.every*resultRow), multiples(b.columns, w.x.every*w.filters))
	s.taps = grid(multiples(len(w.y.taps), tapY*row), multiples(len(w.x.taps), tapX*s.pitch), multiples(w.in, 1))
	return s
}

// block is one box of the result.
type block struct {
	// source is what the corners index, and start is the element of the result from which the places count.
	source        []float32
	start, pixels int
}

// open finds a block, and copies its window into scratch if it needs one.
func (s *blocks) open(index int, source, scratch []float32) block {
	w := s.sweep
	across, down := partsOf(w.x.places, s.columns), partsOf(w.y.places, s.rows)
	image, top, left := index/across/down*s.box.images, index/across%down*s.rows, index%across*s.columns
	size := box{min(s.box.images, w.images-image), min(s.rows, w.y.places-top), min(s.columns, w.x.places-left)}
	start := ((image*w.y.length+w.y.first+top*w.y.every)*w.x.length + w.x.first + left*w.x.every) * w.filters
	y, x := w.y.start+top*w.y.stride, w.x.start+left*w.x.stride
	if s.window == 0 {
		return block{source[((image*w.y.size+y)*w.x.size+x)*w.channels:], start, size.pixels()}
	}
	from, rest, length := raster{source, w.y.size, w.x.size, w.channels}, scratch, s.across.length*s.pitch
	for i := range size.images {
		for row := range s.down.size() {
			at := y + row/s.down.length*w.y.gap + row%s.down.length
			for piece := range s.across.pieces {
				from.copyRow(rest[:length], s.pitch, image+i, at, x+piece*w.x.gap)
				rest = rest[length:]
			}
		}
	}
	return block{scratch, start, size.pixels()}
}

// raster is a batch of images with endless zeros around each.
type raster struct {
	data                    []float32
	height, width, channels int
}

// clip returns which of count pixels, from column x on, are inside the image.
func (r raster) clip(x, count int) (first, end int) {
	first = min(max(-x, 0), count)
	return first, max(min(r.width-x, count), first)
}

func (r raster) holds(y, x int) bool { return y >= 0 && y < r.height && x >= 0 && x < r.width }

func (r raster) offset(image, y, x int) int { return ((image*r.height+y)*r.width + x) * r.channels }

func (r raster) from(image, y, x int) []float32 { return r.data[r.offset(image, y, x):] }

// copyRow fills dst with pixels, pitch apart, from column x on.
func (r raster) copyRow(dst []float32, pitch, image, y, x int) {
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
