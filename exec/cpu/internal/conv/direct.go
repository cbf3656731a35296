package conv

import (
	"github.com/gradwire/gradwire/exec/cpu/internal/isa"
	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
)

// Direct plans the convolution, or its transpose, as plain sums of products. It refuses the same shapes as Unpacked.
func Direct(pool *parallel.Pool, s Shape, transposed bool) *Layer {
	layer := &Layer{Pack: &Kernel{pool: pool}, Apply: &Kernel{pool: pool}}
	pack, apply, sweeps := layer.Pack, layer.Apply, s.sweeps(transposed)
	for _, w := range sweeps {
		// After the panels comes a mark for each, which is 1 if its border must be redone.
		start, marks, panelSize := layer.Packed, layer.Packed+w.packed(), w.depth()*panelWidth
		layer.Packed = marks + partsOf(w.panels(), panelWidth)*panelWidth
		w.eachPanel(pack, 0, func(_ []float32, index int) {
			pack.with.Out[marks+index] = 0
			if w.packAndCheck(pack.with.Out[start+index*panelSize:], pack.with.A, index) {
				pack.with.Out[marks+index] = 1
			}
		})
		if !w.apply(apply, streamCost, 0, func(_ []float32, index int) ([]float32, bool) {
			return apply.with.B[start+index*panelSize:], apply.with.B[marks+index] != 0
		}) {
			return nil
		}
	}
	if sweeps == nil {
		return nil
	}
	return layer
}

// Unpacked is Direct for filters that are used only once: it convolves the image A with the filters B as they are,
// packing a panel at a time into the cache. Its results are the same. It returns nil for a shape that it refuses.
func Unpacked(pool *parallel.Pool, s Shape, transposed bool) *Kernel {
	k, sweeps := &Kernel{pool: pool}, s.sweeps(transposed)
	for _, w := range sweeps {
		if !w.apply(k, packCost, w.depth()*panelWidth, func(scratch []float32, index int) ([]float32, bool) {
			return scratch, w.packAndCheck(scratch, k.with.B, index)
		}) {
			return nil
		}
	}
	if sweeps == nil {
		return nil
	}
	return k
}

// Fetching a panel, packed or not, costs as much as applying it to so many pixels.
const streamCost, packCost = 8, 32

// packAndCheck packs a panel, and reports whether it needs redoBorder.
func (w *sweep) packAndCheck(dst, filters []float32, index int) bool {
	w.pack(dst, filters, w.panel(index))
	return w.transposed && !w.inside() && !finite(dst[:w.depth()*panelWidth])
}

// apply adds the sweep's loop to k, and reports whether it could. fetch may use size elements of scratch,
// and must leave neighbouring panels side by side if it is given neighbouring scratch.
func (w *sweep) apply(k *Kernel, fetchCost, size int, fetch func(scratch []float32, index int) (packed []float32, redo bool)) bool {
	box, parts := w.divide(k.pool.Threads(), fetchCost)
	if parts == 0 {
		return false
	}
	cut, together := newBlocks(w, box, false), w.together(w.count(box), k.pool.Threads())
	runs := partsOf(w.panels(), together)
	parts = min(parts, runs)
	k.then(w.count(box)*parts, together*size+cut.window, func(scratch []float32, task int) {
		b := cut.open(task/parts, k.with.A, scratch[together*size:])
		first, end := share(runs, parts, task%parts)
		for run := first; run < end && !k.stopped(); run++ {
			var packed [2][]float32
			var redo [2]bool
			index, cols := run*together, 0
			for i := range min(together, w.panels()-index) {
				packed[i], redo[i] = fetch(scratch[i*size:], index+i)
				cols += w.panel(index + i).cols
			}
			cut.convolve(b, w.panel(index), cols, packed[0], &k.with)
			for i := range together {
				if redo[i] {
					cut.redoBorder(b, w.panel(index+i), packed[i], &k.with)
				}
			}
		}
	})
	return true
}

// together returns how many neighbouring panels a tile takes. Two must be of one group, and leave no thread idle.
func (w *sweep) together(blocks, threads int) int {
	inOneGroup := w.groups == 1 || partsOf(w.out, panelWidth)%2 == 0
	if isa.Wide && !w.depthwise && inOneGroup && blocks*(w.panels()/2) >= threads {
		return 2
	}
	return 1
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

// convolve finishes cols channels of one block: those of a panel, and perhaps of the next.
func (s *blocks) convolve(b block, p panel, cols int, packed []float32, with *Operands) {
	start := b.start + p.filter
	t := tile{
		a: b.source[p.channel:], rows: s.corners[:b.pixels], c: with.Out[start:], to: s.places,
		bStride: panelWidth, cols: cols, lanewise: s.depthwise,
	}
	if cols > panelWidth {
		t.panelStep = s.depth() * panelWidth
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
			if source.holds(y, x) {
				t.a, t.terms, t.b = source.from(image, y, x)[p.channel:], s.taps[:s.in], packed[tap*s.in*panelWidth:]
				t.run()
			}
		}
		t.terms = nil
		t.finishWith(&with.Epilogue, p.filter, start)
		t.run()
	}
}
