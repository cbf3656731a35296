package gemm

const (
	// A result this small has too few regions to share, so a deep product is
	// cut along its depth instead, into splits with a partial result each.
	maxSplitElements = 4096
	maxSplits        = 64

	// With this many regions a thread, an uneven last round no longer matters.
	ampleRegionsPerThread = 4
	// Narrower regions than this read a too often for the work they do on it.
	narrowRegion = 64

	// A band of rows is cut into bandRegions, if that leaves them wide enough.
	bandRegions, minBandRegion = 8, 48
)

// A division divides a length into nearly equal parts that start at multiples of unit.
type division struct{ length, unit, parts int }

func newDivision(length int, e extent) division {
	if length <= e.limit {
		return division{length, e.unit, 1}
	}
	return division{length, e.unit, ceilDiv(length, e.limit)}
}

func (c division) part(i int) (start, size int) {
	if c.parts == 1 {
		return 0, c.length
	}
	units := int64(ceilDiv(c.length, c.unit))
	start = int(units*int64(i)/int64(c.parts)) * c.unit
	end := int(units*int64(i+1)/int64(c.parts)) * c.unit
	return start, min(end, c.length) - start
}

func (c division) divisible() bool { return c.parts*c.unit < c.length }

// A partition divides a product into tasks: each is one region of the result
// over one split of the depth. Only the splits affect rounding, so they alone
// ignore the thread count.
type partition struct {
	rows, cols, splits division
	shared             bool // worth more than one thread
}

func newPartition[T float](m *method[T], rows, cols, depth, threads int) partition {
	p := partition{
		rows:   newDivision(rows, m.rows),
		cols:   newDivision(cols, m.cols),
		splits: division{depth, m.span, 1},
	}
	if depth > m.span && rows*cols <= maxSplitElements {
		p.splits.parts = min(maxSplits, ceilDiv(depth, m.span))
	}
	work := int64(max(rows, m.rows.unit)) * int64(max(cols, m.cols.unit)) * int64(depth)
	threads = int(min(int64(threads), work/int64(m.grain)))
	p.shared = threads > 1
	if p.shared && m.band > 0 && rows >= threads*m.band {
		// Each thread starts on rows of its own, as it does in the steps before and after, so that
		// few results pass between cores. Narrow regions let whichever is ahead help the others.
		p.rows.parts = ceilDiv(p.rows.parts, threads) * threads
		p.cols.parts = max(p.cols.parts, min(ceilDiv(bandRegions*threads, p.rows.parts), cols/minBandRegion))
	}
	for p.shared && p.tasks()%threads != 0 && p.tasks() < ampleRegionsPerThread*threads {
		if !p.refine() {
			break
		}
	}
	return p
}

func (p *partition) tasks() int { return p.rows.parts * p.cols.parts * p.splits.parts }

// refine adds a row or column of regions if it can. Columns come first, since
// regions above one another each pack the same part of b.
func (p *partition) refine() bool {
	wide := p.cols.length/(p.cols.parts+1) >= min(narrowRegion, p.rows.length/p.rows.parts)
	switch {
	case p.cols.divisible() && (wide || !p.rows.divisible()):
		p.cols.parts++
	case p.rows.divisible():
		p.rows.parts++
	default:
		return false
	}
	return true
}
