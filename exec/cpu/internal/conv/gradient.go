package conv

import "github.com/gradwire/gradwire/exec/cpu/internal/parallel"

// nominalThreads stands for the thread count where the division of work decides the order of a sum.
const nominalThreads = 8

// sharesOf returns how many separate totals of the given size to keep for a sum over blocks.
// More of them keep more threads busy, and keep each total short.
func sharesOf(blocks, size int) int {
	const budget, longest = 1 << 20, 256
	return max(min(blocks, nominalThreads, budget/size), partsOf(blocks, longest))
}

// FilterGradient plans the gradient for the filters, given the image A and the response's gradient B.
// It returns nil for a shape that it refuses.
func FilterGradient(pool *parallel.Pool, s Shape) *Kernel {
	sweeps := s.sweeps(false)
	if sweeps == nil {
		return nil
	}
	w := sweeps[0]
	size, parts := w.divide(1, packCost)
	if parts == 0 {
		return nil
	}
	cut, count, panelSize := newBlocks(w, size, !w.depthwise), w.count(size), w.depth()*panelWidth
	shares, to := sharesOf(count, w.packed()), multiples(w.depth(), panelWidth)
	parts = min(partsOf(pool.Threads(), shares), w.panels())
	k := &Kernel{pool: pool, shared: shares * w.packed()}
	k.then(shares*parts, cut.window+blockDepth*panelWidth, func(scratch []float32, task int) {
		totals := k.work[task/parts*w.packed():]
		firstBlock, endBlock := share(count, shares, task/parts)
		firstPanel, endPanel := share(w.panels(), parts, task%parts)
		clear(totals[firstPanel*panelSize : endPanel*panelSize])
		for index := firstBlock; index < endBlock && !k.stopped(); index++ {
			b := cut.open(index, k.with.A, scratch[blockDepth*panelWidth:])
			for i := firstPanel; i < endPanel; i++ {
				cut.correlate(totals[i*panelSize:], to, b, w.panel(i), k.with.B, scratch)
			}
		}
	})
	w.eachPanel(k, 0, func(_ []float32, index int) {
		totals := k.work[index*panelSize:]
		addShares(totals, panelSize, shares, w.packed())
		w.unpack(k.with.Out, totals, w.panel(index))
	})
	return k
}

// correlate adds one block's part to the gradient of one panel.
func (s *blocks) correlate(totals []float32, to []int32, b block, p panel, gradient, scratch []float32) {
	t := tile{a: b.source[p.channel:], rows: s.taps, c: totals, earlier: totals, to: to, cols: p.cols, lanewise: s.depthwise}
	stages := partsOf(b.pixels, blockDepth)
	for stage := range stages {
		first, end := share(b.pixels, stages, stage)
		t.terms, t.b, t.bStride = s.corners[first:end], gradient[b.start+first*s.filters+p.filter:], s.filters
		// Rows that lie far apart would crowd into a few sets of the cache.
		if s.filters > 2*panelWidth && p.cols == panelWidth && !s.depthwise {
			for i := range end - first {
				copyRow(scratch[i*panelWidth:], t.b[i*s.filters:])
			}
			t.b, t.bStride = scratch, panelWidth
		}
		t.ahead = t.b
		t.run()
	}
}

// addShares adds to the first size elements of totals those of the other shares, which lie stride apart.
func addShares(totals []float32, size, shares, stride int) {
	for i := 0; i < size && shares > 1; i++ {
		var sum float64
		for share := range shares {
			sum += float64(totals[share*stride+i])
		}
		totals[i] = float32(sum)
	}
}
