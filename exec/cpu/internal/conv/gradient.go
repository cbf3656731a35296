package conv

import (
	"slices"

	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
)

// nominalThreads stands for the thread count where the division of work decides the order of a sum.
const nominalThreads = 8

// partialCount returns how many separate totals of the given size to keep for a sum over blocks.
// More of them keep more threads busy, and keep each total short.
func partialCount(blocks, size int) int {
	const budget, longest = 1 << 20, 256
	return max(min(blocks, nominalThreads, budget/size), ceilDiv(blocks, longest))
}

// FilterGradient plans the gradient for the filters, given the image A and the response's gradient B.
// It returns nil for a shape that it refuses.
func FilterGradient(pool *parallel.Pool, s Shape) *Kernel {
	subconvs := s.subconvs(false)
	if subconvs == nil {
		return nil
	}
	w, k := subconvs[0], &Kernel{pool: pool}
	if !w.sumGradient(k, nil, func(totals []float32, index int) { w.unpack(k.args.Out, totals, w.panel(index)) }) {
		return nil
	}
	return k
}

// sumGradient adds to k the loops that sum the gradient directly, at the start of its shared space, and give each panel's to finish.
// If there is a function for flags, only the channels that it flags for a panel are summed. It reports whether the shape can be done.
func (w *subconv) sumGradient(k *Kernel, flags func(index int) []float32, finish func(totals []float32, index int)) bool {
	size, parts := w.divide(1, packCost)
	if parts == 0 {
		return false
	}
	wanted := func(index int) (channels []float32, some bool) {
		if flags == nil {
			return nil, true
		}
		return flags(index), slices.Contains(flags(index), 1)
	}
	cut, count, panelSize := newBlocks(w, size, !w.depthwise), w.count(size), w.depth()*panelWidth
	partials := partialCount(count, w.packed())
	g := gradient{blocks: cut, to: multiples(w.depth(), panelWidth)}
	for term := 0; term < w.depth(); term += w.in {
		g.channelTaps, g.channelTo = append(g.channelTaps, cut.taps[term]), append(g.channelTo, g.to[term])
	}
	parts = min(ceilDiv(k.pool.Threads(), partials), w.panels())
	k.shared = max(k.shared, partials*w.packed())
	k.addPhase(partials*parts, cut.window+blockDepth*panelWidth, func(scratch []float32, task int) {
		totals := k.work[task/parts*w.packed():]
		firstBlock, endBlock := partRange(count, partials, task/parts)
		firstPanel, endPanel := partRange(w.panels(), parts, task%parts)
		for index := firstBlock; index < endBlock && !k.stopped(); index++ {
			var b block
			for i := firstPanel; i < endPanel; i++ {
				channels, some := wanted(i)
				if !some {
					continue
				}
				if b.source == nil {
					b = cut.open(index, k.args.A, scratch[blockDepth*panelWidth:])
				}
				if index == firstBlock {
					clear(totals[i*panelSize:][:panelSize])
				}
				g.correlate(totals[i*panelSize:], channels, b, w.panel(i), k.args.B, scratch)
			}
			if b.source == nil {
				return
			}
		}
	})
	w.eachPanel(k, 0, func(_ []float32, index int) {
		if _, some := wanted(index); some {
			totals := k.work[index*panelSize:]
			addPartials(totals, panelSize, partials, w.packed())
			finish(totals, index)
		}
	})
	return true
}

// gradient has the tables for summing a panel's gradient, whose rows are the terms of the convolution's sums.
type gradient struct {
	*blocks
	// to locates each row. channelTaps and channelTo are taps and to for the rows of the first channel alone.
	to, channelTaps, channelTo []int32
}

// correlate adds one block's part to the gradient of one panel. If there are flags, it leaves out the channels that have a 0.
func (s *gradient) correlate(totals, flags []float32, b block, p panel, gradient, scratch []float32) {
	t := tile{a: b.source[p.channel:], rows: s.taps, c: totals, partial: totals, to: s.to, cols: p.cols, lanewise: s.depthwise}
	stages := ceilDiv(b.pixels, blockDepth)
	for stage := range stages {
		first, end := partRange(b.pixels, stages, stage)
		t.terms, t.b, t.bStride = s.corners[first:end], gradient[b.start+first*s.filters+p.filter:], s.filters
		// Rows that lie far apart would crowd into a few sets of the cache.
		if s.filters > 2*panelWidth && p.cols == panelWidth && !s.depthwise {
			for i := range end - first {
				copyRow(scratch[i*panelWidth:], t.b[i*s.filters:])
			}
			t.b, t.bStride = scratch, panelWidth
		}
		if t.prefetch = t.b; flags == nil {
			t.run()
		}
		for channel, flag := range flags {
			if flag != 0 {
				t.a, t.rows, t.c, t.to = b.source[channel:], s.channelTaps, totals[channel*panelWidth:], s.channelTo
				t.partial = t.c
				t.run()
			}
		}
	}
}

// addPartials adds to the first size elements of totals those of the other partial sums, which lie stride apart.
func addPartials(totals []float32, size, partials, stride int) {
	// A piece at a time, since their elements at one index would crowd into one set of the cache.
	const piece = 512
	for first := 0; first < size && partials > 1; first += piece {
		var all [piece]float64
		sums := all[:min(piece, size-first)]
		for partial := range partials {
			vector.Accumulate(sums, totals[partial*stride+first:][:len(sums)])
		}
		for i, sum := range sums {
			totals[first+i] = float32(sum)
		}
	}
}
