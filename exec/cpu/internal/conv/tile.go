package conv

import "github.com/gradwire/gradwire/exec/cpu/internal/isa"

const (
	// panelWidth is how many columns of the right operand lie together: two vectors, or one wide one.
	panelWidth = 16
	// blockDepth is how many terms are summed before they join the total. So many rows of a panel fill half of L1.
	blockDepth = 256
	// maxDepth is the longest sum that stays accurate in such blocks.
	maxDepth = 1 << 15
)

// tile is the micro-kernel. For each row i, and each column j below cols, it sums over k
//
//	a[rows[i] + terms[k]] × b[k×bStride + j]
//
// and stores what the epilogue makes of that in c[to[i] + j]. The assembly checks no bounds.
type tile struct {
	a, b, c         []float32
	rows, to, terms []int32
	bStride, cols   int
	// With wide vectors, a tile that is not lanewise may take a second panel, which starts panelStep after the first in b.
	panelStep int
	// lanewise adds j to the index into a, so that each column has a channel of its own.
	lanewise bool

	// These apply in this order, unless they are nil. partial and residual are laid out as c.
	partial, bias, centre, scale, shift, residual []float32
	activation                                    Activation
	constants                                     Constants

	// prefetch is fetched into the cache meanwhile, prefetchBytes for every two terms.
	prefetch      []float32
	prefetchBytes int
}

func from(s []float32, start int) []float32 {
	if s == nil {
		return nil
	}
	return s[start:]
}

// setEpilogue gives the tile an epilogue. Its first column is the given channel, and c starts at element start of the result.
func (t *tile) setEpilogue(e *Epilogue, channel, start int) {
	t.bias, t.centre, t.scale, t.shift = from(e.Bias, channel), from(e.Centre, channel), from(e.Scale, channel), from(e.Shift, channel)
	t.residual, t.activation, t.constants = from(e.Residual, start), e.Activation, e.Constants
}

// tiles returns into how many pieces the assembly cuts the rows, which sets the pace of prefetching.
func (t *tile) tiles() int {
	if isa.Wide && t.cols <= panelWidth {
		return ceilDiv(len(t.rows), 8)
	}
	return ceilDiv(len(t.rows), 6)
}

// sum runs the tile over any number of terms of a packed panel, a block at a time. Its other
// arguments are those of setEpilogue, and e may be nil. While it works on one block, it prefetches the next.
func (t *tile) sum(terms []int32, packed []float32, e *Epilogue, channel, start int) {
	const line, unrolled = 64, 4
	each := len(terms)
	if each > blockDepth {
		each = ceilDiv(each, unrolled*ceilDiv(each, blockDepth)) * unrolled
	}
	t.partial, t.prefetchBytes = nil, min(ceilDiv(2*line, t.tiles()), line)
	for ; len(terms) > each; terms, packed = terms[each:], t.prefetch {
		t.terms, t.b, t.prefetch = terms[:each], packed, packed[each*panelWidth:]
		t.run()
		t.partial = t.c
	}
	if e != nil {
		t.setEpilogue(e, channel, start)
	}
	t.terms, t.b, t.prefetch = terms, packed, packed[min(len(terms)*panelWidth+t.panelStep, len(packed)):]
	t.run()
}

// portable is the Go version of the assembly.
func (t *tile) portable() {
	for i, row := range t.rows {
		var all [2 * panelWidth]float32
		a, sums := t.a[row:], all[:t.cols]
		for j := 0; j < t.cols; {
			if !t.lanewise && j+8 <= t.cols {
				t.eightSums(sums[j:], a, t.column(j))
				j += 8
				continue
			}
			var sum float32
			for k, term := range t.terms {
				sum += a[term] * t.b[k*t.bStride+t.column(j)]
			}
			if sums[j], j = sum, j+1; t.lanewise && len(a) > 0 {
				a = a[1:]
			}
		}
		t.finish(sums, int(t.to[i]))
	}
}

// column returns where a column starts in b.
func (t *tile) column(j int) int { return j/panelWidth*t.panelStep + j%panelWidth }

// eightSums keeps its sums in registers.
func (t *tile) eightSums(sums, a []float32, column int) {
	var s0, s1, s2, s3, s4, s5, s6, s7 float32
	for k, term := range t.terms {
		x, b := a[term], (*[8]float32)(t.b[k*t.bStride+column:])
		s0, s1, s2, s3 = s0+x*b[0], s1+x*b[1], s2+x*b[2], s3+x*b[3]
		s4, s5, s6, s7 = s4+x*b[4], s5+x*b[5], s6+x*b[6], s7+x*b[7]
	}
	*(*[8]float32)(sums) = [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
}

func (t *tile) finish(sums []float32, to int) {
	add := func(terms []float32) {
		for j := 0; terms != nil && j < len(sums); j++ {
			sums[j] += terms[j]
		}
	}
	add(from(t.partial, to))
	add(t.bias)
	add(t.centre)
	for j := 0; t.scale != nil && j < len(sums); j++ {
		sums[j] *= t.scale[j]
	}
	add(t.shift)
	add(from(t.residual, to))
	for j := 0; t.activation != Identity && j < len(sums); j++ {
		sums[j] = t.activation.of(sums[j], &t.constants)
	}
	copy(t.c[to:][:len(sums)], sums)
}
