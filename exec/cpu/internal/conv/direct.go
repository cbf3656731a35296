package conv

import (
	"github.com/gradwire/gradwire/exec/cpu/internal/isa"
	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
)

// Direct plans the convolution, or its transpose, as plain sums of products. It refuses the same shapes as Unpacked.
func Direct(pool *parallel.Pool, s Shape, transposed bool) *Layer {
	layer := &Layer{Pack: &Kernel{pool: pool}, Apply: &Kernel{pool: pool}}
	pack, apply, subconvs := layer.Pack, layer.Apply, s.subconvs(transposed)
	for _, w := range subconvs {
		// After the panels comes a flag for each, which is 1 if its border must be redone.
		start, flags, panelSize := layer.Packed, layer.Packed+w.packed(), w.depth()*panelWidth
		layer.Packed = flags + ceilDiv(w.panels(), panelWidth)*panelWidth
		w.eachPanel(pack, 0, func(_ []float32, index int) {
			pack.args.Out[flags+index] = 0
			if w.packAndCheck(pack.args.Out[start+index*panelSize:], pack.args.A, index) {
				pack.args.Out[flags+index] = 1
			}
		})
		if !w.apply(apply, streamCost, 0, func(_ []float32, index int) ([]float32, bool) {
			return apply.args.B[start+index*panelSize:], apply.args.B[flags+index] != 0
		}) {
			return nil
		}
	}
	if subconvs == nil {
		return nil
	}
	return layer
}

// Unpacked is Direct for filters that are used only once: it convolves the image A with the filters B as they are,
// packing a panel at a time into the cache. Its results are the same. It returns nil for a shape that it refuses.
func Unpacked(pool *parallel.Pool, s Shape, transposed bool) *Kernel {
	k, subconvs := &Kernel{pool: pool}, s.subconvs(transposed)
	for _, w := range subconvs {
		if !w.apply(k, packCost, w.depth()*panelWidth, func(scratch []float32, index int) ([]float32, bool) {
			return scratch, w.packAndCheck(scratch, k.args.B, index)
		}) {
			return nil
		}
	}
	if subconvs == nil {
		return nil
	}
	return k
}

// Fetching a panel, packed or not, costs as much as applying it to so many pixels.
const streamCost, packCost = 8, 32

// packAndCheck packs a panel, and reports whether it needs redoBorder.
func (w *subconv) packAndCheck(dst, filters []float32, index int) bool {
	w.pack(dst, filters, w.panel(index))
	return w.transposed && !w.inside() && !finite(dst[:w.depth()*panelWidth])
}

// apply adds the subconvolution's loop to k, and reports whether it could. fetch may use size elements of scratch,
// and must leave neighbouring panels side by side if it is given neighbouring scratch.
func (w *subconv) apply(k *Kernel, fetchCost, size int, fetch func(scratch []float32, index int) (packed []float32, redo bool)) bool {
	shape, parts := w.divide(k.pool.Threads(), fetchCost)
	if parts == 0 {
		return false
	}
	cut, perTile := newBlocks(w, shape, false), w.panelsPerTile(w.count(shape), k.pool.Threads())
	runs := ceilDiv(w.panels(), perTile)
	parts = min(parts, runs)
	k.addPhase(w.count(shape)*parts, perTile*size+cut.window, func(scratch []float32, task int) {
		b := cut.open(task/parts, k.args.A, scratch[perTile*size:])
		first, end := partRange(runs, parts, task%parts)
		for run := first; run < end && !k.stopped(); run++ {
			var packed [2][]float32
			var redo [2]bool
			index, cols := run*perTile, 0
			for i := range min(perTile, w.panels()-index) {
				packed[i], redo[i] = fetch(scratch[i*size:], index+i)
				cols += w.panel(index + i).cols
			}
			cut.convolve(b, w.panel(index), cols, packed[0], &k.args)
			for i := range perTile {
				if redo[i] {
					cut.redoBorder(b, w.panel(index+i), packed[i], &k.args)
				}
			}
		}
	})
	return true
}

// panelsPerTile returns how many neighbouring panels a tile takes. Two must be of one group, and leave no thread idle.
func (w *subconv) panelsPerTile(blocks, threads int) int {
	inOneGroup := w.groups == 1 || ceilDiv(w.out, panelWidth)%2 == 0
	if isa.Wide && !w.depthwise && inOneGroup && blocks*(w.panels()/2) >= threads {
		return 2
	}
	return 1
}

// eachPanel adds a loop that does a little work for each of the panels' weights.
func (w *subconv) eachPanel(k *Kernel, size int, body func(scratch []float32, index int)) {
	const grain = 1 << 13
	tasks := min(ceilDiv(w.packed(), grain), w.panels())
	k.addPhase(tasks, size, func(scratch []float32, task int) {
		first, end := partRange(w.panels(), tasks, task)
		for index := first; index < end; index++ {
			body(scratch, index)
		}
	})
}

// convolve finishes cols channels of one block: those of a panel, and perhaps of the next.
func (s *blocks) convolve(b block, p panel, cols int, packed []float32, args *Operands) {
	start := b.start + p.filter
	t := tile{
		a: b.source[p.channel:], rows: s.corners[:b.pixels], c: args.Out[start:], to: s.targets,
		bStride: panelWidth, cols: cols, lanewise: s.depthwise,
	}
	if cols > panelWidth {
		t.panelStep = s.depth() * panelWidth
	}
	t.sum(s.taps, packed, &args.Epilogue, p.filter, start)
}

// redoBorder sums again, over only the taps that are inside the source, the pixels that have others. A transpose
// has no padding, so the zeros that stand in for it must not meet a weight that is not finite.
func (s *blocks) redoBorder(b block, p panel, packed []float32, args *Operands) {
	source, origin := imageBatch{args.A, s.y.size, s.x.size, s.channels}, [1]int32{}
	for _, place := range s.targets[:b.pixels] {
		start := b.start + int(place) + p.filter
		pixel := start / s.filters
		image, row, column := pixel/s.x.outSize/s.y.outSize, pixel/s.x.outSize%s.y.outSize/s.y.outStep, pixel%s.x.outSize/s.x.outStep
		if s.y.insideAt(row) && s.x.insideAt(column) {
			continue
		}
		c := args.Out[start:][:p.cols]
		clear(c)
		t := tile{rows: origin[:], to: origin[:], c: c, partial: c, bStride: panelWidth, cols: p.cols, lanewise: s.depthwise}
		for tap := range len(s.y.taps) * len(s.x.taps) {
			y, x := s.y.position(row, tap/len(s.x.taps)), s.x.position(column, tap%len(s.x.taps))
			if source.holds(y, x) {
				t.a, t.terms, t.b = source.from(image, y, x)[p.channel:], s.taps[:s.in], packed[tap*s.in*panelWidth:]
				t.run()
			}
		}
		t.terms = nil
		t.setEpilogue(&args.Epilogue, p.filter, start)
		t.run()
	}
}
