package conv

import "github.com/gradwire/gradwire/exec/cpu/internal/parallel"

// Direct plans the convolution, or its transpose, as plain sums of products. It returns nil for a shape that it refuses.
func Direct(pool *parallel.Pool, s Shape, transposed bool) *Layer {
	sweeps := s.sweeps(transposed)
	if sweeps == nil {
		return nil
	}
	layer := &Layer{Pack: &Kernel{pool: pool}, Apply: &Kernel{pool: pool}}
	for _, w := range sweeps {
		size, parts := w.divide(pool.Threads())
		if parts == 0 {
			return nil
		}
		start, panelSize, pack, apply := layer.Packed, w.depth()*panelWidth, layer.Pack, layer.Apply
		// After the panels comes a mark for each, which is 1 if its border must be redone.
		marks, bordered := start+w.packed(), transposed && !(w.y.inside() && w.x.inside())
		layer.Packed = marks + partsOf(w.panels(), panelWidth)*panelWidth
		w.eachPanel(pack, 0, func(_ []float32, index int) {
			packed := pack.with.Out[start+index*panelSize:][:panelSize]
			w.pack(packed, pack.with.A, w.panel(index))
			if pack.with.Out[marks+index] = 0; bordered && !finite(packed) {
				pack.with.Out[marks+index] = 1
			}
		})
		cut := newBlocks(w, size, false)
		apply.then(w.count(size)*parts, cut.window, func(scratch []float32, task int) {
			b := cut.open(task/parts, apply.with.A, scratch)
			first, end := share(w.panels(), parts, task%parts)
			for index := first; index < end; index++ {
				p, packed := w.panel(index), apply.with.B[start+index*panelSize:]
				cut.convolve(b, p, packed, &apply.with)
				if apply.with.B[marks+index] != 0 {
					cut.redoBorder(b, p, packed, &apply.with)
				}
			}
		})
	}
	return layer
}

// eachPanel adds a loop that does a little work for each of the panels' weights.
func (w *sweep) eachPanel(k *Kernel, size int, body func(scratch []float32, index int)) {
	const grain = 1 << 13
	tasks := min(partsOf(w.packed(), grain), w.panels())
	k.then(tasks, size, func(scratch []float32, task int) {
		first, end := share(w.panels(), tasks, task)
		for index := first; index < end; index++ {
			body(scratch, index)
		}
	})
}

// convolve finishes one panel's channels of one block.
func (s *blocks) convolve(b block, p panel, packed []float32, with *Operands) {
	start := b.start + p.filter
	t := tile{
		a: b.source[p.channel:], rows: s.corners[:b.pixels], c: with.Out[start:], to: s.places,
		bStride: panelWidth, cols: p.cols, lanewise: s.depthwise,
	}
	t.sum(s.taps, packed, &with.Epilogue, p.filter, start)
}

// redoBorder sums again, over only the taps that are inside the source, the pixels that have others. A transpose
// has no padding, so the zeros that stand in for it must not meet a weight that is not finite.
func (s *blocks) redoBorder(b block, p panel, packed []float32, with *Operands) {
	source, origin := raster{with.A, s.y.size, s.x.size, s.channels}, [1]int32{}
	for _, place := range s.places[:b.pixels] {
		start := b.start + int(place) + p.filter
		pixel := start / s.filters
		image, row, column := pixel/s.x.length/s.y.length, pixel/s.x.length%s.y.length/s.y.every, pixel%s.x.length/s.x.every
		if s.y.insideAt(row) && s.x.insideAt(column) {
			continue
		}
		c := with.Out[start:][:p.cols]
		clear(c)
		t := tile{rows: origin[:], to: origin[:], c: c, earlier: c, bStride: panelWidth, cols: p.cols, lanewise: s.depthwise}
		for tap := range len(s.y.taps) * len(s.x.taps) {
			y, x := s.y.position(row, tap/len(s.x.taps)), s.x.position(column, tap%len(s.x.taps))
			if y >= 0 && y < s.y.size && x >= 0 && x < s.x.size {
				t.a, t.terms, t.b = source.from(image, y, x)[p.channel:], s.taps[:s.in], packed[tap*s.in*panelWidth:]
				t.run()
			}
		}
		t.terms = nil
		t.finishWith(&with.Epilogue, p.filter, start)
		t.run()
	}
}
